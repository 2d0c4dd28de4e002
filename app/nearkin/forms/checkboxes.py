"""Checkboxes and bubbles: their printed outline on the reference, and their state on a page."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.documents.recognizers import Recognizers
from nearkin.forms.candidates import Recognition
from nearkin.forms.fillers import measure_cross_fit
from nearkin.forms.foreground import dilate_mask
from nearkin.forms.line_reading import render_line
from nearkin.forms.patches import PatchGeometry
from nearkin.forms.print_model import MIN_INK_LEVEL, PrintModel, ReferencePatch
from nearkin.forms.printed_text import classify_printed

OUTLINE_SCALES = np.arange(
    0.5, 1.45, 0.06
)  # sizes of the outline that are tried, relative to the field's box
MIN_OUTLINE_CONTRAST = 12  # of 255: darkness on the outline, less the darkness just outside it
INTERIOR_INSET = 0.15  # of the outline's shorter side
MIN_PRINTED_COVERAGE, MAX_PRINTED_COVERAGE = 0.03, 0.6  # of an interior that shows a letter
MIN_LETTERED_COUNT = 4  # so many checkboxes that all have a letter were not all ticked
MAX_LETTER_CROSS_FIT = 0.85
MIN_MARK_FRACTION = 0.22  # of the page's print level
AMBIGUOUS_COVERAGES = 0.025, 0.075  # of the interior: less ink is unchecked, and more is checked
HIDDEN_LETTER_COVERAGES = 0.5, 0.7  # the same, for a bubble whose letter is hidden on the reference
MAX_SURROUND_COVERAGE = 0.05  # more ink around an empty box is a ring, or a tick that missed
SURROUND_RADIUS_PX = 12


@dataclass(frozen=True, slots=True)
class CheckboxModel:
    """The masks of a checkbox's `outline`, of the unprinted part of its `interior`, and of its clear `surround`.

    `outline` is empty where a mark on the reference may be mistaken for it.
    """

    print_model: PrintModel
    outline: Pixels
    interior: Pixels
    surround: Pixels
    ambiguous_range: tuple[float, float] = AMBIGUOUS_COVERAGES


def build_checkbox_models(
    patches: Sequence[ReferencePatch], print_level: float, recognizers: Recognizers
) -> list[CheckboxModel]:
    """Model all checkboxes of a reference. Ink inside them is print only if every one has some."""
    shapes = [_find_outline(patch.foreground, patch.geometry) for patch in patches]
    coverages = [
        _measure_coverage(patch.foreground, _inset_shape(shape))
        for patch, shape in zip(patches, shapes, strict=True)
    ]
    interiors = [
        as_pixels(patch.foreground * _inset_shape(shape))
        for patch, shape, coverage in zip(patches, shapes, coverages, strict=True)
        if coverage < MAX_PRINTED_COVERAGE
    ]
    are_lettered = (
        len(patches) >= MIN_LETTERED_COUNT
        and min(coverages) > MIN_PRINTED_COVERAGE
        and _are_letters(interiors, recognizers)
    )
    models = []
    for patch, shape, coverage in zip(patches, shapes, coverages, strict=True):
        if coverage < MAX_PRINTED_COVERAGE:
            model = _build_model(patch, shape, are_lettered, print_level)
            is_ticked = coverage > MIN_PRINTED_COVERAGE and not are_lettered
            is_print = patch.foreground > np.maximum(dilate_mask(patch.foreground, 2) // 2, MIN_INK_LEVEL)
            outline = as_pixels(shape & ~_inset_shape(shape) & is_print)
            models.append(model if is_ticked else replace(model, outline=outline))
            continue
        # A filled-in bubble hides its outline, so it borrows that of the emptiest checkbox.
        emptiest = shapes[int(np.argmin(coverages))]
        borrowed = as_pixels(cv2.resize(emptiest, shape.shape[::-1], interpolation=cv2.INTER_NEAREST))
        model = _build_model(patch, borrowed, False, print_level, dilate_mask(shape, 4))
        models.append(replace(model, ambiguous_range=HIDDEN_LETTER_COVERAGES) if are_lettered else model)
    return models


def _are_letters(interiors: Sequence[Pixels], recognizers: Recognizers) -> bool:
    """Tell printed letters from a tick or a cross in every box, by the majority."""
    inks = [as_pixels(ink * (ink > ink.max() // 4)) for ink in interiors]
    are_printed = classify_printed(recognizers, [render_line(ink) for ink in inks])
    return 2 * sum(
        is_printed and measure_cross_fit(ink) < MAX_LETTER_CROSS_FIT
        for ink, is_printed in zip(inks, are_printed, strict=True)
    ) > len(inks)


def _measure_coverage(foreground: Pixels, interior: Pixels) -> float:
    threshold = max(float(foreground[dilate_mask(interior, 8) > 0].max()) / 3, MIN_INK_LEVEL)
    return float(np.mean(foreground[interior > 0] > threshold))


def _build_model(
    patch: ReferencePatch, shape: Pixels, is_lettered: bool, print_level: float, filling: Pixels | None = None
) -> CheckboxModel:
    """`filling` is the mask of a mark that covers the whole checkbox."""
    interior = _inset_shape(shape)
    writing = np.zeros_like(interior) if is_lettered else as_pixels(interior & ~dilate_mask(1 - interior, 1))
    model = PrintModel.from_patch(patch, writing if filling is None else filling, print_level)
    all_print = model.dark_print | model.pale_lines | model.guides
    surround = dilate_mask(shape, SURROUND_RADIUS_PX) & ~dilate_mask(
        shape | all_print, 3 if filling is None else 6
    )
    return CheckboxModel(
        model,
        np.zeros_like(shape),
        interior & ~dilate_mask(all_print & interior, 2) if is_lettered else interior,
        surround & ~dilate_mask(patch.neighbor_boxes, 6),
    )


def recognize_checkbox(model: CheckboxModel, foreground: Pixels, print_level: float) -> Recognition:
    """Decide by the fraction of the interior that has ink."""
    # A blurred outline or letter spreads into the interior, but it is paler there than at its ridge.
    is_ink = (foreground > max(MIN_MARK_FRACTION * print_level, MIN_INK_LEVEL)) & (
        foreground > 0.6 * dilate_mask(foreground, 2)
    )
    coverage, stray_coverage = (
        float(is_ink[mask > 0].mean()) if mask.any() else 0.0 for mask in (model.interior, model.surround)
    )
    low, high = model.ambiguous_range
    if coverage > low:  # a tick that only cuts a corner lies mostly outside
        coverage += stray_coverage
    probability = float(np.interp(coverage, (low / 2, low, high, 2 * high - low), (0.01, 0.2, 0.8, 0.99)))
    if stray_coverage > MAX_SURROUND_COVERAGE:
        probability = max(probability, 0.5)
    return Recognition.from_candidates([("true", probability), ("false", 1 - probability)])


def _find_outline(foreground: Pixels, geometry: PatchGeometry) -> Pixels:
    """Return the filled rectangle or ellipse that best fits the print near the box, or the box if none does."""
    best_score, best_shape = float(MIN_OUTLINE_CONTRAST), np.zeros_like(foreground)
    best_shape[geometry.get_box_slices()] = 1
    padding = SURROUND_RADIUS_PX
    window = foreground[geometry.get_box_slices(padding)].astype(np.float32)
    for scale, is_round in product(OUTLINE_SCALES, (False, True)):
        width, height = (round(scale * side) for side in (geometry.box_width, geometry.box_height))
        if width + 6 > window.shape[1] or height + 6 > len(window):
            continue
        x, y = np.meshgrid(*((np.arange(side + 6) - (side + 5) / 2) / (side / 2) for side in (width, height)))
        distances = (
            ((np.hypot(x, y) if is_round else np.maximum(abs(x), abs(y))) - 1) * min(width, height) / 2
        )
        on_outline, outside = (distances > -2) & (distances <= 0), (distances > 1) & (distances <= 3)
        kernel = (on_outline / on_outline.sum() - outside / outside.sum()).astype(np.float32)
        _, score, _, (left, top) = cv2.minMaxLoc(cv2.matchTemplate(window, kernel, cv2.TM_CCORR))
        if score > best_score:
            best_score, best_shape = score, np.zeros_like(foreground)
            best_shape[geometry.get_box_slices(padding)][top : top + height + 6, left : left + width + 6] = (
                distances <= 0
            )
    return best_shape


def _inset_shape(shape: Pixels) -> Pixels:
    distances = cv2.distanceTransform(shape, cv2.DIST_L2, 3)
    return as_pixels(distances > 2 * INTERIOR_INSET * distances.max() + 1)
