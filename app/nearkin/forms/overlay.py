"""Drawings of a page's readings and of a proposed template."""

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.documents.overlay import (
    NUMBER_COLOR,
    OTHER_COLOR,
    REVIEW_COLOR,
    WARNING_COLOR,
    Color,
    draw_label,
)
from nearkin.forms.patches import get_box_edges
from nearkin.forms.proposal import TemplateProposal
from nearkin.forms.results import FormReading

FONT_SCALE_PER_PX = 0.5 / 1600  # of the longer side
MIN_FONT_SCALE = 0.45
LABEL_HEIGHT_PER_FONT_SCALE_PX = 30
MAX_LABEL_LENGTH = 40


def draw_readings(form: FormReading, pixels: Pixels) -> Pixels:
    """Draw on a copy of the upright page's RGB `pixels`, at any scale: values in green, fields to review in amber."""
    canvas = pixels.copy()
    if form.reason:
        draw_label(
            canvas, f"{form.reason}: {form.detail}", 0, 0, 1.3 * _get_font_scale(canvas), WARNING_COLOR
        )
    for reading in form.fields.values():
        if reading.corners:
            color = REVIEW_COLOR if reading.needs_review else OTHER_COLOR if reading.reason else NUMBER_COLOR
            corners = np.array(reading.corners) * pixels.shape[1] / form.width
            _draw_field(canvas, corners, "?" * reading.needs_review + (reading.text or ""), color)
    return canvas


def draw_proposal(proposal: TemplateProposal) -> Pixels:
    """Draw each proposed box with its name, and the cells of each comb."""
    canvas = proposal.pixels.copy()
    for field in proposal.fields:
        left, top, right, bottom = get_box_edges(field.box, 1)
        for x in np.linspace(left, right, (field.cells or 1) + 1).astype(int).tolist():
            cv2.line(canvas, (x, int(top)), (x, int(bottom)), NUMBER_COLOR)
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        _draw_field(canvas, corners, field.name, OTHER_COLOR if field.type == "checkbox" else NUMBER_COLOR)
    return canvas


def _get_font_scale(canvas: Pixels) -> float:
    return max(FONT_SCALE_PER_PX * int(max(canvas.shape)), MIN_FONT_SCALE)


def _draw_field(canvas: Pixels, corners: Floats, label: str, color: Color) -> None:
    outline, font_scale = np.rint(corners).astype(np.int32), _get_font_scale(canvas)
    cv2.polylines(canvas, [outline], True, color, 2, cv2.LINE_AA)
    if label:
        left, top = outline[0].tolist()
        top = max(top - round(LABEL_HEIGHT_PER_FONT_SCALE_PX * font_scale / 2), 0)
        draw_label(canvas, label[:MAX_LABEL_LENGTH], left, top, font_scale, color)
