"""Detection of the reference's printed text, and of the label that belongs to each field."""

from collections.abc import Sequence

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Ints, Pixels, as_pixels
from nearkin.documents.recognizers import Recognizers
from nearkin.forms.foreground import dilate_mask, label_components, open_mask
from nearkin.forms.registration import WorkingImage
from nearkin.imaging.types import MAX_SIDE_PX
from nearkin.ocr.numbers.constraints import NO_CONSTRAINTS

# Sizes are in pixels of the working image.
MIN_TEXT_LEVEL = 90  # of 255; watermarks and guides are paler
MIN_LINE_LENGTH_PX = 41  # longer straight runs are ruling lines
MIN_TEXT_HEIGHT_PX, MAX_TEXT_HEIGHT_PX = 6, 64
WORD_GAP, MAX_REACH_HEIGHT_PX = 0.5, 20  # a character reaches this fraction of its height to each side
MAX_BLOCK_COUNT = 400
MAX_CLASSIFIED_ASPECT = 12  # the start of a longer line suffices to tell print from handwriting
MIN_PRINTED_FRACTION = 0.7  # of a block's glyphs, by width
RIGHT_LABEL_GAP = 1.5  # in heights of a checkbox; text that starts closer than this is its label


def find_printed_blocks(
    recognizers: Recognizers, gray: Pixels, working: WorkingImage, excluded: Pixels
) -> Ints:
    """Return the left, top, right and bottom (n, 4) of each run of printed words outside the mask `excluded`."""
    mask = as_pixels(working.foreground > MIN_TEXT_LEVEL // 2)
    lines = dilate_mask(open_mask(mask, MIN_LINE_LENGTH_PX, 1) | open_mask(mask, 1, MIN_LINE_LENGTH_PX), 1)
    characters = as_pixels(working.foreground > MIN_TEXT_LEVEL) & ~lines
    blocks = _detect_text_blocks(characters, dilate_mask(excluded, 2))
    return blocks[classify_printed(recognizers, [crop_block(gray, block, working) for block in blocks])]


def _detect_text_blocks(mask: Pixels, excluded: Pixels) -> Ints:
    labels, stats = label_components(mask)
    heights = stats[:, cv2.CC_STAT_HEIGHT]
    is_character = (heights >= MIN_TEXT_HEIGHT_PX - 2) & (heights <= MAX_TEXT_HEIGHT_PX)
    is_character[0] = False
    is_character[labels[excluded > 0]] = False  # writing that strays out of a field
    # Each character reaches sideways in proportion to its height, which joins the words of a line at any size.
    joined = np.zeros_like(mask)
    for x, y, width, height in stats[is_character, :4].tolist():
        reach = round(WORD_GAP * min(height, MAX_REACH_HEIGHT_PX))
        joined[y : y + height, max(x - reach, 0) : x + width + reach] = 1
    block_labels, block_stats = label_components(joined)
    x, y, width, height = stats[is_character, :4].T
    blocks = np.tile([MAX_SIDE_PX, MAX_SIDE_PX, 0, 0], (len(block_stats), 1))
    np.minimum.at(blocks[:, :2], block_labels[y, x], np.column_stack([x, y]))
    np.maximum.at(blocks[:, 2:], block_labels[y, x], np.column_stack([x + width, y + height]))
    width, height = (blocks[:, 2:] - blocks[:, :2]).T
    is_text = (height >= MIN_TEXT_HEIGHT_PX) & (height <= MAX_TEXT_HEIGHT_PX) & (width >= height / 2)
    blocks = blocks[is_text]
    return np.asarray(blocks[np.argsort(-width[is_text], kind="stable")[:MAX_BLOCK_COUNT]])


def crop_block(image: Pixels, block: Ints, working: WorkingImage) -> Pixels:
    """Crop a block of the `working` image, with a margin, from the `image` that it was made of."""
    left, top, right, bottom = (round(edge / working.scale) for edge in block)
    margin = max((bottom - top) // 4, 2)
    return image[max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin]


def classify_printed(recognizers: Recognizers, crops: Sequence[Pixels]) -> list[bool]:
    """Return for each dark-on-light line whether the line network takes it for print."""
    decisions = []
    for state in recognizers.run_first_pass(
        [crop[:, : MAX_CLASSIFIED_ASPECT * len(crop)] for crop in crops], NO_CONSTRAINTS
    ):
        glyphs = state.passes[0][0][1]
        printed_width = sum(glyph.right - glyph.left for glyph in glyphs if glyph.is_printed)
        decisions.append(
            printed_width > MIN_PRINTED_FRACTION * sum(glyph.right - glyph.left for glyph in glyphs)
        )
    return decisions


def find_labels(
    blocks: Ints, box: Sequence[float] | Floats, *, is_checkbox: bool
) -> tuple[int | None, int | None]:
    """Return the indices of the nearest block beside `box` (left, top, right, bottom) and of the nearest above it."""
    left, top, right, bottom = box
    height = bottom - top
    is_level = abs((blocks[:, 1] + blocks[:, 3]) / 2 - (top + bottom) / 2) < 0.6 * height
    beside_gaps = np.where(is_level & (blocks[:, 2] < left + 3), left - blocks[:, 2], np.inf)
    if is_checkbox:
        right_gaps = blocks[:, 0] - right
        beside_gaps[is_level & (right_gaps > -3) & (right_gaps < RIGHT_LABEL_GAP * height)] = -np.inf
    above_gaps = np.where(
        (blocks[:, 0] < right) & (blocks[:, 2] > left) & (blocks[:, 3] < top + 3), top - blocks[:, 3], np.inf
    )
    beside, above = (
        int(gaps.argmin()) if (gaps < np.inf).any() else None for gaps in (beside_gaps, above_gaps)
    )
    return beside, above
