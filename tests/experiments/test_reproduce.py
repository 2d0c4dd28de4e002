import json

import numpy as np
import pytest
from PIL import Image

from nearkin.cli.main import main
from nearkin.experiments import alskpca_yale, kpca_scaling
from nearkin.faces.classic_model import FaceModel
from nearkin.ocr.digits.datasets import DigitDataset
from nearkin.ocr.digits.recognizer import DigitRecognizer
from nearkin.settings import BUNDLED_DIRECTORY
from tests.support.errors import raises_code
from tests.training.test_digits import write_kaggle_csv


@pytest.fixture(scope="module")
def digits():
    reference_set = DigitRecognizer.load(BUNDLED_DIRECTORY / "models").reference_set
    return DigitDataset(reference_set.get_tiles(np.arange(1500)), reference_set.labels[:1500])


def test_reproduce_digits_writes_results_and_figure(digits, tmp_path, capsys):
    assert (
        main(
            ["reproduce", "digits", str(write_kaggle_csv(digits, tmp_path / "x.csv")), "--out", str(tmp_path)]
        )
        == 0
    )
    results = json.loads((tmp_path / "results.json").read_text())
    assert (results["train"], results["test"], len(results["steps"])) == (1000, 500, 7)
    assert 0.9 < results["accuracy"] == results["accuracy_by_k"]["10"] < list(results["steps"].values())[-1]
    assert f"{results['accuracy']:.2%}" in capsys.readouterr().out
    assert (tmp_path / "accuracy-by-k.png").read_bytes().startswith(b"\x89PNG")


def test_reproduce_faces_accepts_flat_yale_layout(tmp_path, monkeypatch):
    monkeypatch.setattr(kpca_scaling, "TRAIN_SIZES", (400,))
    monkeypatch.setattr(kpca_scaling, "TEST_SIZE", 200)
    (directory := tmp_path / "yale").mkdir()
    for face, crop in enumerate(FaceModel.load(BUNDLED_DIRECTORY / "models", 0.001).crops[:20]):
        for side, pixels in (("left", crop), ("right", crop[:, ::-1])):
            Image.fromarray(pixels).save(directory / f"subject{face // 5}.{side}{face}", "GIF")
    assert main(["reproduce", "faces", str(directory), "--out", str(tmp_path)]) == 0
    results = json.loads((tmp_path / "results.json").read_text())
    accuracy, train_selected = results["accuracy"], results["honest_accuracy"]
    assert {method: list(series) for method, series in accuracy.items()} == {
        "kpca": ["20"],
        **{method: ["15"] for method in ("alskpca", "eskpca", "random")},
    }
    assert 0.8 < train_selected["alskpca"]["15"] <= accuracy["alskpca"]["15"] <= 1
    full, sparse = results["scale"]
    assert sparse["accuracy"] == pytest.approx(full["accuracy"], abs=0.02)
    assert len(list(tmp_path.glob("*.png"))) == 4


def test_eskpca_selects_central_then_farthest_samples():
    assert alskpca_yale.select_farthest_samples(np.array([[0.0], [4], [5], [6], [12]]), 3).tolist() == [
        2,
        4,
        0,
    ]


def test_too_few_faces_are_rejected(tmp_path):
    Image.new("L", (9, 9)).save(tmp_path / "subject01.happy", "GIF")
    with raises_code("too_few_images"):
        alskpca_yale.load_faces(tmp_path)
