"""Reading a cell's words, with further attempts if the first is uncertain."""

import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.documents.cell_decision import is_legible_phrase
from nearkin.ocr.text.recognizer import TextReading, TextRecognizer

MIN_VERTICAL_TEXT_ASPECT = 1.5  # height over width, from which illegible words are tried on their side
PREVIEW_INSET_PX = 11  # removes a preview's margin and ruling lines
MIN_RETRY_LETTERS, MAX_RETRY_LINES = 3, 2  # a paragraph is slow to read, and seldom certain as a whole


def read_words(recognizer: TextRecognizer, image: Pixels, preview: Pixels) -> TextReading:
    """Read `image`, the cell's separated writing, or else the same on its side, or the raw `preview`.

    Removing the ruling lines can erode small print, which the preview shows intact.
    """
    first_reading = recognizer.read_text(image)
    if is_legible_phrase(first_reading):
        return first_reading
    is_ink = image < (int(image.min()) + int(image.max())) // 2
    if is_ink.any(axis=1).sum() > MIN_VERTICAL_TEXT_ASPECT * is_ink.any(axis=0).sum():
        variants = [np.rot90(image, -1), np.rot90(image)]
    elif (
        sum(map(str.isalpha, first_reading.text)) >= MIN_RETRY_LETTERS
        and first_reading.line_count <= MAX_RETRY_LINES
    ):
        variants = [preview[PREVIEW_INSET_PX:-PREVIEW_INSET_PX, PREVIEW_INSET_PX:-PREVIEW_INSET_PX]]
    else:
        variants = []
    readings = (recognizer.read_text(np.ascontiguousarray(variant)) for variant in variants if variant.size)
    return next(filter(is_legible_phrase, readings), first_reading)
