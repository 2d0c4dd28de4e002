"""Face images for tests: the sample portraits, and scenes composed from them."""

import numpy as np
import pytest
from PIL import Image, ImageFilter

from nearkin.faces.backend import l2_normalize
from nearkin.settings import BUNDLED_DIRECTORY
from nearkin.store.records import FaceRows

BACKGROUND = (70, 70, 70)
ADA, BO, CY, DEE = (
    Image.open(BUNDLED_DIRECTORY / f"samples/{name}.png").convert("RGB")
    for name in ("face-s1", "face-s5", "stranger", "face-s10")
)


def rotate_portrait(portrait, degrees=4, *, expand=False):
    """Rotate counterclockwise. A few degrees stand in for another photo of the same person."""
    return portrait.rotate(degrees, Image.Resampling.BICUBIC, expand=expand, fillcolor=BACKGROUND)


def blur_portrait(portrait):
    return portrait.filter(ImageFilter.GaussianBlur(4.5))


def compose_scene(size, *placements):
    """Paste each (portrait, left, top, height) on a gray background."""
    scene = Image.new("RGB", size, BACKGROUND)
    for portrait, left, top, height in placements:
        scene.paste(portrait.resize((height * portrait.width // portrait.height, height)), (left, top))
    return scene


def compose_row(*portraits):
    """Place the portraits side by side, from left to right."""
    placements = ((portrait, 30 + 200 * index, 30, 140) for index, portrait in enumerate(portraits))
    return compose_scene((30 + 200 * len(portraits), 200), *placements)


def count_faces_by_name(client):
    return {person.name: len(person.faces) for person in client.people()}


def capture_error(error_type, function, *args, **kwargs):
    with pytest.raises(error_type) as raised:
        function(*args, **kwargs)
    return raised.value


def generate_embedding(person, photo_index=0, noise=0.6):
    """Return a synthetic unit embedding. With the default `noise`, one person's cosines are about 0.73."""
    identity, variation = (
        l2_normalize(np.random.default_rng(seed).standard_normal(128, np.float32))
        for seed in ([1, person], [2, person, photo_index])
    )
    return l2_normalize(identity + noise * variation)


def build_face_rows(people, first_id=1):
    """Return one synthetic face for each person number."""
    embeddings = np.array([generate_embedding(person) for person in people])
    return FaceRows(list(range(first_id, first_id + len(people))), list(map(str, people)), embeddings)
