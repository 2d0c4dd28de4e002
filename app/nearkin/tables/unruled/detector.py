"""The detector of tables whose rows and columns show in the alignment of their writing."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nearkin.core.arrays import Floats, Ints, Pixels
from nearkin.runtime.scheduler import iter_with_checkpoints
from nearkin.tables.alignment.boxes import (
    estimate_glyph_height,
    get_centers,
    is_letter,
)
from nearkin.tables.alignment.columns import compute_cell_widths
from nearkin.tables.alignment.rows import TextLines
from nearkin.tables.arrays import Mask
from nearkin.tables.page.analysis import PageAnalysis
from nearkin.tables.table import DetectedTable
from nearkin.tables.unruled.flattening import fit_text_dewarp_map
from nearkin.tables.unruled.grid_estimation import build_grid, find_column_separators
from nearkin.tables.unruled.paragraphs import find_paragraph_glyphs
from nearkin.tables.unruled.regions import find_line_runs, split_phrases
from nearkin.tables.unruled.validation import MIN_ENTRY_COUNT, find_regular_entries, is_table


@dataclass(frozen=True, slots=True)
class UnruledConfig:
    """Lengths are in glyph heights."""

    # Each pass takes the gap that divides a line into entries, and the rows that a table then needs. Narrow gaps
    # also occur between the words of typewritten or handwritten prose, where they line up in a few rows.
    passes: tuple[tuple[float, int], ...] = ((1.6, 2), (0.75, 6))
    # An outer column without a header needs entries in this fraction of the rows, or it is a note in the margin.
    min_outer_fill_fraction: float = 0.25
    # A header may pass its outer column by this much.
    max_header_overhang: float = 4
    # An adjacent line joins the table within this multiple of the row spacing.
    max_spacing_ratio: float = 1.4
    # A full row, such as a header or a total, may be further away. It fills at least the first fraction of the
    # columns, and its words cross at most the second fraction of the separators.
    max_full_row_spacing_ratio: float = 3
    min_full_row_fraction: float = 0.7
    max_full_row_crossing_fraction: float = 0.2


CONFIG = UnruledConfig()


def detect_unruled_tables(page: PageAnalysis) -> list[DetectedTable]:
    """Detect the tables among the glyphs of `page`. Their maps lead to its working image."""
    boxes, height = page.segmentation.glyph_boxes, page.glyph_height
    if is_letter(boxes, height).sum() < MIN_ENTRY_COUNT:
        return []
    height = min(height, estimate_glyph_height(boxes))
    dewarp_map = fit_text_dewarp_map(boxes[is_letter(boxes, height)], height)
    if not dewarp_map.is_valid:
        return []
    boxes = dewarp_map.map_boxes_to_frame(boxes)
    boxes = boxes[~find_paragraph_glyphs(boxes, height) & (boxes[:, :2] >= 0).all(1)]
    masks = page.segmentation.horizontal_mask, page.segmentation.vertical_mask
    horizontal_mask, vertical_mask = (dewarp_map.dewarp_image(mask) for mask in masks)
    tables = []
    for min_gap, min_row_count in CONFIG.passes:
        if not is_letter(boxes, height).any():
            break
        lines = TextLines.from_boxes(boxes, height)
        occupancy = lines.compute_word_occupancy(vertical_mask.shape[1], 0)
        phrases = [
            split_phrases(row, min_gap * max(row_height, height))
            for row, row_height in zip(occupancy, lines.heights, strict=True)
        ]
        is_free = np.ones(len(phrases), bool)
        # Longer runs come first, so that a body claims its header.
        for run in iter_with_checkpoints(sorted(find_line_runs(lines, phrases), key=len, reverse=True)):
            if len(run) < min_row_count or not is_free[run.start : run.stop].all():
                continue
            if found := _fit_table(lines, phrases, run, is_free, vertical_mask):
                table_lines, xs, table_height = found
                grid = build_grid(table_lines, xs, horizontal_mask, table_height)
                tables.append(DetectedTable(dewarp_map, grid, table_height, line_count=0))
        boxes = lines.boxes[is_free[lines.indices]]
    return tables


def _fit_table(
    lines: TextLines, phrases: list[Ints], run: range, is_free: Mask, vertical_mask: Pixels
) -> tuple[TextLines, Floats, float] | None:
    """Return the lines, column separators and glyph height of the table around `run`, and mark its lines as taken."""
    body = lines.select_glyphs(np.isin(lines.indices, run))
    height = estimate_glyph_height(body.boxes)
    xs = find_column_separators(body, vertical_mask, height)
    header = body.select_glyphs(body.indices == 0).compute_word_occupancy(int(xs[-1]) + 1, height)
    is_column = find_regular_entries(body, xs).mean(0) >= CONFIG.min_outer_fill_fraction
    is_column |= compute_cell_widths(header, xs)[0] > height
    xs = xs[is_column.argmax() : len(xs) - is_column[::-1].argmax()]
    if len(xs) < 3 or not is_table(body, [phrases[index] for index in run], xs, height):
        return None
    indices = [*run, *_extend_run(lines, phrases, run, is_free, xs, height)]
    is_free[indices] = False
    glyph_xs = get_centers(lines.boxes)[:, 0]
    overhang = CONFIG.max_header_overhang * height
    table_lines = lines.select_glyphs(
        np.isin(lines.indices, indices) & (glyph_xs > xs[0] - overhang) & (glyph_xs < xs[-1] + overhang)
    )
    outer_xs = (
        min(xs[0], table_lines.boxes[:, 0].min() - height / 2),
        max(xs[-1], table_lines.boxes[:, 2].max() + height / 2),
    )
    return table_lines, np.array([outer_xs[0], *xs[1:-1], outer_xs[1]]), height


def _extend_run(
    lines: TextLines, phrases: list[Ints], run: range, is_free: Mask, xs: Floats, height: float
) -> Iterator[int]:
    """Yield the adjacent lines that fit the columns `xs`: headers, which may span columns, sparse rows and totals."""
    row_spacing = np.quantile(np.diff(lines.centers[run.start : run.stop]), 0.75)
    is_filled = lines.find_filled_cells(xs)
    is_crossed = lines.compute_word_occupancy(int(xs[-1]) + 1, height)[:, xs[1:-1].astype(int)]
    is_full_row = (is_filled.mean(1) > CONFIG.min_full_row_fraction) & (len(xs) > 3)
    is_full_row &= is_crossed.mean(1) < CONFIG.max_full_row_crossing_fraction
    for index, step in ((run.start - 1, -1), (run.stop, 1)):
        while 0 <= index < len(phrases) and is_free[index]:
            entries = phrases[index][(phrases[index][:, 1] > xs[0]) & (phrases[index][:, 0] < xs[-1])]
            crossing_counts = ((entries[:, :1] < xs[1:-1]) & (entries[:, 1:] > xs[1:-1])).sum(1)
            is_spanning = crossing_counts.any() and (len(entries) == 1 or crossing_counts.max() > len(xs) / 2)
            max_ratio = CONFIG.max_full_row_spacing_ratio if is_full_row[index] else CONFIG.max_spacing_ratio
            if abs(lines.centers[index] - lines.centers[index - step]) > max_ratio * row_spacing:
                break
            if not len(entries) or (is_spanning and not is_full_row[index]):
                break
            yield index
            index += step
