from dataclasses import replace

import numpy as np
import onnx
import pytest
import yaml
from PIL import Image, ImageDraw, ImageFont

from nearkin.ocr.text.line_splitting import split_lines
from nearkin.ocr.text.loader import TEXT_WEIGHTS, load_text_recognizer
from nearkin.runtime.onnx_session import OnnxSession
from nearkin.settings import Settings


def render_lines(text, spacing=8, color=0):
    image = Image.new("L", (420, 170), 235)
    ImageDraw.Draw(image).multiline_text((30, 20), text, color, ImageFont.load_default(30), spacing=spacing)
    return np.asarray(image)


@pytest.fixture(scope="module")
def weights_paths(weights):
    return TEXT_WEIGHTS.locate_files(Settings(weights_dir=weights))


@pytest.fixture(scope="module")
def text_recognizer(weights_paths):
    return load_text_recognizer(weights_paths)


@pytest.mark.parametrize(
    ("text", "spacing", "line_count"),
    [("", 8, 0), ("mini", 8, 1), ("Total\nmarks\nin June", 8, 3), ("Supply gap\nHill field", -3, 2)],
)
def test_split_lines_counts_lines(text, spacing, line_count):
    assert len(split_lines(render_lines(text, spacing))) == line_count


@pytest.mark.parametrize("color", [0, 200])
@pytest.mark.parametrize("text", ["J. Smith", "Q1", "Total\nmarks (%)", "$1,250.75"])
def test_read_text_returns_printed_text(text_recognizer, text, color):
    reading = text_recognizer.read_text(render_lines(text, color=color))
    assert reading.text.replace(" ", "") == "".join(text.split())
    assert reading.is_confident


@pytest.mark.parametrize("crease_rows", [slice(0, 110), slice(65, 100)], ids=["through the text", "below it"])
def test_split_lines_ignores_crease(crease_rows):
    image = render_lines("Altitude").copy()
    image[crease_rows, 66:68] = 0
    (line,) = split_lines(image)
    assert len(line) < 70


def test_read_text_ignores_dot_leader_and_ruling_line(text_recognizer):
    image = render_lines("Year . . . . . .").copy()
    image[8:11] = 0
    reading = text_recognizer.read_text(image[:70])
    assert (reading.text, reading.is_confident) == ("Year", True)


def test_score_texts_selects_roster_entry(text_recognizer):
    scores = text_recognizer.read_text(render_lines("rene dubois")).score_texts(
        ["Rena Dubois", "René Dubois"]
    )
    assert scores[1] > np.log(0.9) > scores[0]


def test_alphabet_loads_from_configuration_file(text_recognizer, weights_paths, tmp_path):
    model = onnx.load(weights_paths[0])
    del model.metadata_props[:]
    onnx.save(model, tmp_path / "inference.onnx")
    configuration = {"PostProcess": {"character_dict": text_recognizer.alphabet[1:-1]}}
    (tmp_path / "inference.yml").write_bytes(
        yaml.dump(configuration, Dumper=yaml.CSafeDumper, allow_unicode=True, encoding="utf-8")
    )
    recognizer = load_text_recognizer([tmp_path / "inference.onnx", tmp_path / "inference.yml"])
    assert recognizer.alphabet == text_recognizer.alphabet
    assert recognizer.read_text(render_lines("Row 7")).text == "Row 7"


def test_quantized_network_agrees_with_float_network(text_recognizer, weights_paths):
    reference = replace(text_recognizer, network=OnnxSession(weights_paths[0].read_bytes()))
    for text in ("Quarterly totals", "Williams, 1.5%"):
        expected, actual = (reader.read_text(render_lines(text)) for reader in (reference, text_recognizer))
        assert actual.text == expected.text
        assert actual.confidence == pytest.approx(expected.confidence, abs=0.05)
