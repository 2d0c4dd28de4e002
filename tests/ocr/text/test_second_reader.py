import numpy as np
import pytest

from nearkin.library.reader import Reader
from nearkin.ocr.digits.recognizer import DEFAULT_OPTIONS
from nearkin.ocr.numbers.constraints import NO_CONSTRAINTS
from nearkin.ocr.numbers.pipeline import recognize_main_line
from nearkin.ocr.numbers.scoring import build_results
from nearkin.ocr.text.frames import Frames
from nearkin.ocr.text.recognizer import TextReading
from nearkin.ocr.text.second_reader import compute_features, compute_non_number_probability, rank_numbers
from nearkin.settings import Settings
from tests.support.images import render_text


def build_text_reading(text):
    """Return a certain reading with one frame per character."""
    characters = ["", *sorted(set(text))]
    path = [index for character in text for index in (characters.index(character), 0)]
    return TextReading(text, 1.0, 1, Frames(characters, np.eye(len(characters), dtype=np.float32)[path]))


@pytest.fixture(scope="module")
def first_reading():
    reader = Reader(Settings())
    recognizer = reader.get_line_recognizer()
    state, _ = recognize_main_line(
        recognizer, reader.decoder.open(render_text("425", (300, 120), 80)), NO_CONSTRAINTS, 9
    )
    return state, *build_results(recognizer, [state], DEFAULT_OPTIONS)


@pytest.mark.parametrize(
    ("text", "expected"), [("42*5", "42.5"), ("42·5", "42.5"), ("4O5", "405"), ("\u22124,5", "-4.5")]
)
def test_text_network_contributes_its_number(first_reading, text, expected):
    assert {"425", expected} <= set(compute_features(*first_reading, build_text_reading(text))[0])


@pytest.mark.parametrize(("text", "expected"), [("42.5", 0), ("42'5", 0), ("425*", 1), ("10²", 1), ("3b", 1)])
def test_non_number_probability(text, expected):
    assert compute_non_number_probability(build_text_reading(text).frames) == pytest.approx(expected)


def test_disagreement_lowers_probability(first_reading):
    agreed, disputed = (
        dict(rank_numbers(*first_reading, build_text_reading(text))) for text in ("425", "426")
    )
    assert agreed["425"] > 0.95
    assert disputed["425"] < agreed["425"]
    assert sum(disputed.values()) <= 1
