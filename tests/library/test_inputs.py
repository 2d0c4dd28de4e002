import io
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from PIL import Image

import nearkin
from nearkin.settings import BUNDLED_DIRECTORY
from tests.support.errors import raises_code
from tests.support.images import encode_image, render_text

PATH = BUNDLED_DIRECTORY / "samples/digit.png"


def test_all_image_input_types_give_same_reading(tmp_path):
    data = PATH.read_bytes()
    with Image.open(PATH) as image, PATH.open("rb") as file:
        inputs = [str(PATH), data, bytearray(data), io.BytesIO(data), file, image, np.asarray(image)]
        assert nearkin.read_digits(inputs) == [nearkin.read_digit(PATH)] * len(inputs)
    assert nearkin.read_digit(PATH).digit == 7
    assert not (tmp_path / "data").exists()


def test_input_image_is_not_modified():
    image = Image.open(io.BytesIO(encode_image(render_text("4", (1600, 1200), 700), "JPEG")))
    assert nearkin.read_digit(image).digit == 4
    assert (image.size, image.mode) == ((1600, 1200), "RGB")


def test_invalid_input_raises_with_code():
    with raises_code("unreadable_file"):
        nearkin.read_digit("absent.png")
    with raises_code("invalid_parameter"):
        nearkin.read_digit(PATH, k=0)
    with pytest.raises(TypeError):
        nearkin.read_digit(7)


def test_module_functions_ignore_taught_examples(library):
    library.teach(1, PATH, force=True)
    assert (library.read_digit(PATH).digit, nearkin.read_digit(PATH).digit) == (1, 7)


def test_module_functions_run_in_process_pool():
    with ProcessPoolExecutor(1) as pool:
        readings = pool.submit(nearkin.read_digits, [PATH, b"text"]).result()
    assert (readings[0], readings[1].code) == (nearkin.read_digit(PATH), "not_an_image")
    for name in (name for name in nearkin.__all__ if name.startswith("read_")):
        assert pickle.loads(pickle.dumps(getattr(nearkin, name))) == getattr(nearkin, name)
