"""Inversion of dark panels with light text: header rows, total rows, or a whole page."""

from dataclasses import dataclass

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels, as_pixels
from nearkin.ocr.preprocessing.background import divide_by_background
from nearkin.tables.arrays import blur_image, close_image, dilate_image, open_image

REDUCTION = 8  # of the image on which the paper level is estimated


@dataclass(frozen=True, slots=True)
class PanelConfig:
    """Lengths are in pixels of the reduced page."""

    # A panel is at most this fraction as bright as the paper, or the text, around it.
    max_brightness: float = 0.72
    # The paper level is the brightest within a window that is higher than any row.
    paper_window_px: int = 200
    # Light strokes and light ruling lines are thinner than this.
    max_stroke_px: int = 9
    # A panel holds at least a short word.
    min_side_px: int = 15
    min_length_px: int = 70
    # Text that touches the edge of a panel is at most this wide or high.
    max_notch_px: int = 31
    # A panel fills this fraction of its bounding rectangle. A bold digit, which also has light holes, does not.
    min_rectangularity: float = 0.8
    # The panel's own level covers this fraction of it. Dense dark text covers less of its outline.
    min_fill_fraction: float = 0.5
    # Text covers at least this fraction of a panel, and is this many levels lighter.
    min_text_fraction: float = 0.004
    min_text_contrast: float = 45
    # Light strokes outnumber dark strokes, and thick light regions, by this factor.
    min_dominance: float = 3


CONFIG = PanelConfig()


def find_dark_panels(gray: Pixels) -> list[Floats]:
    """Return the outline (n, 2) of each dark region that holds light strokes."""
    paper_window = CONFIG.paper_window_px // REDUCTION | 1
    paper = close_image(
        np.ascontiguousarray(dilate_image(gray, REDUCTION, REDUCTION)[::REDUCTION, ::REDUCTION]),
        paper_window,
        paper_window,
    )
    limits = as_pixels(
        cv2.resize(
            as_pixels(paper * CONFIG.max_brightness), gray.shape[::-1], interpolation=cv2.INTER_NEAREST
        )
    )
    is_dark = (gray < limits).view(np.uint8)
    # A majority filter removes light text from panels, and dark text and ruling lines from the paper.
    majority = (blur_image(is_dark * np.uint8(255), CONFIG.min_side_px, CONFIG.min_side_px) > 127).view(
        np.uint8
    )
    contours = cv2.findContours(open_image(majority, 7, 7), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    outlines = []
    for contour in filter(_is_rectangular, contours):
        x, y, width, height = cv2.boundingRect(contour)
        margin = CONFIG.max_notch_px
        origin = np.maximum([x - margin, y - margin], 0)
        window = np.s_[origin[1] : y + height + margin, origin[0] : x + width + margin]
        mask = as_pixels(cv2.fillPoly(np.zeros_like(is_dark[window]), [contour - origin], (1,)))
        # The filter rounds the corners, and text near an edge leaves a notch.
        mask = close_image(mask, margin, margin) | open_image(
            is_dark[window] & dilate_image(mask, 9, 9), 5, 5
        )
        if _has_light_text(gray[window], mask):
            outline = max(
                cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea
            )
            outlines.append(outline[:, 0] + origin + 0.5)
    return outlines


def _is_rectangular(contour: np.ndarray) -> bool:
    width, height = cv2.minAreaRect(contour)[1]
    area = cv2.contourArea(cv2.convexHull(contour))
    return max(width, height) >= CONFIG.min_length_px and area >= CONFIG.min_rectangularity * width * height


def _has_light_text(region: Pixels, mask: Pixels) -> bool:
    is_inside = cv2.erode(mask, np.ones((5, 5), np.uint8))[::2, ::2] > 0
    if not len(levels := region[::2, ::2][is_inside]):
        return False
    median, contrast = np.median(levels), CONFIG.min_text_contrast
    light_count = np.count_nonzero(levels > median + contrast)
    if (
        abs(levels - median) < contrast / 2
    ).mean() < CONFIG.min_fill_fraction or light_count < CONFIG.min_text_fraction * len(levels):
        return False
    # A sheet of paper on a dark desk is light too, but is not thin.
    opened = open_image(region, CONFIG.max_stroke_px, CONFIG.max_stroke_px)[::2, ::2][is_inside]
    return int(light_count) > CONFIG.min_dominance * max(
        int((levels < median - contrast).sum()), int((opened > median + contrast).sum())
    )


def invert_panels(gray: Pixels, outlines: list[Floats], scale: float) -> Pixels:
    """Return a copy of `gray` with the panels dark on light and outlined.

    `outlines` are in pixels of `gray` resized by `scale`.
    """
    result, stroke = gray.copy(), round(1.5 * CONFIG.max_stroke_px / scale) | 1
    line_width = max(round(2 / scale), 1)
    for outline in outlines:
        points = np.rint(outline / scale - 0.5).astype(np.int32)
        x, y, width, height = cv2.boundingRect(points)
        window = np.s_[max(y - stroke, 0) : y + height + stroke, max(x - stroke, 0) : x + width + stroke]
        inverted = ~gray[window]
        darkness = divide_by_background(inverted, close_image(blur_image(inverted, 3, 3), stroke, stroke))
        paper = as_pixels(np.quantile(gray[window][::2, ::2], 0.98)).clip(180, None)
        mask = cv2.fillPoly(np.zeros_like(inverted), [points - (window[1].start, window[0].start)], (1,))
        np.copyto(
            result[window], as_pixels(cv2.convertScaleAbs(~darkness, alpha=paper / 255)), where=mask > 0
        )
        cv2.polylines(result, [points], True, (int(paper) // 3,), line_width)
    return result
