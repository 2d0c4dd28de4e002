"""A table resampled to a standard row height, with its foreground."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nearkin.core.arrays import Ints, Pixels
from nearkin.ocr.preprocessing.background import divide_by_background
from nearkin.tables.arrays import transpose_image
from nearkin.tables.cells.line_removal import remove_horizontal_lines, remove_page_lines
from nearkin.tables.grid import Grid, Span
from nearkin.tables.page.analysis import PageAnalysis
from nearkin.tables.page.foreground import estimate_background
from nearkin.tables.table import DetectedTable


@dataclass(frozen=True, slots=True)
class RectificationConfig:
    # The lengths of line removal and cropping are for rows of this height, or columns if those are narrower.
    row_height_px: int = 48
    # Small writing in large cells is enlarged to this height, if the page has the resolution.
    min_glyph_height_px: int = 22
    # Bounds the memory of a table.
    max_pixel_count: int = 24_000_000
    # A thicker dark region is shading: about half a row.
    max_stroke_px: int = 25


CONFIG = RectificationConfig()


@dataclass(frozen=True, slots=True)
class RectifiedTable:
    """A dewarped table whose separators are at the pixels `ys` and `xs`.

    Attributes:
        foreground: The darkness of each pixel, without ruling lines.
        foreground_with_row_lines: The same, before the horizontal lines are removed.
    """

    grid: Grid
    gray: Pixels
    foreground: Pixels
    foreground_with_row_lines: Pixels
    ys: Ints
    xs: Ints

    @classmethod
    def from_table(cls, table: DetectedTable, page: PageAnalysis) -> Self:
        grid, pitch = table.grid, table.pitch
        origin = np.array([grid.xs[0], grid.ys[0]]) - pitch / 2
        size = np.array([grid.xs[-1], grid.ys[-1]]) + pitch / 2 - origin
        scale = max(
            CONFIG.row_height_px / pitch,
            min(CONFIG.min_glyph_height_px / table.glyph_height, table.dewarp_map.magnification),
        )
        scale = min(scale, (CONFIG.max_pixel_count / size.prod()) ** 0.5)
        dewarp_map = table.dewarp_map.crop_frame(origin, size)
        gray = dewarp_map.dewarp_image(page.gray, scale)
        xs, ys = (
            np.rint((lines - start) * scale).astype(int)
            for lines, start in zip((grid.xs, grid.ys), origin, strict=True)
        )
        darkness = divide_by_background(gray, estimate_background(gray, CONFIG.max_stroke_px))
        with_row_lines = transpose_image(remove_horizontal_lines(transpose_image(darkness), xs))
        foreground = remove_horizontal_lines(with_row_lines, ys)
        return cls(grid, gray, remove_page_lines(foreground, page, dewarp_map, scale), with_row_lines, ys, xs)

    def get_slices(self, span: Span, margin: int = 0) -> tuple[slice, slice]:
        """Return the pixel rows and columns of `span`, extended by `margin` on each side."""
        rows = slice(max(self.ys[span.row] - margin, 0), self.ys[span.row + span.rows] + margin)
        return rows, slice(
            max(self.xs[span.column] - margin, 0), self.xs[span.column + span.columns] + margin
        )
