"""Removal of the printed form from an aligned patch, which leaves the field's writing."""

from dataclasses import dataclass

import cv2
import numpy as np

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.forms.foreground import (
    close_mask,
    dilate_mask,
    label_components,
    open_mask,
    select_components,
)
from nearkin.forms.frames import MAX_DOT_GAP_PX
from nearkin.forms.print_model import MIN_INK_LEVEL, STRENGTH_RANK, PrintModel, measure_strength

MIN_PEN_FRACTION = 0.18  # of the page's print level; a field with nothing darker is blank
STROKE_THRESHOLD = 0.33  # of the field's darkest strokes
FAINT_THRESHOLD = 0.14  # the same, for a point between strokes
NOISE_FACTOR = 4  # times the median darkness of the field, which a faint mark must exceed
FAINT_MARGIN_PX = 5
EXCESS_THRESHOLD = 0.55  # the same, for a stroke that runs along a line
PALE_MARGIN = 1.5  # ink over pale print is writing where it is this many times as dark as that print
PALE_QUANTILE = 0.3  # of the darkness under pale print, much of which may be covered by writing
MAX_GUIDE_THRESHOLD = 0.85  # of the darkest strokes; above it, strokes are erased with the guides
MIN_LINE_RUN_PX = 37  # a straight run of ink this long beside a printed line is part of it
MENDING_KERNEL = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))  # spans a removed line
LINE_BAND_RADIUS_PX = 4  # writing this close to a line touches it
LINE_OVERHANG_PX = 14  # of a touched line, beyond the writing; room for a leading point
MIN_CORE_AREA_PX = 5  # pixels of a component that are clear of all print
MIN_WRITING_AREA_PX = 24  # a field with no larger component shows only specks
MIN_OWN_FRACTION = 0.4  # of a component that lies in the box, for it to belong to the field
MAX_STRAY_GAPS_PX = (
    12,
    28,
)  # to a character that continues the writing beyond the box: in a table, and elsewhere
MAX_SHARED_STRAY_PX = 6  # how far a component that belongs to two fields is followed beyond the box


@dataclass(frozen=True, slots=True)
class Writing:
    """The `ink` (h, w) of a field, light on black.

    `ink_on_lines` includes the printed lines that the writing touches, since points and strokes that lie on a line
    are erased with it. It is None if the writing touches none. The writing `is_incomplete` if it leaves the patch,
    or if it is no darker than the guides under it.
    """

    ink: Pixels
    ink_on_lines: Pixels | None
    is_incomplete: bool


def extract_writing(
    model: PrintModel, foreground: Pixels, print_level: float, *, keeps_faint_marks: bool
) -> Writing | None:
    """Return the writing in the aligned `foreground`, or None if the field is blank."""
    box = model.geometry.get_box_slices()
    ink, peaks = foreground.copy(), dilate_mask(foreground, 1)[box]
    line_threshold, guide_threshold = (
        _estimate_pale_threshold(peaks[mask[box] > 0]) for mask in (model.pale_lines, model.guides)
    )
    ink[(dilate_mask(model.pale_lines, 2) > 0) & (foreground < line_threshold)] = 0
    ink[(model.guide_zone > 0) & (foreground < guide_threshold)] = 0
    strength = measure_strength((ink * (model.near_print == 0))[box])
    min_level = max(MIN_PEN_FRACTION * print_level, MIN_INK_LEVEL)
    if strength < min_level:
        return None
    threshold = max(STROKE_THRESHOLD * strength, 0.7 * min_level)
    strokes = _remove_print(
        model, as_pixels(ink > threshold), _find_line_excess(model, ink, EXCESS_THRESHOLD * strength)
    )
    own = _select_own_strokes(model, strokes)
    if own is None:
        return None
    faint_level = round(
        max(FAINT_THRESHOLD * strength, NOISE_FACTOR * float(np.median(ink[box])), MIN_INK_LEVEL / 2)
    )
    if keeps_faint_marks:
        own |= _find_faint_marks(model, own, as_pixels(ink > faint_level) & ~dilate_mask(strokes & ~own, 3))
    offset = round(min(faint_level, strength) * 2 / 3)
    darkness = foreground.clip(offset, round(strength)) - np.uint8(offset)
    own_ink = as_pixels(darkness * dilate_mask(own, 1))
    is_incomplete = bool(own[:, [0, -1]].any()) or guide_threshold > MAX_GUIDE_THRESHOLD * strength
    return Writing(own_ink, _add_touched_lines(model, own_ink, darkness), is_incomplete)


def _find_faint_marks(model: PrintModel, strokes: Pixels, faint: Pixels) -> Pixels:
    """Return the part of `faint` that lies among the `strokes`: light points, and the light ends of strokes."""
    left, top, width, height = cv2.boundingRect(strokes)
    window = np.s_[top : top + height + FAINT_MARGIN_PX, max(left - FAINT_MARGIN_PX, 0) : left + width]
    marks = np.zeros_like(strokes)
    marks[window] = (faint & ~model.near_print & ~model.guide_zone)[window]
    return marks


def _add_touched_lines(model: PrintModel, ink: Pixels, darkness: Pixels) -> Pixels | None:
    line_rows = dilate_mask(model.horizontal_lines, 0, LINE_BAND_RADIUS_PX)
    is_touched = (line_rows & (ink > 0)).any(1)
    if not is_touched.any():
        return None
    left, _, width, _ = cv2.boundingRect(ink)
    columns = slice(max(left - LINE_OVERHANG_PX, 0), left + width + LINE_OVERHANG_PX)
    band = (
        line_rows
        & dilate_mask(as_pixels(is_touched)[:, None], 0, 3 * LINE_BAND_RADIUS_PX)
        & ~dilate_mask(model.vertical_lines, 3)
    )
    combined = ink.copy()
    combined[:, columns] = np.maximum(ink, darkness * band)[:, columns]
    return combined


def _estimate_pale_threshold(levels: Pixels) -> float:
    """Return the darkness above which ink on pale print is writing, from the page's `levels` at that print."""
    rank = int(PALE_QUANTILE * len(levels))
    return PALE_MARGIN * float(np.partition(levels, rank)[rank]) if len(levels) > STRENGTH_RANK else 0.0


def _remove_print(model: PrintModel, mask: Pixels, excess: Pixels) -> Pixels:
    """Erase dark print and lines from `mask`, except for the `excess`, and mend the strokes that cross them."""
    horizontal = open_mask(dilate_mask(mask, 0, 1), MIN_LINE_RUN_PX, 1) & dilate_mask(
        model.horizontal_lines, 4
    )
    vertical = open_mask(mask, 1, MIN_LINE_RUN_PX) & dilate_mask(model.vertical_lines, 4)
    strokes = mask & ~(dilate_mask(model.dark_print | vertical, 1) | horizontal) | excess
    cores = select_components(strokes, strokes & ~model.near_print, MIN_CORE_AREA_PX)
    # The far end of a crossing stroke may be too short to clear the line.
    is_across = (
        dilate_mask(cores, 1, MENDING_KERNEL.shape[0])
        & dilate_mask(model.horizontal_lines, 0, 6)
        & ~dilate_mask(model.vertical_lines, 3)
    )
    strokes = cores | strokes & is_across
    mended = (
        as_pixels(cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, MENDING_KERNEL)) | dilate_mask(strokes, 1)
    ) & mask
    return select_components(mended, cores)


def _find_line_excess(model: PrintModel, ink: Pixels, threshold: float) -> Pixels:
    """Return the mask of ink beside a solid horizontal line that is darker there than along the rest of its row."""
    profile = open_mask(close_mask(ink, MAX_DOT_GAP_PX, 1), MIN_LINE_RUN_PX, 1)
    zone = dilate_mask(model.horizontal_lines, 0, LINE_BAND_RADIUS_PX) & ~dilate_mask(model.vertical_lines, 3)
    return as_pixels(cv2.subtract(ink, profile) > threshold) & zone


def _select_own_strokes(model: PrintModel, strokes: Pixels) -> Pixels | None:
    """Keep the components of this field, whole, including those that continue its line beyond the box."""
    geometry = model.geometry
    labels, stats = label_components(strokes)
    count, center_ys = len(stats), stats[:, cv2.CC_STAT_TOP] + stats[:, cv2.CC_STAT_HEIGHT] / 2
    areas = stats[:, cv2.CC_STAT_AREA]
    inside = np.bincount(labels[geometry.get_box_slices()].ravel(), minlength=count)
    in_neighbors = np.bincount(labels[model.neighbor_boxes > 0], minlength=count)
    in_center = np.bincount(
        labels[geometry.get_box_slices(-geometry.box_height // 4)].ravel(), minlength=count
    )
    is_own = (inside >= MIN_OWN_FRACTION * areas) & (inside >= in_neighbors)
    tops = stats[:, cv2.CC_STAT_TOP]
    leaves_patch = (tops == 0) | (tops + stats[:, cv2.CC_STAT_HEIGHT] == geometry.height)
    is_shared = (in_center >= STRENGTH_RANK) & (
        ~is_own | (in_neighbors > MIN_OWN_FRACTION * areas) | leaves_patch
    )
    is_own[0] = is_shared[0] = False
    if not (inside[is_own | is_shared] >= MIN_WRITING_AREA_PX).any():
        return None
    lefts, rights = stats[:, cv2.CC_STAT_LEFT], stats[:, cv2.CC_STAT_LEFT] + stats[:, cv2.CC_STAT_WIDTH]
    is_on_line = (abs(center_ys - geometry.height / 2) < geometry.box_height / 2) & (2 * in_neighbors < areas)
    is_on_line[0] = False
    # Where the lines go on, there is another cell of a table, whose writing may be as close as a next digit.
    max_gaps = np.where(model.horizontal_lines.any(0)[(lefts + rights) // 2], *MAX_STRAY_GAPS_PX)
    while is_own.any():
        gaps = np.maximum(lefts - rights[is_own].max(), lefts[is_own].min() - rights)
        continues = is_on_line & ~is_own & ~is_shared & (gaps < max_gaps)
        if not continues.any():
            break
        is_own |= continues
    own = as_pixels(is_own & ~is_shared)[labels]
    near_box = geometry.get_box_slices(MAX_SHARED_STRAY_PX)
    own[near_box] |= is_shared[labels[near_box]]
    return as_pixels(own)
