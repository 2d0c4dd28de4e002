"""Splitting a crop into text lines that are trimmed to their ink, as the text network expects."""

from itertools import pairwise

import cv2
import numpy as np

from nearkin.core.arrays import Pixels, as_pixels

MIN_CONTRAST = 12  # gray levels; below this a crop holds only noise
INK_FRACTION = 0.4  # of the crop's contrast, from which a pixel is ink
MIN_COMPONENT_AREA_FRACTION = 0.012  # of the squared glyph height; a decimal point is larger
MIN_LINE_HEIGHT_FRACTION = 0.6  # of the glyph height; a lower band holds accents or an underline
MAX_LINE_HEIGHT_FRACTION = 1.9  # of the glyph height; a higher band may hold lines that touch
MAX_VALLEY_FRACTION = 0.5  # of a band's mean ink per row, where two touching lines meet
MIN_RULING_LINE_FRACTION, MIN_RULING_LINE_LENGTH_PX = 0.4, 70  # of the width; longer than any dash or stroke
MIN_TEXT_ROW_FRACTION = 0.2  # of the ink in the densest row of a high band
MAX_SLIVER_WIDTH_FRACTION = 0.2  # of the glyph height; the digit 1 is wider
ASCENDER_FRACTION = 0.3  # of the glyph height, by which letters reach beyond the dense rows
MIN_DASH_FILL_FRACTION = 0.7  # of the bounding box
VERTICAL_MARGIN_FRACTION = (
    0.28  # of the line height; as accurate as a tighter crop, which has more columns to compute
)
HORIZONTAL_MARGIN_FRACTION = 0.2


def split_lines(image: Pixels) -> list[Pixels]:
    """Return the lines of a dark-on-light `image` (h, w) from top to bottom, at full contrast, with a margin."""
    darkest = int(cv2.GaussianBlur(image, (3, 3), 0).min())
    background = int(np.quantile(image[::2, ::2], 0.75))
    if background - darkest < MIN_CONTRAST:
        return []
    scale = 255 / (background - darkest)
    ink = as_pixels(cv2.addWeighted(image, -scale, image, 0, background * scale))
    ink = _remove_ruling_lines(ink)
    if ink.max() <= 255 * INK_FRACTION:
        return []
    _, labels, statistics, _ = cv2.connectedComponentsWithStats((ink > 255 * INK_FRACTION).view(np.uint8))
    heights, areas = statistics[1:, cv2.CC_STAT_HEIGHT], statistics[1:, cv2.CC_STAT_AREA]
    glyph_height = float(np.quantile(heights, 0.5, weights=np.sqrt(areas), method="inverted_cdf"))
    is_kept = np.concatenate(
        [[False], areas >= min(MIN_COMPONENT_AREA_FRACTION * glyph_height**2, areas.max())]
    )
    mask = is_kept[np.asarray(labels, np.intp)]
    had_ink = mask.any(axis=1)
    _clear_protruding_strokes(mask, glyph_height)
    ink[had_ink & ~mask.any(axis=1)] = 0  # or they would show in the margins
    boundaries = _find_line_boundaries(mask.sum(axis=1), glyph_height)
    return [_trim_line(ink[top:bottom], mask[top:bottom]) for top, bottom in pairwise(boundaries)]


def _find_bands(profile: np.ndarray) -> list[list[int]]:
    """Return the top and bottom of each run of rows with ink."""
    bands: list[list[int]] = np.flatnonzero(np.diff(np.pad(profile > 0, 1))).reshape(-1, 2).tolist()
    return bands


def _clear_protruding_strokes(mask: np.ndarray, glyph_height: float) -> None:
    """Clear the ends of a crease or a vertical line that crosses the text and would pass for another line."""
    profile = mask.sum(axis=1)
    for top, bottom in _find_bands(profile):
        band = profile[top:bottom]
        if len(band) >= MIN_LINE_HEIGHT_FRACTION * glyph_height and band.max() < min(
            MAX_SLIVER_WIDTH_FRACTION * glyph_height, profile.max()
        ):
            mask[top:bottom] = False
        elif len(band) > MAX_LINE_HEIGHT_FRACTION * glyph_height:
            dense_rows = top + np.flatnonzero(band >= MIN_TEXT_ROW_FRACTION * band.max())
            reach = round(ASCENDER_FRACTION * glyph_height)
            mask[top : max(dense_rows[0] - reach, top)] = False
            mask[dense_rows[-1] + 1 + reach : bottom] = False


def _remove_ruling_lines(ink: Pixels) -> Pixels:
    """Subtract the long horizontal remnants of a cell's border, which would be read as a line of text."""
    length = max(round(MIN_RULING_LINE_FRACTION * ink.shape[1]), MIN_RULING_LINE_LENGTH_PX)
    thickened = cv2.dilate(ink, np.ones((3, 1), np.uint8))  # tolerates a slight slope
    kernel = np.ones((1, length), np.uint8)
    lines = cv2.morphologyEx(
        thickened, cv2.MORPH_OPEN, kernel, borderType=cv2.BORDER_CONSTANT, borderValue=(0,)
    )
    return as_pixels(cv2.subtract(ink, lines))


def _find_line_boundaries(profile: np.ndarray, glyph_height: float) -> list[int]:
    """Return the rows that separate lines, including 0 and the height, from the ink count of each row."""
    lines = [
        line
        for top, bottom in _find_bands(profile)
        if bottom - top >= MIN_LINE_HEIGHT_FRACTION * glyph_height
        for line in _split_touching_lines(profile, top, bottom, glyph_height)
    ]
    boundaries = []
    for (_, bottom), (top, _) in pairwise(lines):
        # Accents lie in the gap and mostly belong to the lower line, so cut at the gap's first empty row.
        boundaries.append(bottom + int(profile[bottom : top + 1].argmin()))
    return [0, *boundaries, len(profile)]


def _split_touching_lines(
    profile: np.ndarray, top: int, bottom: int, glyph_height: float
) -> list[tuple[int, int]]:
    if bottom - top > MAX_LINE_HEIGHT_FRACTION * glyph_height:
        inset = max(round(0.8 * glyph_height), 1)
        valley = top + inset + int(profile[top + inset : bottom - inset + 1].argmin())
        if profile[valley] <= MAX_VALLEY_FRACTION * profile[top:bottom].mean():
            return [
                *_split_touching_lines(profile, top, valley, glyph_height),
                *_split_touching_lines(profile, valley, bottom, glyph_height),
            ]
    return [(top, bottom)]


def _trim_line(ink: Pixels, mask: np.ndarray) -> Pixels:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    is_dash = width > height and np.count_nonzero(mask) > MIN_DASH_FILL_FRACTION * width * height
    size = width if is_dash else height  # a dash must not be enlarged into a block
    margin_x = round(HORIZONTAL_MARGIN_FRACTION * size) + 1
    margin_y = round(VERTICAL_MARGIN_FRACTION * size + (size - height) / 2) + 1
    padded = np.pad(ink, ((margin_y, margin_y), (margin_x, margin_x)))
    return ~padded[top : top + height + 2 * margin_y, left : left + width + 2 * margin_x]
