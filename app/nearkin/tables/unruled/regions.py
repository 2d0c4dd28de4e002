"""Runs of text lines whose gaps line up, which may be tables."""

from dataclasses import dataclass

import numpy as np

from nearkin.core.arrays import Ints
from nearkin.tables.alignment.rows import TextLines
from nearkin.tables.arrays import Mask, find_runs


@dataclass(frozen=True, slots=True)
class RegionConfig:
    # Rows are at most this many glyph heights apart, or this multiple of their median spacing.
    max_row_spacing: float = 6
    max_spacing_ratio: float = 2.5
    # After a gap of this multiple of the median spacing, or a caption, a line must repeat the columns.
    max_regular_spacing_ratio: float = 1.6
    # That is, this fraction of its phrases lie below exactly one phrase each.
    min_repeated_fraction: float = 0.8
    # This fraction of a row's gaps are also white in a row above it.
    min_shared_gap_fraction: float = 0.6
    # The number of preceding rows with which a line is compared, since any one may be sparse.
    compared_row_count: int = 3


CONFIG = RegionConfig()


def split_phrases(occupancy: Mask, min_gap: float) -> Ints:
    """Return the start and stop (n, 2) of each part of a line (width,) between gaps of at least `min_gap`."""
    words = find_runs(occupancy)
    is_wide = words[1:, 0] - words[:-1, 1] >= min_gap
    return (
        np.column_stack([words[np.append(True, is_wide), 0], words[np.append(is_wide, True), 1]])
        if len(words)
        else words
    )


def find_line_runs(lines: TextLines, phrases: list[Ints]) -> list[range]:
    """Return the runs of lines that start and end with a line of several `phrases` and that share their gaps."""
    runs: list[list[int]] = []
    for index, line_phrases in enumerate(phrases):
        if len(line_phrases) > 1:
            if not runs or not _continues_run(lines, phrases, runs[-1], index):
                runs.append([])
            runs[-1].append(index)
    return [range(run[0], run[-1] + 1) for run in runs if len(run) > 1]


def count_bridged_gaps(phrases: Ints, other: Ints) -> int:
    """Count the gaps between `phrases` that one phrase of `other` covers completely."""
    return int(((other[:, :1] <= phrases[:-1, 1]) & (other[:, 1:] >= phrases[1:, 0])).any(0).sum())


def _continues_run(lines: TextLines, phrases: list[Ints], run: list[int], index: int) -> bool:
    last, current = run[-1], phrases[index]
    spacing = np.diff(lines.centers[last : index + 1]).max()
    typical_spacing = np.quantile(np.diff(lines.centers[run[0] : last + 1]), 0.75) if len(run) > 2 else np.inf
    max_spacing = CONFIG.max_row_spacing * max(lines.heights[last], lines.heights[index])
    if spacing > max(max_spacing, CONFIG.max_spacing_ratio * np.nan_to_num(typical_spacing, posinf=0)):
        return False
    caption_count = sum(
        count_bridged_gaps(current, phrases[between]) > (len(current) - 1) / 2
        for between in range(last + 1, index)
    )
    if caption_count > 1:
        return False
    is_interrupted = caption_count or spacing > CONFIG.max_regular_spacing_ratio * typical_spacing
    for previous in (phrases[row] for row in run[-CONFIG.compared_row_count :]):
        overlaps = (previous[:, :1] < current[:, 1]) & (previous[:, 1:] > current[:, 0])
        if is_interrupted:
            is_matched = (overlaps & (overlaps.sum(0) == 1) & (overlaps.sum(1, keepdims=True) == 1)).any(0)
            if is_matched.sum() >= max(CONFIG.min_repeated_fraction * len(current), 2):
                return True
        elif previous[0, 0] < current[-1, 1] and current[0, 0] < previous[-1, 1]:
            shared_fraction = 1 - count_bridged_gaps(previous, current) / (len(previous) - 1)
            if shared_fraction >= CONFIG.min_shared_gap_fraction:
                return True
    return False
