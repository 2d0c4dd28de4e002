"""Selection of the ruling lines that form the grid of a dewarped table.

Pairs are indexed by axis: 0 for the horizontal lines, 1 for the vertical lines.
"""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Ints, Pixels
from nearkin.tables.arrays import find_runs
from nearkin.tables.grid import Grid
from nearkin.tables.ruled import ridge_map
from nearkin.tables.ruled.ridge_map import RidgeMap

MAX_SPLIT_DEPTH = 3

type Interval = tuple[int, int]


@dataclass(frozen=True, slots=True)
class GridEstimationConfig:
    # A line needs this fraction of the solid length of the best line. Merged cells interrupt the others.
    min_line_support: float = 0.35
    # The ruled fraction at which a segment shows a trace of a line, and at which it divides two cells.
    min_trace_fraction: float = 0.3
    min_dividing_fraction: float = 0.4
    # A row with broken lines is in the table if this fraction of them are ruled to this fraction.
    min_crossed_fraction: float = 0.6
    # In a table, this fraction of the traces are solid. In writing and in textures, fewer are.
    min_solid_fraction: float = 0.5
    # The fraction of the lines that must pass the last crossing line to bound one more row or column.
    min_overhang_fraction: float = 0.45


CONFIG = GridEstimationConfig()


def find_grids(dewarped: Pixels) -> list[Grid]:
    """Return the grids in a dewarped image. Adjacent tables that share no lines are separated."""
    limits = [(0, dewarped.shape[0]), (0, dewarped.shape[1])]
    return _find_grids_within(RidgeMap.compute_pair(dewarped), limits, MAX_SPLIT_DEPTH)


def _find_grids_within(ridges: tuple[RidgeMap, RidgeMap], limits: list[Interval], depth: int) -> list[Grid]:
    lines = _select_lines(ridges, limits)
    if min(map(len, lines)) < 2:
        return []
    separators = [
        _add_missing_borders(lines[axis], ridges[1 - axis].strengths[lines[1 - axis]], limits[axis])
        for axis in (0, 1)
    ]
    if sum(map(len, separators)) < 5:
        return []
    fractions, strengths = zip(
        *(ridges[axis].score_segments(separators[axis], separators[1 - axis]) for axis in (0, 1)), strict=True
    )
    for axis in (0, 1) if depth else ():
        # A row that almost no line crosses lies between two tables, or outside a table.
        is_crossed = (strengths[1 - axis] > 0).sum(0) >= 2
        is_crossed |= (fractions[1 - axis] > CONFIG.min_crossed_fraction).mean(
            0
        ) > CONFIG.min_crossed_fraction
        if not is_crossed.all():
            margin, grids = ridge_map.CONFIG.max_deviation_px, []
            for start, stop in separators[axis][find_runs(is_crossed)].tolist():
                part_limits = limits.copy()
                part_limits[axis] = max(start - margin, 0), stop + margin
                grids += _find_grids_within(ridges, part_limits, depth - 1)
            return grids
    for axis in (0, 1):
        is_drawn = np.isin(separators[axis], lines[axis])
        trace_count = (fractions[axis][is_drawn] > CONFIG.min_trace_fraction).sum()
        if (strengths[axis][is_drawn] > 0).sum() < CONFIG.min_solid_fraction * max(trace_count, 1):
            return []
    edges = [(strengths[axis] > 0) | (fractions[axis] > CONFIG.min_dividing_fraction) for axis in (0, 1)]
    return [Grid(separators[0] + 0.5, separators[1] + 0.5, edges[0], edges[1])]


def _select_lines(ridges: tuple[RidgeMap, RidgeMap], limits: list[Interval]) -> list[Ints]:
    """Filter the candidates of each axis in turn, by their segments between the lines of the other axis."""
    lines = [ridges[axis].find_line_candidates(*limits[1 - axis]) for axis in (0, 1)]
    lines = [
        positions[(positions >= start) & (positions < stop)]
        for positions, (start, stop) in zip(lines, limits, strict=True)
    ]
    # The first pass is lenient, because false candidates on the other axis still fragment the segments.
    for strictness, axis in product((0.5, 1, 1), (0, 1)):
        if len(lines[1 - axis]) > 1:
            lines[axis] = ridges[axis].filter_lines(
                lines[axis], lines[1 - axis], strictness * CONFIG.min_line_support
            )
    return lines


def _add_missing_borders(lines: Ints, crossing_strengths: Floats, limits: Interval) -> Ints:
    """Add a border where the crossing lines (n, length) continue beyond the first or the last of `lines`."""
    spacing = ridge_map.CONFIG.min_spacing_px
    continues = (
        cv2.blur((crossing_strengths > 0).mean(0)[None], (2 * spacing + 1, 1))[0]
        > CONFIG.min_overhang_fraction
    )
    before, after = (
        int(np.argmin(np.append(part, False))) + spacing
        for part in (
            continues[limits[0] : max(lines[0] - spacing, 0)][::-1],
            continues[lines[-1] + spacing : limits[1]],
        )
    )
    borders = [
        border
        for border, overhang in ((lines[0] - before, before), (lines[-1] + after, after))
        if overhang > 2 * spacing
    ]
    return np.unique(np.clip([*lines, *borders], 0, len(continues) - 1))
