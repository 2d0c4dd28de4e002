"""Input and output format of the line network, shared by inference and training."""

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.core.jit import jit
from nearkin.ocr.preprocessing.background import divide_by_background

MODEL_FILE, MODEL_VERSION = "lines.onnx", 2
CROP_HEIGHT_PX = 32
FRAME_STRIDE_PX = 2  # input columns per output frame; CTC needs two frames for each digit of a narrow "111"

DIGITS = "0123456789"
PUNCTUATION = ".,-+/:()%"
CURRENCY_SIGNS = "$€£"
COMPARISON_SIGNS = "<>"
FRACTIONS = {"½": 0.5, "¼": 0.25, "¾": 0.75}
NUMBER_SYMBOLS = CURRENCY_SIGNS + COMPARISON_SIGNS + "".join(FRACTIONS) + "°"
FILLER_TOKEN = "*"  # a cross or a star, as in the unused cells of a comb
# A span token covers a whole run of glyphs: out-of-vocabulary symbols, crossed-out writing, or stacked lines.
UNKNOWN_TOKEN, STRIKETHROUGH_TOKEN, MULTILINE_TOKEN = "a", "~", "&"
SPAN_TOKENS = UNKNOWN_TOKEN + STRIKETHROUGH_TOKEN + MULTILINE_TOKEN
VOCABULARY = (
    "_" + DIGITS + PUNCTUATION + NUMBER_SYMBOLS + FILLER_TOKEN + SPAN_TOKENS
)  # index 0 is the CTC blank

# Indices of the glyph attributes, which follow the class logits in each frame. LEFT and RIGHT are offsets from the
# frame center at the glyph's mid-height; TOP and BOTTOM are offsets from the crop's center line. The last three are
# logits: the glyph is typeset, has a comb cell to itself, or is a letter.
LEFT, RIGHT, TOP, BOTTOM, SLANT, PRINTED, BOXED, LETTER = range(8)
GLYPH_ATTRIBUTE_COUNT = 8
OFFSET_UNIT_PX = 8

BACKGROUND_KERNEL = np.ones((21, 21), np.uint8)  # wider than a blurred digit in a crop
MIN_CONTRAST = 0.16  # fraction of the background; caps the gain, so that noise is not amplified to full scale
INPUT_RANGE = (-0.5, 1.5)
PEAK_RANK = 12  # the peak contrast is that of the 12th darkest pixel, which ignores outliers
HISTOGRAM_BIN_COUNT = 1024


def normalize_crop(crop: Pixels) -> Floats:
    """Convert a dark-on-light crop (CROP_HEIGHT_PX, w) to float32: 0 for background, 1 for the darkest strokes."""
    background = cv2.blur(cv2.morphologyEx(crop, cv2.MORPH_CLOSE, BACKGROUND_KERNEL), (5, 5))
    return _stretch_contrast(
        divide_by_background(crop.astype(np.float32), background.astype(np.float32), scale=1)
    )


@jit
def _stretch_contrast(contrast: Floats) -> Floats:
    """Map the median to 0 and the peak to 1. Both come from a histogram over -1 to 1."""
    counts, bin_scale = np.zeros(HISTOGRAM_BIN_COUNT, np.int32), HISTOGRAM_BIN_COUNT / 2
    for value in contrast.ravel():
        counts[min(max(round((value + 1) * bin_scale), 0), HISTOGRAM_BIN_COUNT - 1)] += 1
    median_bin = peak_bin = total = 0
    for index in range(HISTOGRAM_BIN_COUNT):
        median_bin = index if total <= contrast.size // 2 else median_bin
        peak_bin = index if total <= contrast.size - PEAK_RANK else peak_bin
        total += counts[index]
    median, gain = median_bin / bin_scale - 1, 1 / max((peak_bin - median_bin) / bin_scale, MIN_CONTRAST)
    for y in range(contrast.shape[0]):
        for x in range(contrast.shape[1]):
            contrast[y, x] = min(max((contrast[y, x] - median) * gain, INPUT_RANGE[0]), INPUT_RANGE[1])
    return contrast
