"""Verification that each field's printed frame is where the registration puts it."""

from collections.abc import Mapping, Sequence
from statistics import median

import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.forms.alignment import AlignedPatch
from nearkin.forms.foreground import dilate_mask
from nearkin.forms.print_model import MIN_INK_LEVEL
from nearkin.forms.reference import FieldModel

FRAME_MARGIN_PX = 10  # lines this close to a field's box are its frame
MIN_FRAME_AREA_PX = 60
# Of the page's print level, for a dark and for a pale line to count as present.
MIN_DARK_FRACTION, MIN_PALE_FRACTION = 0.13, 0.07
MIN_DARK_SHARE = 0.6  # of a frame; less may be the reference's handwriting on pale lines
MIN_RECALL = 0.45  # a field with less of its frame is not where the template has it
MIN_ALIGNED_RECALL = 0.75  # with less, part of the frame may be taken for writing
MIN_MEDIAN_PALE_RECALL = 0.85  # with less, the scan has lost pale lines, so their absence proves nothing


def measure_frame_recalls(
    fields: Sequence[tuple[FieldModel, AlignedPatch]], print_level: float
) -> dict[str, float]:
    """Return the fraction of each field's frame that the page shows, for the fields where that proves something."""
    dark_recalls: dict[str, float] = {}
    pale_recalls: dict[str, float] = {}
    for model, patch in fields:
        window = model.print_model.geometry.get_box_slices(FRAME_MARGIN_PX)
        peaks, dark_print = dilate_mask(patch.foreground[window], 2), model.print_model.dark_print[window]
        parts = [part[window] for part in _list_frame_parts(model)]
        # Horizontal and vertical lines are measured apart, since a box that moved along one still overlaps it.
        dark_parts = [
            part & dark_print
            for part in parts
            if np.count_nonzero(part & dark_print)
            >= max(MIN_FRAME_AREA_PX, MIN_DARK_SHARE * np.count_nonzero(part))
        ]
        if dark_parts:
            dark_recalls[model.field.name] = min(
                _measure_recall(peaks, part, MIN_DARK_FRACTION * print_level) for part in dark_parts
            )
        elif np.count_nonzero(frame := parts[0] | parts[-1]) >= MIN_FRAME_AREA_PX:
            pale_recalls[model.field.name] = _measure_recall(peaks, frame, MIN_PALE_FRACTION * print_level)
    are_pale_lines_kept = bool(pale_recalls) and median(pale_recalls.values()) >= MIN_MEDIAN_PALE_RECALL
    return dark_recalls | pale_recalls if are_pale_lines_kept else dark_recalls


def find_frame_mismatch(recalls: Mapping[str, float]) -> str | None:
    """Return which field's frame the page lacks, or None if it has them all."""
    if recalls and median(recalls.values()) < MIN_ALIGNED_RECALL:
        return "Most of the form's boxes are not in their expected positions."
    missing = [name for name, recall in recalls.items() if recall < MIN_RECALL]
    return f"The box of the field '{missing[0]}' is not in its expected position." if missing else None


def _list_frame_parts(model: FieldModel) -> list[Pixels]:
    if model.checkbox:
        return [model.checkbox.outline]
    masks = model.print_model
    return [masks.horizontal_lines, masks.vertical_lines if (model.field.cells or 1) > 1 else masks.box_sides]


def _measure_recall(peaks: Pixels, frame: Pixels, threshold: float) -> float:
    return float(np.mean(peaks[frame > 0] > max(threshold, MIN_INK_LEVEL / 2)))
