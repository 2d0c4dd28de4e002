"""The patch of a field: its box and a margin, deskewed and resampled to a standard size."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels, as_pixels
from nearkin.forms.foreground import compute_foreground
from nearkin.forms.layout import FieldBox, TemplateField
from nearkin.forms.warp import PointMap, sample_image

LINE_HEIGHT_PX = 48  # the height of a field, or 1.3 widths of a comb cell if that is less
CHECKBOX_SIDE_PX = 32
MIN_SCALE = 1.0  # patch pixels per working pixel, so that small writing in a large box stays legible
MAX_WIDTH_PX = 2400
MARGIN_X_PX, MARGIN_Y_PX = 56, 26  # how far writing is followed beyond its box
BACKGROUND_KERNEL_PX = 19  # wider than a felt pen's stroke
SKEW_SLOPES = np.linspace(-0.2, 0.2, 51)  # up to 11 degrees
# The relative loss of projection sharpness that a unit of slope costs: for rows, and for columns off their normal.
ROW_SKEW_PRIOR, COLUMN_SKEW_PRIOR = 0.5, 2.0


@dataclass(frozen=True, slots=True)
class PatchGeometry:
    """A patch of `width` x `height` pixels, in which the field's box is inset by `margin_x` and `margin_y`.

    `matrix` (2, 3) maps the patch to the working reference.
    """

    matrix: Floats
    width: int
    height: int
    margin_x: int
    margin_y: int
    background_kernel: int

    @classmethod
    def from_field(cls, field: TemplateField, foreground: Pixels, working_scale: float) -> Self:
        """Place the patch on the working `foreground`, which is `working_scale` times the size of the reference."""
        left, top, right, bottom = get_box_edges(field.box, working_scale)
        width, height = right - left, bottom - top
        if field.type == "checkbox":
            scale, kernel = CHECKBOX_SIDE_PX / min(width, height), 3 * CHECKBOX_SIDE_PX // 2 + 1
            margins = MARGIN_Y_PX, MARGIN_Y_PX
        else:
            line_height = min(height, 1.3 * width / field.cells) if field.cells else height
            scale, kernel = max(LINE_HEIGHT_PX / line_height, MIN_SCALE), BACKGROUND_KERNEL_PX
            margins = MARGIN_X_PX if not field.cells else MARGIN_Y_PX, MARGIN_Y_PX
        scale = min(scale, MAX_WIDTH_PX / max(width, height))
        size = np.maximum(np.rint([width * scale, height * scale]), 1) + 2 * np.array(margins)
        axes = _estimate_axes(foreground, left, top, right, bottom) / scale
        origin = np.array([left + right, top + bottom]) / 2 - axes @ size / 2
        return cls(np.column_stack([axes, origin]), int(size[0]), int(size[1]), *margins, kernel)

    @property
    def box_width(self) -> int:
        return self.width - 2 * self.margin_x

    @property
    def box_height(self) -> int:
        return self.height - 2 * self.margin_y

    @property
    def box_corners(self) -> Floats:
        """The corners (4, 2) of the box in the patch, clockwise from the top left."""
        unit_square = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
        return np.asarray(unit_square * (self.box_width, self.box_height) + (self.margin_x, self.margin_y))

    def get_box_slices(self, padding: int = 0) -> tuple[slice, slice]:
        """Return the rows and columns of the box, grown by `padding` pixels, or shrunk if it is negative."""
        top, left = max(self.margin_y - padding, 0), max(self.margin_x - padding, 0)
        return np.s_[top : self.height - top, left : self.width - left]

    def get_cell_edges(self, cell_count: int) -> Floats:
        return np.linspace(self.margin_x, self.width - self.margin_x, cell_count + 1)

    def map_points(self, points: Floats) -> Floats:
        """Map `points` (..., 2) from the patch to the working reference."""
        return points @ self.matrix[:, :2].T + self.matrix[:, 2]

    def sample_patch(self, gray: Pixels, to_image: PointMap, padding: int = 0) -> tuple[Pixels, Pixels]:
        """Return the gray and the foreground patch, with `padding` extra pixels on each side.

        `to_image` maps the working reference to `gray`.
        """
        corners = to_image(self.map_points(self.box_corners))
        factor = int(
            np.clip(np.hypot(*(corners[1] - corners[0])) / self.box_width + 0.4, 1, 4)
        )  # supersampling
        width, height = self.width + 2 * padding, self.height + 2 * padding
        patch = sample_image(
            gray,
            lambda points: to_image(self.map_points(points / factor - padding)),
            width * factor,
            height * factor,
            None,
        )
        if factor > 1:
            patch = as_pixels(cv2.resize(patch, (width, height), interpolation=cv2.INTER_AREA))
        return patch, compute_foreground(patch, self.background_kernel)


def get_box_edges(box: FieldBox, scale: float) -> tuple[float, float, float, float]:
    """Return the left, top, right and bottom of `box`, multiplied by `scale`."""
    return box.x * scale, box.y * scale, (box.x + box.width) * scale, (box.y + box.height) * scale


def _estimate_axes(foreground: Pixels, left: float, top: float, right: float, bottom: float) -> Floats:
    """Return the directions (2, 2) of the printed rows and columns around a box, as column vectors."""
    margin = max(1.5 * min(bottom - top, right - left), 40)
    x, y = max(round(left - 2 * margin), 0), max(round(top - margin), 0)
    window = foreground[y : round(bottom + margin), x : round(right + 2 * margin)]
    rows, columns = np.nonzero(window > 50)
    weights = window[rows, columns].astype(np.float64)
    row_slope = _find_sharpest_slope(columns, rows, weights, 0, ROW_SKEW_PRIOR)
    return np.array(
        [[1, _find_sharpest_slope(rows, columns, weights, -row_slope, COLUMN_SKEW_PRIOR)], [row_slope, 1]]
    )


def _find_sharpest_slope(
    along: np.ndarray, across: np.ndarray, weights: Floats, expected: float, prior: float
) -> float:
    """Return the shear that maximizes the gradient energy of the projection profile."""
    if not len(weights):
        return expected
    energies = []
    for slope in SKEW_SLOPES:
        positions = 4 * (
            across - slope * along + abs(slope) * along.max()
        )  # quarter pixels avoid a bias to slope 0
        profile = np.convolve(np.bincount(positions.astype(int), weights), np.hanning(14))
        energies.append(np.sum(np.diff(profile) ** 2))
    return float(SKEW_SLOPES[np.argmax(energies * (1 - prior * abs(SKEW_SLOPES - expected)))])
