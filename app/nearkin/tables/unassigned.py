"""Writing that lies in no table cell."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.ocr.preprocessing.background import divide_by_background
from nearkin.runtime.scheduler import iter_with_checkpoints
from nearkin.tables.alignment.boxes import (
    CORNER_INDICES,
    get_centers,
    get_heights,
    get_widths,
    group_boxes,
    is_letter,
)
from nearkin.tables.arrays import dilate_image
from nearkin.tables.dewarping import DewarpMap
from nearkin.tables.extraction import ExtractedTable
from nearkin.tables.page.analysis import PageAnalysis
from nearkin.tables.page.foreground import estimate_background


@dataclass(frozen=True, slots=True)
class UnassignedConfig:
    """Lengths are in glyph heights unless their name has a unit."""

    # Writing within this distance of a cell is cropped with it.
    max_overflow: float = 0.4
    # Words that are closer are one region.
    max_word_space: float = 1.0
    # A region has a glyph that is this wide for its height.
    min_glyph_aspect: float = 0.4
    # Only the highest regions are returned, which bounds the work on a speckled scan. A full page has fewer.
    max_region_count: int = 1000
    # The height of the writing in a crop, and the paper around it, which may hold a sign or a point.
    text_height_px: int = 28
    horizontal_margin: float = 0.5
    vertical_margin: float = 0.2


CONFIG = UnassignedConfig()


@dataclass(frozen=True, slots=True)
class WritingRegion:
    """A run of words on one line: its `corners` (4, 2) in page pixels and its upright `image`, dark on white."""

    corners: Floats
    image: Pixels


def find_unassigned_writing(
    tables: Sequence[ExtractedTable], page: PageAnalysis, quarter_turns: int = 0
) -> list[WritingRegion]:
    """Return the writing on `page` outside `tables`, which `quarter_turns` counterclockwise make upright."""
    boxes, height = page.segmentation.glyph_boxes, page.glyph_height
    to_working = page.to_working
    is_assigned = np.zeros_like(page.segmentation.glyph_mask)
    for table in tables:
        corners = np.array([cell.corners for cell in table.cells]) @ to_working[:, :2].T + to_working[:, 2]
        cv2.fillPoly(is_assigned, list(np.rint(corners).astype(np.int32)), (1,))
    # A stroke that enters a table from outside, or leaves it, belongs to a cell.
    reach = 2 * round(CONFIG.max_overflow * height) + 1
    xs, ys = get_centers(boxes).astype(int).T
    boxes = boxes[dilate_image(is_assigned, reach, reach)[ys, xs] == 0]
    # Rotate the boxes to the upright page, so that grouping follows its text lines.
    rotation = np.linalg.matrix_power(np.array([[0, -1], [1, 0]]), (quarter_turns - page.quarter_turns) % 4)
    boxes = np.sort(boxes.reshape(-1, 2, 2) @ rotation, axis=1).reshape(-1, 4)
    letters = boxes[is_letter(boxes, height)]
    phrases, indices = group_boxes(letters, height, CONFIG.max_word_space)
    # Thin strokes alone are pieces of lines or of the paper's edge.
    is_thick = get_widths(letters) > CONFIG.min_glyph_aspect * get_heights(letters)
    phrases = phrases[np.bincount(indices[is_thick], minlength=len(phrases)) > 0]
    phrases = phrases[np.sort(np.argsort(-get_heights(phrases))[: CONFIG.max_region_count])]
    to_page = np.column_stack([page.to_page[:, :2] @ rotation, page.to_page[:, 2]])
    return [_crop_region(page.gray, phrase, to_page) for phrase in iter_with_checkpoints(phrases)]


def _crop_region(gray: Pixels, box: Floats, to_page: Floats) -> WritingRegion:
    size = box[2:] - box[:2]
    margin = size[1] * np.array([CONFIG.horizontal_margin, CONFIG.vertical_margin])
    frame = DewarpMap.from_rectangle(box[:2] - margin, size + 2 * margin).transform_page(to_page)
    crop = frame.dewarp_image(gray, CONFIG.text_height_px / size[1])
    darkness = divide_by_background(crop, estimate_background(crop, CONFIG.text_height_px // 2 | 1))
    return WritingRegion(box[CORNER_INDICES] @ to_page[:, :2].T + to_page[:, 2], ~darkness)
