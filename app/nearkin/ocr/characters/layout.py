"""Classification of a character's layout in its image, which decides whether and how to crop it again."""

from enum import IntEnum

import cv2
import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.core.jit import jit_inline, jitable
from nearkin.ocr.digits.normalization import measure_strokes
from nearkin.ocr.preprocessing.components import MIN_DIGIT_HEIGHT_PX, ComponentMap, ConnectedComponent
from nearkin.ocr.preprocessing.line_removal import remove_ruling_lines

MIN_DETAILED_SIZE_PX = (
    24  # a digit that decoding reduced below this size is decoded again at a higher resolution
)
MIN_SPAN_FRACTION = 0.85  # of the image's height or width; a character this large spans that axis
MAX_PERIPHERAL_CENTRAL_FRACTION = (
    0.25  # with less of its mass in the center, a character lies along the border
)


class Layout(IntEnum):
    BLANK = 0  # no foreground, or only a speck
    TILE = 1  # the image is already in MNIST's format
    TIGHT = 2  # cropped to the character
    ISOLATED = 3  # one character with a margin
    RULED = 4  # connected to lines that span the image
    LOW_RESOLUTION = 5  # too small at the decoded scale
    FRAMED = 6  # inside a drawn box
    BORDER = 7  # no character, only lines along the image border
    MULTIPLE_CHARACTERS = 8


@jitable
def is_speck(character: ConnectedComponent, shape: tuple[int, ...], reduction: float) -> bool:
    """Return whether `character` is too small to be a digit. `reduction` is source pixels per decoded pixel."""
    size, min_size = max(character.width, character.height), MIN_DIGIT_HEIGHT_PX / reduction
    return size < min_size or size < 0.12 * min(shape) < 2 * min_size


@jitable
def classify_layout(
    component_map: ComponentMap,
    main: ConnectedComponent,
    character: ConnectedComponent,
    patch: Pixels,
    reduction: float,
) -> Layout:
    """Return the layout of a single character whose pixels are `patch`, and whose largest part is `main`."""
    height, width = component_map.foreground.shape
    size, total_mass = max(patch.shape), 0
    if size < MIN_DETAILED_SIZE_PX and reduction > 1.5:
        return Layout.LOW_RESOLUTION
    if size > 2 * MIN_DETAILED_SIZE_PX and _is_frame(patch):
        return Layout.FRAMED
    for index in range(len(component_map.components)):
        total_mass += component_map.components[index].mass
    is_tight = (
        main.mass > 0.8 * total_mass
        and character.height >= MIN_SPAN_FRACTION * height
        and (character.central_mass > 0.3 * character.mass or width <= 0.8 * height)
    )
    is_wide = character.width > 1.3 * character.height
    if (is_tight or is_wide) and measure_strokes(patch)[1] > 0.04 * size:  # ruling lines are thinner
        return Layout.TIGHT if is_tight else Layout.ISOLATED
    return Layout.RULED if is_wide and character.width > 0.7 * width else Layout.ISOLATED


@jit_inline
def is_cell_border(
    character: ConnectedComponent, patch: Pixels, shape: tuple[int, ...], had_border: bool
) -> bool:
    """Return whether `character` is a cell's border. `had_border` says that fragments of a removed one may remain."""
    height, width = shape
    spans_height, spans_width = (
        character.height >= MIN_SPAN_FRACTION * height,
        character.width >= MIN_SPAN_FRACTION * width,
    )
    is_peripheral = character.central_mass < MAX_PERIPHERAL_CENTRAL_FRACTION * character.mass
    center_offset = max(
        abs(character.left + character.right - width) / width,
        abs(character.top + character.bottom - height) / height,
    )
    if spans_height and spans_width:  # a cell's corner or outline, or else a tightly cropped digit
        center = patch[
            character.height // 4 : -character.height // 4, character.width // 4 : -character.width // 4
        ]
        is_candidate = (is_peripheral or not _sum_pixels(center)) and (
            width > 0.8 * height or _is_frame(patch)
        )
    elif had_border:
        if is_peripheral:
            return True
        is_candidate = center_offset > 0.35
    else:
        max_offset = 0.28 if character.height == height or character.width == width else 0.5
        is_clipped = (
            min(character.left, character.top, width - character.right, height - character.bottom) == 0
        )
        is_candidate = is_clipped and (
            is_peripheral or ((spans_height or spans_width) and center_offset > max_offset)
        )
    # A border consists of straight lines: a thin bar, or lines along the sides of its bounding box.
    return is_candidate and (
        min(patch.shape) < 0.3 * max(patch.shape)
        or _sum_pixels(remove_ruling_lines(patch)) < 0.35 * _sum_pixels(patch)
    )


def is_filled_ring(tile: Pixels) -> bool:
    """Return whether a tile classified as 0 is a round ring around other strokes: a digit that touches its circle."""
    if not np.count_nonzero(tile[12:17, 12:17]):
        return False
    left, top, width, height = cv2.boundingRect(tile)
    if width <= 0.85 * height:
        return False
    square = cv2.resize(tile[top : top + height, left : left + width], (48, 48))
    polar = cv2.warpPolar(square, (24, 48), (23.5, 23.5), 24, cv2.WARP_FILL_OUTLIERS) > 127  # (angle, radius)
    ring, gap, center = polar[:, 20:], polar[:, 12:18], polar[:, :8]
    return bool(ring.any(1).mean() > 0.95 and gap.all(1).mean() < 0.6 and center.any(1).mean() > 0.35)


@jitable
def _is_frame(patch: Pixels) -> bool:
    """Return whether strokes run along nearly all of each of the four sides, and `patch` is not one thin bar."""
    if min(patch.shape) < 0.2 * max(patch.shape):
        return False
    band_px = min(patch.shape) // 12 + 1
    for band in (patch[:band_px, :], patch[-band_px:, :], patch.T[:band_px, :], patch.T[-band_px:, :]):
        covered_count = 0
        for x in range(band.shape[1]):
            covered_count += _sum_pixels(band[:, x : x + 1]) > 0
        if covered_count <= 0.9 * band.shape[1]:
            return False
    return True


@jitable
def _sum_pixels(image: Pixels) -> int:
    total = 0
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            total += image[y, x]
    return total
