"""A prior on each cell's number, from the other cells of its column."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearkin.documents.headers import YEARS
from nearkin.ocr.text.second_reader import NumberHypothesis, get_number_key

PSEUDO_COUNT = 1.0  # added to the count of every format
MIN_FORMAT_WEIGHT = 0.05  # relative to the column's most frequent format
MIN_ALTERNATIVE_WEIGHT = 0.5  # of "none of these numbers", relative to the best number's format
NON_NUMBER = ""  # the format of words and marks
# An integer has probably lost its point if this many of the column's numbers have one, and it exceeds most by far.
MIN_DECIMAL_COUNT, MIN_DECIMAL_FRACTION = 3, 0.25
TYPICAL_VALUE_QUANTILE, MIN_OUTLIER_RATIO = 0.75, 3
PLAIN_NUMBER_PATTERN = re.compile(r"-?(\d{1,9}|\d{0,9}\.\d{1,9})")


@dataclass(frozen=True, slots=True)
class ColumnPrior:
    """What the rest of a column says about one cell.

    `format_weights` are in (0, 1]. An integer above `max_integer` is suspect, unless it is the column's `total`.
    """

    format_weights: dict[str, float]
    max_integer: float
    total: float

    def get_weight(self, text: str) -> float:
        return self.format_weights[get_format_pattern(text)]

    @property
    def is_numeric(self) -> bool:
        return self.format_weights[NON_NUMBER] < 1

    def rescore(self, hypotheses: Sequence[NumberHypothesis]) -> NumberHypothesis:
        """Return a cell's best hypothesis with its probability given the column.

        The column never chooses the number: it only confirms the readers' choice, or casts doubt on it. Nor does it
        count against a decimal point that a reader saw, since points are lost far more often than invented.
        """
        best = hypotheses[0]
        best_weight, best_pattern = self.get_weight(best.text), get_format_pattern(best.text)
        normalizer = 0.0
        for text, probability in hypotheses:
            adds_point = get_format_pattern(text).replace(".", "") == best_pattern
            normalizer += probability * max(self.get_weight(text), adds_point * best_weight)
        remainder = max(1 - sum(probability for _, probability in hypotheses), 0)
        normalizer += remainder * max(self.format_weights[NON_NUMBER], MIN_ALTERNATIVE_WEIGHT * best_weight)
        value = _parse_plain_number(best.text)
        if "." not in best_pattern and abs(value) > self.max_integer and not math.isclose(value, self.total):
            normalizer += best_weight * best.probability  # as likely as not
        return NumberHypothesis(best.text, best_weight * best.probability / normalizer)


def build_column_priors(column: Sequence[Sequence[NumberHypothesis]]) -> list[ColumnPrior]:
    """Return one prior per written cell, given each cell's hypotheses, best first."""
    cell_counts, totals = [], defaultdict[str, float](float)
    for hypotheses in column:
        counts = defaultdict(
            float, {NON_NUMBER: float(sum(probability for _, probability in hypotheses) < 0.5)}
        )
        for text, probability in hypotheses:
            counts[get_format_pattern(text)] += probability
        for pattern, count in counts.items():
            totals[pattern] += count
        cell_counts.append(counts)
    texts = [hypotheses[0].text if hypotheses else "" for hypotheses in column]
    values = np.array([_parse_plain_number(text) for text in texts])
    max_integer, total = _estimate_max_integer(texts, values), float(np.nansum(values))
    priors = []
    first_decimal_index = next((index for index, text in enumerate(texts) if "." in get_number_key(text)), 0)
    for index, (counts, value) in enumerate(zip(cell_counts, values.tolist(), strict=True)):
        is_year_header = index < first_decimal_index and YEARS.start <= value < YEARS.stop
        others = {pattern: count - counts.get(pattern, 0) + PSEUDO_COUNT for pattern, count in totals.items()}
        largest = max(others.values())
        weights = {pattern: max(count / largest, MIN_FORMAT_WEIGHT) for pattern, count in others.items()}
        priors.append(ColumnPrior(weights, math.inf if is_year_header else max_integer, total - value))
    return priors


def get_format_pattern(text: str) -> str:
    """Return a pattern such as "99.9". A fraction is no part of it, since 7 and 7½ are alike."""
    return re.sub(r"\d", "9", get_number_key(text).rstrip("½¼¾")) or "9"


def _estimate_max_integer(texts: Sequence[str], values: np.ndarray) -> float:
    is_number = ~np.isnan(values)
    is_decimal = is_number & np.array(["." in get_number_key(text) for text in texts], bool)
    if is_decimal.sum() < max(MIN_DECIMAL_COUNT, MIN_DECIMAL_FRACTION * is_number.sum()):
        return math.inf
    return MIN_OUTLIER_RATIO * float(
        np.quantile(abs(values[is_number]), TYPICAL_VALUE_QUANTILE, method="lower")
    )


def _parse_plain_number(text: str) -> float:
    """Return NaN for anything but digits with an optional sign and point."""
    return float(key) if PLAIN_NUMBER_PATTERN.fullmatch(key := get_number_key(text)) else math.nan
