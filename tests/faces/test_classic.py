"""`classic` features, the `demo` gallery and their training."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from nearkin.errors import BadInput
from nearkin.faces.classic_model import FaceModel
from nearkin.runtime.model_registry import read_manifest
from nearkin.settings import BUNDLED_DIRECTORY
from nearkin.store.records import NewFace
from nearkin.training.faces import train_faces
from tests.support.faces import BO, capture_error
from tests.support.images import render_text


@pytest.fixture(scope="module")
def model():
    return FaceModel.load(BUNDLED_DIRECTORY / "models", 0.001)


def test_demo_has_fewer_representatives_than_faces(model):
    assert len(model.demo.representative_ids) < len(model.demo.ids) == 150


@pytest.mark.parametrize(
    "image",
    [BO, BO.resize((920, 1120)), ImageOps.expand(BO, 40, "white")],
    ids=["plain", "enlarged", "bordered"],
)
def test_demo_identifies_unseen_photo(open_client, image):
    reading = open_client().identify(image)
    assert (reading.identity, reading.neighbors[0].identity) == ("s5", "s5")


@pytest.mark.parametrize(
    "image",
    [render_text(""), render_text("7"), np.random.default_rng(0).integers(0, 256, (112, 92), np.uint8)],
    ids=["blank", "digit", "noise"],
)
def test_non_face_is_rejected(open_client, image):
    reading = open_client().identify(image)
    assert (reading.identity, reading.reason) == (None, "no_face")


def test_training_is_deterministic_and_model_identifies_held_out_photo(open_client, model, tmp_path):
    for row in range(1, 30):
        directory = tmp_path / "people" / model.demo.names[model.demo.identity_indices[row]]
        directory.mkdir(parents=True, exist_ok=True)
        Image.fromarray(model.crops[row]).save(directory / f"{row}.png")
    for output_name in "ab":
        train_faces(tmp_path / "people", tmp_path / output_name)
    assert read_manifest(tmp_path / "a") == read_manifest(tmp_path / "b")
    assert open_client(models_dir=tmp_path / "a").identify(model.crops[0]).guess == model.demo.names[0]


@pytest.mark.parametrize(
    "embedding", [np.ones(5), np.full(960, np.nan), np.zeros(960)], ids=["short", "nan", "zero"]
)
def test_import_rejects_invalid_embedding(open_client, embedding):
    validate_import = open_client().gallery_service.validate_import
    error = capture_error(BadInput, validate_import, "g", "classic", [NewFace("Ada", b"", embedding)])
    assert error.code == "damaged_archive"
