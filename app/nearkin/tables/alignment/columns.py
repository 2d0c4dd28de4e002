"""Column separators: vertical channels of white space."""

from dataclasses import dataclass

import numpy as np

from nearkin.core.arrays import Floats
from nearkin.tables.alignment.profiles import find_valleys
from nearkin.tables.arrays import Mask


@dataclass(frozen=True, slots=True)
class ColumnConfig:
    # Spanning headers may cross a channel, in at most this fraction of the rows of either adjacent column.
    max_crossing_fraction: float = 0.25
    # Word spaces line up by chance in few rows, so a channel's gap grows by this factor over its row count.
    chance_factor: float = 2.5
    # Each row that crosses the channel adds this to that factor.
    crossing_factor: float = 3
    # Writing that shares no row is one column, such as a header beside right-aligned numbers, if it is closer than
    # this many glyph heights.
    max_stagger: float = 4


CONFIG = ColumnConfig()


@dataclass(frozen=True, slots=True)
class Channel:
    """White space at `x`, with writing on both sides in `row_count` rows."""

    x: float
    row_count: int


def find_channels(occupancy: Mask, glyph_height: float, min_gap: float) -> list[Channel]:
    """Return the channels in `occupancy` (rows, width) whose gap is at least `min_gap` glyph heights."""
    xs = [0, *find_valleys(occupancy.sum(0), CONFIG.max_crossing_fraction), occupancy.shape[1]]
    positions = np.arange(occupancy.shape[1], dtype=np.int32)
    previous = np.maximum.accumulate(np.where(occupancy, positions, -1), 1)
    following = np.minimum.accumulate(np.where(occupancy, positions, xs[-1])[:, ::-1], 1)[:, ::-1]

    def measure_channel(left: int, x: int, right: int) -> tuple[float, Channel]:
        """Return the channel's gap as a multiple of the required gap, and the channel."""
        ends, starts = previous[:, x], following[:, x]
        gaps = (starts - ends)[(ends >= left) & (starts < right)]
        if not len(gaps):
            return (starts.min() - ends.max()) / (CONFIG.max_stagger * glyph_height), Channel(x, 0)
        row_count = int(np.count_nonzero(gaps))
        doubt = (CONFIG.chance_factor + CONFIG.crossing_factor * (len(gaps) - row_count)) / max(row_count, 1)
        return float(np.median(gaps)) / (min_gap * glyph_height * (1 + doubt)), Channel(x, row_count)

    measured = [measure_channel(*xs[index : index + 3]) for index in range(len(xs) - 2)]
    while measured and measured[weakest := int(np.argmin([score for score, _ in measured]))][0] < 1:
        del xs[weakest + 1], measured[weakest]
        for index in range(max(weakest - 1, 0), min(weakest + 1, len(measured))):
            measured[index] = measure_channel(*xs[index : index + 3])
    return [channel for _, channel in measured]


def compute_cell_widths(occupancy: Mask, xs: Floats) -> Floats:
    """Return the width (rows, columns) of the writing in each cell between the separators `xs`."""
    sums = np.pad(occupancy.cumsum(1, dtype=np.int32), ((0, 0), (1, 0)))
    return np.diff(sums[:, np.rint(xs).astype(int).clip(0, occupancy.shape[1])]).astype(float)
