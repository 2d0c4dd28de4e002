"""Removal of perspective and curl from a page that may have no ruling lines."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from nearkin.core.arrays import Floats
from nearkin.tables.alignment.boxes import get_centers, group_boxes
from nearkin.tables.dewarping import DewarpMap

MAX_SAMPLE_COUNT = 400  # words, which bounds the time of the search


@dataclass(frozen=True, slots=True)
class FlatteningConfig:
    """Lengths are in glyph heights."""

    # The steepest text line or column after deskewing.
    max_slope: float = 0.12
    # The bin width of the projection profiles, which is the tolerance of alignment.
    bin_width: float = 0.5
    # The fraction of its sharpness that a correction must gain for each glyph height that it moves the writing.
    # It keeps a few uneven words from being aligned by chance.
    displacement_penalty: float = 0.01
    # Room around the writing for the outer cells.
    margin: float = 4


CONFIG = FlatteningConfig()


def fit_text_dewarp_map(letters: Floats, glyph_height: float) -> DewarpMap:
    """Fit the map under which the text lines and columns of the boxes `letters` have the sharpest profiles."""
    words, phrases = (group_boxes(letters, glyph_height, gap)[0] for gap in (0.3, 1))
    words, phrases = (boxes[:: len(boxes) // MAX_SAMPLE_COUNT + 1] for boxes in (words, phrases))
    low, high = letters[:, :2].min(0), letters[:, 2:].max(0)
    center, half_extent = (low + high) / 2, (high - low) / 2

    def compute_terms(points: Floats) -> tuple[Floats, Floats]:
        """Return the terms of the displacement in x and in y: shear, perspective, then curl."""
        x, y = np.moveaxis((points - center) / half_extent, -1, 0)
        curl_x = x.clip(-1.2, 1.2)
        quadratic, cubic = (
            2 * curl_x**2 - 1,
            4 * curl_x**3 - 3 * curl_x,
        )  # Chebyshev terms are nearly independent
        return np.stack([y, y * x], -1), np.stack([x, x * y, quadratic, cubic, quadratic * y], -1)

    max_shifts = CONFIG.max_slope * half_extent / glyph_height
    anchors = np.stack([phrases[:, 0], get_centers(phrases)[:, 0], phrases[:, 2]]) / glyph_height
    x_coefficients = _maximize_sharpness(anchors, compute_terms(get_centers(phrases))[0], max_shifts[1])
    anchors = get_centers(words)[None, :, 1] / glyph_height
    y_coefficients = _maximize_sharpness(anchors, compute_terms(get_centers(words))[1], max_shifts[0])

    def compute_displacement(points: Floats) -> Floats:
        x_terms, y_terms = compute_terms(points)
        return glyph_height * np.stack([x_terms @ x_coefficients, y_terms @ y_coefficients], -1)

    corners = letters.reshape(-1, 2)
    return DewarpMap.from_displacement(compute_displacement, corners, CONFIG.margin * glyph_height)


def _maximize_sharpness(anchors: Floats, terms: Floats, max_shift: float) -> Floats:
    """Search for the coefficients that concentrate each row of `anchors - terms @ coefficients` in few bins.

    The first two terms are searched on a grid up to `max_shift`, and then all are refined by coordinate descent.
    """

    def select_best(candidates: Floats) -> Floats:
        penalties = 1 - CONFIG.displacement_penalty * np.linalg.norm(candidates, axis=1)
        best: Floats = candidates[
            (_compute_sharpness(anchors - (candidates @ terms.T)[:, None]) * penalties).argmax()
        ]
        return best

    step = max(CONFIG.bin_width, max_shift / 10)
    shifts = np.arange(-(max_shift // step), max_shift // step + 1) * step
    coefficients = select_best(
        np.pad(np.array(list(product(shifts, shifts))), ((0, 0), (0, terms.shape[1] - 2)))
    )
    for radius, direction in product((0.8, 0.6, 0.3), np.eye(terms.shape[1])[::-1]):
        coefficients = select_best(coefficients + np.outer(np.linspace(-radius, radius, 7), direction))
    return coefficients


def _compute_sharpness(positions: Floats) -> Floats:
    """Return the sum of squares (candidates,) of the smoothed histograms of `positions` (candidates, kinds, n)."""
    bins = (
        ((positions - positions.min()) * (3 / CONFIG.bin_width))
        .astype(np.int32)
        .reshape(-1, positions.shape[2])
    )
    bin_count = int(bins.max()) + 5
    bins += np.arange(len(bins), dtype=np.int32)[:, None] * bin_count + 2
    counts = (
        np.bincount(bins.ravel(), minlength=len(bins) * bin_count)
        .reshape(len(positions), -1)
        .astype(np.float32)
    )
    smoothed = counts[:, :-2] + counts[:, 1:-1] + counts[:, 2:]
    sharpness: Floats = np.einsum("ij,ij->i", smoothed, smoothed)
    return sharpness
