"""Predictions for labeled images, and their accuracy statistics."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

type Rate = dict[str, float]

REJECT_LABEL = "none"  # the label of an image that should be rejected
Z_SCORE = 1.96  # two-sided 95% interval
CALIBRATION_BIN_COUNT = 10
MAX_REPORTED_ERRORS = 24  # keeps the report short enough to read through
MAX_CURVE_THRESHOLDS = 100


@dataclass(frozen=True, slots=True)
class Neighbor:
    id: int
    label: str
    distance: float


@dataclass(frozen=True, slots=True)
class EvaluationRecord:
    """One prediction. `ground_truth` is None if a rejection is expected, and `answer` is None for a rejection.

    A record of a part of a page, such as a cell, also has its `location` as text and its `crop_png`.
    """

    path: Path
    ground_truth: str | None
    answer: str | None
    guess: str | None
    reason: str | None
    confidence: float
    neighbors: list[Neighbor]
    location: str = ""
    crop_png: bytes | None = None

    @property
    def outcome(self) -> Literal["right", "wrong", "refused"]:
        return "refused" if self.answer is None else "right" if self.answer == self.ground_truth else "wrong"


@dataclass(slots=True)
class Evaluation:
    """`skipped` holds (file, cause) pairs, and `neighbor_images` the PNG of each reported neighbor, by id."""

    kind: Literal["digits", "numbers", "pages", "forms", "faces"]
    method: str
    records: list[EvaluationRecord] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    neighbor_images: dict[int, bytes] = field(default_factory=dict)
    extra_rates: dict[str, Rate] = field(default_factory=dict)

    def list_worst_errors(self) -> list[EvaluationRecord]:
        """Return the wrong answers, most confident first, followed by the false rejections."""
        errors = [record for record in self.records if record.answer != record.ground_truth]
        errors.sort(
            key=lambda record: (
                record.answer is None,
                record.guess == record.ground_truth,
                -record.confidence,
            )
        )
        return errors[:MAX_REPORTED_ERRORS]


def compute_wilson_interval(count: int, total: int) -> Rate:
    """Return `count / total` with its 95% Wilson score interval, which is valid near 0 and 1."""
    fraction, scale = count / total, 1 + Z_SCORE**2 / total
    center = (fraction + Z_SCORE**2 / (2 * total)) / scale
    half_width = Z_SCORE * math.sqrt(fraction * (1 - fraction) / total + Z_SCORE**2 / (4 * total**2)) / scale
    low, high = max(center - half_width, 0), min(center + half_width, 1)
    return {"count": count, "of": total, "rate": fraction, "low": low, "high": high}


def summarize_records(records: Sequence[EvaluationRecord]) -> dict[str, Any]:
    """Return the rates, confusion matrix, calibration and error-reject curve, in the layout of results.json."""
    positives = [record for record in records if record.ground_truth is not None]
    negatives = [record for record in records if record.ground_truth is None]
    outcome_counts = Counter(record.outcome for record in positives)
    rates: dict[str, Rate] = {
        outcome: compute_wilson_interval(outcome_counts[outcome], len(positives))
        for outcome in ("right", "wrong", "refused")
        if positives
    }
    if negatives:
        accepted_count = sum(record.answer is not None for record in negatives)
        rates["false_accepts"] = compute_wilson_interval(accepted_count, len(negatives))
    confusion: dict[str, Counter[str]] = {}
    for record in records:
        confusion.setdefault(record.ground_truth or REJECT_LABEL, Counter())[
            record.answer or REJECT_LABEL
        ] += 1
    return {
        "images": len(records),
        "rates": rates,
        "confusion": confusion,
        "calibration": _compute_calibration([record for record in records if record.guess is not None]),
        "trade_off": _compute_error_reject_curve(positives, negatives),
    }


def _compute_calibration(records: Sequence[EvaluationRecord]) -> dict[str, Any]:
    """Return the accuracy of the guesses per confidence bin, and the expected calibration error."""
    records_by_bin: dict[int, list[EvaluationRecord]] = {}
    for record in records:
        bin_index = min(int(record.confidence * CALIBRATION_BIN_COUNT), CALIBRATION_BIN_COUNT - 1)
        records_by_bin.setdefault(bin_index, []).append(record)
    bins = [
        {"confidence": float(np.mean([record.confidence for record in members]))}
        | compute_wilson_interval(
            sum(record.guess == record.ground_truth for record in members), len(members)
        )
        for _, members in sorted(records_by_bin.items())
    ]
    weighted_error = sum(entry["of"] * abs(entry["rate"] - entry["confidence"]) for entry in bins)
    return {"error": weighted_error / max(len(records), 1), "bins": bins}


def _compute_error_reject_curve(
    positives: Sequence[EvaluationRecord], negatives: Sequence[EvaluationRecord]
) -> list[dict[str, float]]:
    """Return the rates that result from accepting exactly the guesses at or above each confidence threshold."""

    def compute_fraction(records: Sequence[EvaluationRecord], threshold: float, *, is_correct: bool) -> float:
        accepted = (
            record for record in records if record.guess is not None and record.confidence >= threshold
        )
        return sum((record.guess == record.ground_truth) == is_correct for record in accepted) / max(
            len(records), 1
        )

    # The error rate changes only at a wrong guess, so the thresholds lie at and just above those confidences.
    confidences = [
        record.confidence for record in (*positives, *negatives) if record.guess != record.ground_truth
    ]
    quantiles = np.linspace(0, 1, MAX_CURVE_THRESHOLDS) ** 0.5
    thresholds = np.quantile(confidences, quantiles, method="nearest").tolist() if confidences else []
    return [
        {
            "confidence": threshold,
            "right": compute_fraction(positives, threshold, is_correct=True),
            "wrong": compute_fraction(positives, threshold, is_correct=False),
            "false_accepts": compute_fraction(negatives, threshold, is_correct=False),
        }
        for threshold in sorted({0.0, *thresholds, *(threshold + 1e-9 for threshold in thresholds)})
    ]
