"""Runs each recognizer once, so that no request waits for a model to load or a kernel to compile."""

import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.forms.keypoints import Keypoints, match_keypoints
from nearkin.imaging.decoder import Decoder
from nearkin.imaging.png import encode_png
from nearkin.library.client import Nearkin
from nearkin.ocr.characters.pipeline import read_digits
from nearkin.ocr.digits.recognizer import DEFAULT_OPTIONS, MODEL_NAMES, DigitOptions
from nearkin.ocr.numbers.constraints import NO_CONSTRAINTS
from nearkin.ocr.numbers.pipeline import read_number
from nearkin.store.records import FIRST_USER_EXAMPLE_ID, UserExampleRows


def warm_up(client: Nearkin) -> None:
    """Warm up `client` without downloading or storing anything, and regardless of the configured limits."""
    recognizer = client.get_digit_recognizer()
    tile = recognizer.get_tile(0)
    source = Decoder().open(encode_png(_render_ruled_color_image(tile)))
    for model in MODEL_NAMES:
        read_digits(recognizer, [source], DigitOptions(model=model))
    recognizer.classify_tiles(tile[None])
    rows = UserExampleRows(np.array([FIRST_USER_EXAMPLE_ID]), recognizer.reference_set.labels[:1], tile[None])
    recognizer.tuned.embed_user_examples(rows)
    read_number(client.get_line_recognizer(), source, NO_CONSTRAINTS, DEFAULT_OPTIONS, max_digits=32)
    keypoints = Keypoints("orb", np.zeros((2, 2)), np.zeros((2, 32), np.uint8))
    match_keypoints(keypoints, keypoints)
    client.faces.warm_up()


def _render_ruled_color_image(tile: Pixels) -> Pixels:
    """Return an RGB image of `tile` on a ruling line, which makes recognition run its fallback crops too."""
    gray = np.pad(~tile, len(tile), constant_values=255)
    gray[48] = 0
    return np.dstack([gray] * 3)
