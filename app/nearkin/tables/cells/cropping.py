"""Assignment of strokes to cells, including the strokes that cross a ruling line."""

from dataclasses import dataclass

import cv2
import numpy as np

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.runtime.scheduler import iter_with_checkpoints
from nearkin.tables.arrays import Mask, dilate_image
from nearkin.tables.cells import line_removal
from nearkin.tables.cells.rectification import RectifiedTable
from nearkin.tables.grid import Span


@dataclass(frozen=True, slots=True)
class CroppingConfig:
    """Lengths are in pixels of the rectified table, and levels are out of 255."""

    # A written cell's peak exceeds the paper by this level, and by this multiple of the paper's noise.
    min_contrast: float = 9
    noise_factor: float = 3.0
    # The peak is the level that this many pixels reach. A speck has fewer.
    peak_area_px: int = 20
    # Ink has this fraction of its cell's peak, and this fraction of the level at which a cell is written.
    ink_fraction: float = 0.3
    noise_fraction: float = 0.6
    # A cell with less of the typical peak may show only bleed-through.
    max_faint_fraction: float = 0.22
    # Strokes are followed this far beyond their cell.
    max_overflow_px: int = 32
    # A component with this fraction of its area in one cell belongs to it whole.
    min_owned_fraction: float = 0.7
    # What lies within this distance of a cell's sides is a remnant of its lines. For a smaller component than
    # `max_speck_area_px`, the distance from the left and right is `speck_inset_px`.
    inset_px: int = 5
    speck_inset_px: int = 9
    max_speck_area_px: int = 45
    # The paper above and below the writing in a crop, as a fraction of its height. Twice as much is kept beside it,
    # where a faint sign or point may lie.
    margin_fraction: float = 0.4
    min_margin_px: int = 7


CONFIG = CroppingConfig()


@dataclass(frozen=True, slots=True)
class CellCrop:
    """A cell's writing, dark on white, or None if it is blank."""

    span: Span
    image: Pixels | None
    is_faint: bool


def crop_cells(table: RectifiedTable) -> list[CellCrop]:
    """Return the crop of every cell, in reading order."""
    smoothed = as_pixels(cv2.GaussianBlur(table.foreground, (5, 5), 1))
    sample = smoothed[table.ys[0] : table.ys[-1] + 1 : 5, table.xs[0] : table.xs[-1] + 1 : 5]
    # Writing covers less than a third of a table, so both quantiles lie on the paper.
    paper, upper = np.quantile(sample, (0.3, 0.65)).tolist()
    floor = paper + max(CONFIG.noise_factor * (upper - paper), CONFIG.min_contrast)
    shape = table.grid.shape
    peaks = np.reshape(
        [_measure_peak(table, smoothed, Span(*index), floor) for index in np.ndindex(shape)], shape
    )
    typical = float(np.quantile(peaks[peaks > floor], 0.75)) if (peaks > floor).any() else floor
    is_written = peaks > max(floor, CONFIG.max_faint_fraction * typical)
    separate_below, separate_right = _find_separate_cells(
        table, smoothed, is_written, CONFIG.ink_fraction * typical
    )
    crops = []
    for span in iter_with_checkpoints(table.grid.compute_spans(separate_below, separate_right)):
        peak = (
            peaks[span.row, span.column]
            if span[2:] == (1, 1)
            else _measure_peak(table, smoothed, span, floor)
        )
        threshold = paper + max(CONFIG.ink_fraction * (peak - paper), CONFIG.noise_fraction * (floor - paper))
        is_faint = bool(peak - paper < CONFIG.max_faint_fraction * (typical - paper))
        image = (
            _extract_cell_foreground(table, smoothed, span, int(threshold), not is_faint)
            if peak > floor
            else None
        )
        crops.append(CellCrop(span, image, is_faint))
    return crops


def _measure_peak(table: RectifiedTable, smoothed: Pixels, span: Span, floor: float) -> float:
    """Return the peak level inside the cell, or 0 if it is not above `floor`."""
    inside = smoothed[table.get_slices(span, -CONFIG.inset_px)]
    levels = inside[inside > int(floor)]
    if len(levels) < CONFIG.peak_area_px:
        return 0.0
    levels.partition(-CONFIG.peak_area_px)
    return float(levels[-CONFIG.peak_area_px])


def _find_separate_cells(
    table: RectifiedTable, smoothed: Pixels, is_written: Mask, threshold: float
) -> tuple[Mask, Mask]:
    """Find the written neighbors with clear paper between them, which are two cells even if their line has faded."""
    masks, reach = [], line_removal.CONFIG.band_px
    for image, written, lines, crossing_lines in (
        (smoothed, is_written, table.ys, table.xs),
        (smoothed.T, is_written.T, table.xs, table.ys),
    ):
        bands = np.reshape(
            [image[max(line - reach, 0) : line + reach].max(0) for line in lines[1:-1]], (-1, image.shape[1])
        )
        is_crossed = np.maximum.reduceat(bands, crossing_lines, axis=1)[:, :-1] > threshold
        masks.append(written[:-1] & written[1:] & ~is_crossed)
    return masks[0], masks[1].T


def _extract_cell_foreground(
    table: RectifiedTable, smoothed: Pixels, span: Span, threshold: int, restores_lines: bool
) -> Pixels | None:
    # Only the part of the cell that has ink is searched, which saves most of the time in wide cells.
    rows, columns = table.get_slices(span)
    x, y, width, height = cv2.boundingRect((smoothed[rows, columns] > threshold).view(np.uint8))
    reach = CONFIG.max_overflow_px
    top, left = max(rows.start + y - reach, 0), max(columns.start + x - reach, 0)
    window = np.s_[top : rows.start + y + height + reach, left : columns.start + x + width + reach]

    def get_interior(dy: int, dx: int) -> tuple[slice, slice]:
        """Return the cell's slices in the window, inset by `dy` and `dx`."""
        bounds = (
            rows.start - top + dy,
            rows.stop - top - dy,
            columns.start - left + dx,
            columns.stop - left - dx,
        )
        start_y, stop_y, start_x, stop_x = (max(bound, 0) for bound in bounds)
        return slice(start_y, stop_y), slice(start_x, stop_x)

    is_ink = smoothed[window] > threshold
    count, label_image = cv2.connectedComponents(is_ink.view(np.uint8))
    labels = np.asarray(label_image, np.int32)
    insets = (0, 0), (CONFIG.inset_px, CONFIG.inset_px), (CONFIG.inset_px, CONFIG.speck_inset_px)
    areas, in_cell, inside, far_inside = (
        np.bincount(labels[part][is_ink[part]], minlength=count)
        for part in (np.s_[:, :], *(get_interior(*inset) for inset in insets))
    )
    reaches_interior = np.where(areas < CONFIG.max_speck_area_px, far_inside, inside) > 0
    is_owned = (in_cell >= CONFIG.min_owned_fraction * areas) & reaches_interior
    is_foreign = (in_cell < (1 - CONFIG.min_owned_fraction) * areas) | ~reaches_interior
    if is_foreign[1:].all():
        return None
    owned, foreign = np.zeros((2, *is_ink.shape), np.uint8)
    ink_labels = labels[is_ink]
    owned[is_ink], foreign[is_ink] = is_owned[ink_labels], is_foreign[ink_labels]
    # Everything faint inside the cell stays, such as a light decimal point.
    kept = np.zeros_like(owned)
    kept[get_interior(3, 3)] = 1
    kept = kept & ~dilate_image(foreign, 5, 5) | dilate_image(owned, 5, 5)
    paper_levels = table.foreground[rows, columns][::3, ::3].flatten()
    paper_levels.partition(len(paper_levels) // 2)
    writing = np.where(kept, table.foreground[window], paper_levels[len(paper_levels) // 2])
    # A stroke along a ruling line was removed with it. The recognizer reads better with both than with neither.
    for line in (rows.start - top, rows.stop - top):
        if restores_lines and owned[max(line - 3, 0) : max(line + 3, 0)].any():
            band = np.s_[max(line - line_removal.CONFIG.band_px, 0) : line + line_removal.CONFIG.band_px]
            removed = cv2.subtract(
                table.foreground_with_row_lines[window][band], table.foreground[window][band]
            )
            writing[band] = cv2.add(writing[band], removed)
    # The crop is trimmed to the writing, which the recognizer would otherwise see at too small a scale.
    x, y, width, height = cv2.boundingRect(kept & is_ink.view(np.uint8) & ~foreign)
    margin = max(int(CONFIG.margin_fraction * height), CONFIG.min_margin_px)
    return as_pixels(
        ~writing[max(y - margin, 0) : y + height + margin, max(x - 2 * margin, 0) : x + width + 2 * margin]
    )
