"""Extraction of digit tiles from images: one initial crop per image, and fallback crops where that is uncertain."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.core.jit import jit, jit_inline
from nearkin.imaging.roi import RegionOfInterest
from nearkin.imaging.types import Box, DecodedImage, ImageSource
from nearkin.ocr.characters.grouping import extract_patch, group_character, has_adjacent_character
from nearkin.ocr.characters.layout import Layout, classify_layout, is_cell_border, is_speck
from nearkin.ocr.digits.normalization import TILE_SIDE_PX, find_bounds, is_mnist_tile, render_tile
from nearkin.ocr.preprocessing.background import MAX_STROKE_FRACTION, extract_foreground, subtract_background
from nearkin.ocr.preprocessing.components import (
    LOW_THRESHOLD_FRACTION,
    ForegroundLevels,
    find_components,
    measure_levels,
)
from nearkin.ocr.preprocessing.line_removal import remove_ruling_lines
from nearkin.ocr.preprocessing.polarity import (
    PolarityEstimate,
    convert_to_gray,
    estimate_polarity,
    normalize_polarity,
)

DECODE_SIDE_PX = 192  # larger images are reduced to between one and two times this size
ZOOMED_DIGIT_SIZE_PX = 100  # the size of a digit that is decoded again at a higher resolution
MAX_LINE_RESIDUE_FRACTION = 0.22  # of the peak intensity; line removal leaves only fainter residue
THICK_STROKE_FRACTION = 0.6  # of the image size; the widest stroke in a tight crop
FALLBACK_THRESHOLD_FRACTIONS = (LOW_THRESHOLD_FRACTION, 0.16, 0.5)

type CropGeometry = tuple[int, int, int, int, int]  # a Layout, then left, top, right and bottom


class DigitCrop(NamedTuple):
    """A `tile` (28, 28), and its `box` and `layout` in the image."""

    tile: Pixels
    box: Box
    layout: int


@jit_inline
def extract_initial_crop(gray: Pixels, reduction: float, tile: Pixels) -> CropGeometry:
    """Render the character in `gray` (h, w) into the zeroed `tile`. `reduction` is source pixels per decoded pixel."""
    if is_mnist_tile(gray):
        for y in range(TILE_SIDE_PX):
            for x in range(TILE_SIDE_PX):
                tile[y, x] = gray[y, x]
        left, top, right, bottom = find_bounds(gray)
        return Layout.TILE.value, left, top, right, bottom
    gray, background_level, _ = estimate_polarity(gray)
    foreground = extract_foreground(gray, background_level, MAX_STROKE_FRACTION)
    had_border = bool(0)  # a literal would make numba compile a second specialization
    return _extract_crop(
        foreground, measure_levels(foreground), LOW_THRESHOLD_FRACTION, 0.0, reduction, had_border, tile
    )


def generate_fallback_crops(
    source: ImageSource, image: DecodedImage, initial_crop: DigitCrop
) -> Iterator[DigitCrop]:
    """Yield slower crops of `source`: from color, without ruling lines, in either polarity, at several thresholds.

    `image` is the decoded gray image that gave `initial_crop`.
    """
    _, box, layout = initial_crop
    if layout in (Layout.LOW_RESOLUTION, Layout.FRAMED):
        size = max(box.width, box.height)
        margin = size if layout == Layout.LOW_RESOLUTION else 0.04 * size
        roi = RegionOfInterest.from_image(image).decode_at_scale(
            source, box, scale=ZOOMED_DIGIT_SIZE_PX / size, margin=margin
        )
    else:
        roi = RegionOfInterest.from_image(source.decode(side=DECODE_SIDE_PX))
    reduction, had_border = roi.reduction, layout == Layout.BORDER
    for foreground, min_peak_contrast in _generate_foregrounds(
        normalize_polarity(convert_to_gray(roi.crop)), layout
    ):
        levels = measure_levels(foreground)
        for low_fraction in FALLBACK_THRESHOLD_FRACTIONS:
            tile = np.zeros((TILE_SIDE_PX, TILE_SIDE_PX), np.uint8)
            geometry = _extract_crop(
                foreground, levels, low_fraction, min_peak_contrast, reduction, had_border, tile
            )
            if geometry[0] not in (Layout.BLANK, Layout.BORDER):
                yield DigitCrop(tile, roi.map_box(*geometry[1:]), geometry[0])


def _generate_foregrounds(estimate: PolarityEstimate, layout: int) -> Iterator[tuple[Pixels, float]]:
    """Yield foreground images, each with the minimum contrast that a component in it must reach."""
    is_certain = estimate.is_certain or layout == Layout.BORDER
    for polarity in (estimate,) if is_certain else (estimate, estimate.invert_polarity()):
        if layout != Layout.TIGHT:  # in a tight crop, lines that span the image belong to the digit
            foreground = subtract_background(PolarityEstimate(polarity.gray, None))
            yield remove_ruling_lines(foreground), MAX_LINE_RESIDUE_FRACTION * float(foreground.max())
        if layout in (Layout.BLANK, Layout.TIGHT, Layout.ISOLATED, Layout.LOW_RESOLUTION):
            yield subtract_background(polarity, max_stroke_fraction=THICK_STROKE_FRACTION), 0.0


@jit
def _extract_crop(
    foreground: Pixels,
    levels: ForegroundLevels,
    low_fraction: float,
    min_peak_contrast: float,
    reduction: float,
    had_border: bool,
    tile: Pixels,
) -> CropGeometry:
    """Render the main character of `foreground` into the zeroed `tile`, and return its geometry."""
    component_map = find_components(foreground, levels, low_fraction, min_peak_contrast)
    if not component_map.components:
        return Layout.BLANK.value, 0, 0, 0, 0
    main, character, is_part = group_character(component_map)
    if is_speck(character, foreground.shape, reduction):
        return Layout.BLANK.value, 0, 0, 0, 0
    patch = extract_patch(component_map, character, is_part)
    if is_cell_border(character, patch, foreground.shape, had_border):
        layout = Layout.BORDER
    elif has_adjacent_character(component_map, main, character, is_part):
        layout = Layout.MULTIPLE_CHARACTERS
    else:
        layout = classify_layout(component_map, main, character, patch, reduction)
    render_tile(patch, tile)
    return layout.value, character.left, character.top, character.right, character.bottom
