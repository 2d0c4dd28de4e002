"""What is printed in and around a field, separated from any handwriting on the reference."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.forms.foreground import dilate_mask, label_components, open_mask
from nearkin.forms.frames import detect_frame, select_connecting_runs
from nearkin.forms.patches import PatchGeometry

MIN_INK_LEVEL = 22  # of 255; fainter foreground is paper grain or bleed-through
MAX_PALE_FRACTION = (
    0.55  # of the form's print level; paler print is removed by tone, which spares the pen's strokes
)
MIN_WRITING_FRACTION = 0.5  # of the darkest content of the field; what is paler is a printed guide
MIN_INSIDE_FRACTION = 0.3  # of a component that lies in some field's box, for it to be that field's content
MIN_GUIDE_COVERAGE = 0.012  # of the box; less pale ink is a speck, or a faint point of the reference's value
LINE_RUN_PX = 17  # longer than a stroke is wide
STRENGTH_RANK = 20  # the darkness of a region is that of its 20th darkest pixel, which ignores a speck


@dataclass(frozen=True, slots=True)
class ReferencePatch:
    """A field on the reference: its `foreground`, the masks of its frame, and the mask of its other `content`."""

    geometry: PatchGeometry
    foreground: Pixels
    horizontal_lines: Pixels
    vertical_lines: Pixels
    content: Pixels
    neighbor_boxes: Pixels

    @classmethod
    def from_foreground(
        cls, foreground: Pixels, geometry: PatchGeometry, cell_count: int, field_boxes: Pixels
    ) -> Self:
        """`field_boxes` is the mask of the boxes of all fields in this patch."""
        horizontal, vertical = detect_frame(foreground, MIN_INK_LEVEL, geometry, cell_count)
        rest = as_pixels(foreground * (dilate_mask(horizontal | vertical, 2) == 0))
        threshold = max(
            MIN_WRITING_FRACTION * measure_strength(rest[geometry.get_box_slices(-3)]), MIN_INK_LEVEL
        )
        strokes = as_pixels(rest > threshold)
        labels, stats = label_components(dilate_mask(strokes, 3))
        inside, areas = (
            np.bincount(labels[mask > 0], minlength=len(stats)) for mask in (strokes & field_boxes, strokes)
        )
        content = strokes & (inside > MIN_INSIDE_FRACTION * areas)[labels]
        neighbor_boxes = field_boxes.copy()
        neighbor_boxes[geometry.get_box_slices(2)] = 0
        return cls(geometry, foreground, horizontal, vertical, as_pixels(content), neighbor_boxes)

    def get_own_content(self) -> Pixels:
        """Return the foreground of the content in this field's box, and 0 elsewhere in the patch."""
        ink, box = np.zeros_like(self.foreground), self.geometry.get_box_slices()
        ink[box] = (self.foreground * dilate_mask(self.content, 1))[box]
        return ink


@dataclass(frozen=True, slots=True)
class PrintModel:
    """The masks by which the printed form is removed from a page's patch.

    `alignment_template` is the print's darkness at half size. `guides` is pale print other than lines, and
    `guide_zone` includes wherever the reference's handwriting may hide it.
    `box_sides` are the vertical lines that close a box, which no handwriting imitates. `near_print` is where
    thicker or shifted print leaves fragments.
    """

    geometry: PatchGeometry
    alignment_template: Pixels
    dark_print: Pixels
    pale_lines: Pixels
    guides: Pixels
    guide_zone: Pixels
    horizontal_lines: Pixels
    vertical_lines: Pixels
    box_sides: Pixels
    near_print: Pixels
    neighbor_boxes: Pixels

    @classmethod
    def from_patch(cls, patch: ReferencePatch, writing: Pixels, print_level: float) -> Self:
        """`writing` is the mask of what is not print, and `print_level` the darkness of black print."""
        lines, near_writing = patch.horizontal_lines | patch.vertical_lines, dilate_mask(writing, 2)
        layer = as_pixels(patch.foreground * ((near_writing == 0) | (lines > 0)))
        peaks = dilate_mask(layer, 2)
        is_print = (layer > MIN_INK_LEVEL) & (layer > peaks // 2)
        is_dark = peaks > MAX_PALE_FRACTION * print_level
        # A line is as dark as its longer runs, not as the strokes that cross it.
        dark_lines = open_mask(as_pixels(is_dark), LINE_RUN_PX, 1) & patch.horizontal_lines
        dark_lines |= open_mask(as_pixels(is_dark), 1, LINE_RUN_PX) & patch.vertical_lines
        dark_print = as_pixels(is_print & is_dark & (near_writing == 0)) | dark_lines
        near_print = dilate_mask(dark_print | lines, 3)
        guides = as_pixels(is_print & (near_print == 0) & (dilate_mask(near_writing, 2) == 0))
        if guides[patch.geometry.get_box_slices()].mean() < MIN_GUIDE_COVERAGE:
            guides[:] = 0
        return cls(
            patch.geometry,
            reduce_for_alignment(layer),
            dark_print,
            lines & ~dark_print,
            guides,
            dilate_mask(guides | near_writing, 2) if guides.any() else guides,
            patch.horizontal_lines,
            patch.vertical_lines,
            select_connecting_runs(patch.vertical_lines, patch.horizontal_lines),
            near_print,
            patch.neighbor_boxes,
        )


def measure_strength(foreground: Pixels) -> float:
    """Return the darkness of the darkest strokes in `foreground`."""
    values = foreground.ravel()
    return float(np.partition(values, -STRENGTH_RANK)[-STRENGTH_RANK]) if len(values) > STRENGTH_RANK else 0.0


def reduce_for_alignment(foreground: Pixels) -> Pixels:
    return as_pixels(cv2.pyrDown(foreground))
