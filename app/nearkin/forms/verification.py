"""Verification that a registered page has the reference's printed text, in the same positions."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Ints, Pixels, as_pixels
from nearkin.documents.recognizers import Recognizers
from nearkin.forms.printed_text import classify_printed

SEGMENT_ASPECT = 4  # text is compared in segments this many times as wide as high, about one word
SEARCH_RADIUS_PX, WIDE_SEARCH_RADIUS_PX = 4, 12
SMOOTHING_SIGMA_PX = 1.0
MIN_CORRELATION = 0.45  # at which a segment counts as reproduced
MIN_REPRODUCED_FRACTION = 0.65  # of the segments in view, and of those that are labels
MIN_VISIBLE_SEGMENT_COUNT = 4
MIN_LABEL_SEGMENT_COUNT = 8  # of fewer, one that is handwriting or is covered would be too large a fraction
# A label is replaced if the text around it is sharp, and other print stands on its baseline. Text that is only
# written over keeps its regression gain, and text that is covered or washed out has an abnormal amount of ink.
NEIGHBOR_COUNT = 8
MIN_NEIGHBOR_CORRELATION = 0.7
MAX_REPLACED_FRACTION = 0.65  # of the neighbors' correlation and gain
REPLACED_INK_RANGE = (0.5, 1.6)  # relative to the neighbors
MIN_PROFILE_CORRELATION = 0.8  # of the ink per row, for the same baseline and type size


class Comparison(NamedTuple):
    """Of a segment on the page with the reference: `gain` is the slope of the regression of one on the other."""

    correlation: float
    gain: float
    ink_ratio: float


class TextVerifier:
    """Holds the printed text of one reference. Thread-safe."""

    def __init__(self, foreground: Pixels, blocks: Ints, labeled_fields: Mapping[int, str]) -> None:
        """`labeled_fields` names the field of each of the `blocks` (n, 4) that is a label."""
        self._reference, segments = _smooth_text(foreground), []
        self._field_names: list[str | None] = []
        for index, (left, top, right, bottom) in enumerate(blocks.tolist()):
            count = max(round((right - left) / (SEGMENT_ASPECT * (bottom - top))), 1)
            for start, end in pairwise(np.linspace(left - 1, right + 1, count + 1).astype(int).tolist()):
                segments.append((start, top, end, bottom))
                self._field_names.append(labeled_fields.get(index))
        self._segments = np.array(segments, int).reshape(-1, 4)
        self.centers: Floats = (self._segments[:, :2] + self._segments[:, 2:]) / 2

    def find_mismatch(self, aligned: Pixels, is_visible: np.ndarray, recognizers: Recognizers) -> str | None:
        """Return how the `aligned` foreground differs from the reference, or None if it is the same form.

        `is_visible` (segments,) tells which of `centers` lie on the page.
        """
        indices = np.flatnonzero(is_visible).tolist()
        if len(indices) < min(MIN_VISIBLE_SEGMENT_COUNT, len(is_visible)):
            return "Too little of the form's printed text is on the page."
        if not indices:
            return None
        page = _smooth_text(aligned)
        measures = np.array([self._compare_segment(page, index, SEARCH_RADIUS_PX) for index in indices])
        is_reproduced = measures[:, 0] >= MIN_CORRELATION
        is_label = np.array([self._field_names[index] is not None for index in indices])
        if is_reproduced.mean() < MIN_REPRODUCED_FRACTION:
            return f"Only {is_reproduced.mean():.0%} of the form's printed text is in its expected position."
        if (
            is_label.sum() >= MIN_LABEL_SEGMENT_COUNT
            and is_reproduced[is_label].mean() < MIN_REPRODUCED_FRACTION
        ):
            return f"Only {is_reproduced[is_label].mean():.0%} of the fields' labels are in their expected positions."
        for index, correlation in zip(indices, measures[:, 0].tolist(), strict=True):
            if correlation < MAX_REPLACED_FRACTION and (field_name := self._field_names[index]):
                # Only reproduced text shows how sharp the page is, since a revision changes neighboring labels too.
                distances = np.hypot(*(self.centers[indices][is_reproduced] - self.centers[index]).T)
                neighbors = measures[is_reproduced][np.argsort(distances)[:NEIGHBOR_COUNT]]
                typical = Comparison(*np.median(neighbors, axis=0))
                crop = ~_crop_segment(np.pad(aligned, WIDE_SEARCH_RADIUS_PX + 1), self._segments[index], 8, 3)
                if self._is_replaced(page, index, typical) and classify_printed(recognizers, [crop])[0]:
                    return f"The printed label of the field '{field_name}' differs from the reference."
        return None

    def _compare_segment(self, page: Pixels, index: int, radius_x: int) -> Comparison:
        template = _crop_segment(self._reference, self._segments[index], 0, 0)
        window = _crop_segment(page, self._segments[index], radius_x, SEARCH_RADIUS_PX)
        x, y = cv2.minMaxLoc(cv2.matchTemplate(window, template, cv2.TM_CCOEFF_NORMED))[3]
        found = window[y : y + len(template), x : x + template.shape[1]]
        # All text shares its vertical profile, so only the variation within each row identifies it.
        expected, actual = ((image - image.mean(1, keepdims=True)).ravel() for image in (template, found))
        covariance, expected_variance = expected @ actual, expected @ expected + 1
        correlation = covariance / np.sqrt(expected_variance * (actual @ actual + 1))
        return Comparison(
            float(correlation), float(covariance / expected_variance), found.sum() / (template.sum() + 1)
        )

    def _is_replaced(self, page: Pixels, index: int, typical: Comparison) -> bool:
        near, wide = (
            self._compare_segment(page, index, radius) for radius in (SEARCH_RADIUS_PX, WIDE_SEARCH_RADIUS_PX)
        )
        expected, actual = (
            _crop_segment(image, self._segments[index], 0, SEARCH_RADIUS_PX).mean(1)
            for image in (self._reference, page)
        )
        return bool(
            typical.correlation >= MIN_NEIGHBOR_CORRELATION
            and near.correlation < MAX_REPLACED_FRACTION * typical.correlation
            and near.gain < MAX_REPLACED_FRACTION * typical.gain
            and wide.correlation < typical.correlation * (1 + MAX_REPLACED_FRACTION) / 2
            and REPLACED_INK_RANGE[0] < near.ink_ratio / typical.ink_ratio < REPLACED_INK_RANGE[1]
            and min(expected.std(), actual.std()) > 0
            and np.corrcoef(expected, actual)[0, 1] >= MIN_PROFILE_CORRELATION
        )


def _smooth_text(foreground: Pixels) -> Pixels:
    """Blur, and pad so that every search window lies within the image."""
    return np.pad(
        as_pixels(cv2.GaussianBlur(foreground, (5, 5), SMOOTHING_SIGMA_PX)), WIDE_SEARCH_RADIUS_PX + 1
    )


def _crop_segment(padded: Pixels, segment: Ints, margin_x: int, margin_y: int) -> Pixels:
    left, top, right, bottom = (segment + WIDE_SEARCH_RADIUS_PX + 1).tolist()
    return padded[top - margin_y : bottom + margin_y, left - margin_x : right + margin_x]
