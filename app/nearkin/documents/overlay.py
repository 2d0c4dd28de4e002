"""A page with its grids, readings and warnings drawn on it."""

import cv2
import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.documents.results import PageReading

type Color = tuple[int, int, int]

NUMBER_COLOR, REVIEW_COLOR, OTHER_COLOR, WARNING_COLOR = (
    (0, 130, 60),
    (225, 120, 0),
    (90, 120, 170),
    (210, 0, 40),
)
FONT = cv2.FONT_HERSHEY_SIMPLEX
MIN_FONT_SCALE, MAX_FONT_SCALE = 0.35, 0.8
CELL_HEIGHT_PER_FONT_SCALE_PX = 95
WARNING_FONT_SCALE, WARNING_LINE_HEIGHT_PX = 0.55, 22
MAX_LABEL_LENGTH = 24


def draw_overlay(page: PageReading, pixels: Pixels) -> Pixels:
    """Draw on a copy of the upright page's RGB `pixels`, at any scale.

    Numbers are green, words blue, cells for review amber, and warnings red.
    """
    canvas, scale = pixels.copy(), pixels.shape[1] / page.width
    cells = (cell for table in page.tables for cell in table.cells)
    for cell in sorted(cells, key=lambda cell: cell.needs_review):
        corners = np.rint(np.array(cell.corners) * scale).astype(np.int32)
        color = REVIEW_COLOR if cell.needs_review else OTHER_COLOR if cell.reason else NUMBER_COLOR
        cv2.polylines(canvas, [corners], True, color, 1 if color == OTHER_COLOR else 2, cv2.LINE_AA)
        if label := "?" * cell.needs_review + (cell.text or ""):
            font_scale = np.clip(
                cell.box.height * scale / CELL_HEIGHT_PER_FONT_SCALE_PX, MIN_FONT_SCALE, MAX_FONT_SCALE
            )
            left, top = corners[0].tolist()
            draw_label(canvas, label[:MAX_LABEL_LENGTH], left, top, float(font_scale), color)
    for index, warning in enumerate(page.warnings):
        left, top = 0, index * WARNING_LINE_HEIGHT_PX
        if box := warning.box:
            left, top, width, height = (
                round(value * scale) for value in (box.x, box.y, box.width, box.height)
            )
            cv2.rectangle(canvas, (left, top), (left + width, top + height), WARNING_COLOR, 3)
            top = max(top - WARNING_LINE_HEIGHT_PX, 0)
        draw_label(canvas, warning.code, left, top, WARNING_FONT_SCALE, WARNING_COLOR)
    return canvas


def draw_label(canvas: Pixels, text: str, left: int, top: int, font_scale: float, color: Color) -> None:
    """Draw white `text` on a filled rectangle."""
    (width, height), _ = cv2.getTextSize(text, FONT, font_scale, 1)
    left = max(min(left, canvas.shape[1] - width - 3), 0)
    cv2.rectangle(canvas, (left, top), (left + width + 3, top + height + 2), color, cv2.FILLED)
    cv2.putText(canvas, text, (left + 2, top + height), FONT, font_scale, (255, 255, 255), 1, cv2.LINE_AA)
