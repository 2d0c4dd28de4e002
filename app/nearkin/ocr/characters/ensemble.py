"""Combination of the readings of one or several crops into one result."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from nearkin.ocr.characters.crops import DigitCrop
from nearkin.ocr.characters.layout import Layout
from nearkin.ocr.digits.recognizer import MIN_CONFIDENCE
from nearkin.ocr.digits.results import DigitReading

EARLY_EXIT_CONFIDENCE = 0.85  # an initial crop at this confidence needs no fallback crops
CLEAN_LAYOUTS = (Layout.TIGHT, Layout.ISOLATED)  # the crop contains the character and nothing else
FINAL_LAYOUTS = (Layout.TILE, Layout.MULTIPLE_CHARACTERS)  # fallback crops could not change the result


class CropResult(NamedTuple):
    """A crop and its reading. The crop is None if the image is blank."""

    crop: DigitCrop | None
    reading: DigitReading


def can_exit_early(layout: int, reading: DigitReading) -> bool:
    """Return whether the reading of an initial crop with this `layout` is final."""
    return layout in FINAL_LAYOUTS or (
        reading.confidence >= EARLY_EXIT_CONFIDENCE and layout in CLEAN_LAYOUTS
    )


def combine_crop_votes(initial: CropResult, fallbacks: Sequence[CropResult]) -> CropResult:
    """Let the crops vote, weighted by confidence.

    The winner's confidence is the mean over its crops, times its fraction of the total weight. Taking the most
    confident crop instead would favor a crop that has lost a stroke.
    """
    if fallbacks and fallbacks[0].crop and fallbacks[0].crop.layout == Layout.MULTIPLE_CHARACTERS:
        return fallbacks[0]
    results = list(fallbacks)
    if (
        initial.crop
        and initial.crop.layout in CLEAN_LAYOUTS
        and (fallbacks or initial.reading.digit is not None)
    ):
        results.insert(0, initial)
    if not results:
        return CropResult(None, DigitReading(None, None, "blank", 0.0, {}, [], None))
    weights_by_guess: dict[int | None, list[float]] = defaultdict(list)
    for _, reading in results:
        weights_by_guess[reading.guess].append(reading.confidence + 1e-6)
    guess, weights = max(weights_by_guess.items(), key=lambda item: sum(item[1]))
    confidence = round(fmean(weights) * sum(weights) / sum(map(sum, weights_by_guess.values())), 4)
    crop, reading = max(
        (result for result in results if result.reading.guess == guess),
        key=lambda result: result.reading.confidence,
    )
    reason = None if confidence >= MIN_CONFIDENCE else reading.reason or "ambiguous"
    return CropResult(
        crop, replace(reading, digit=None if reason else guess, reason=reason, confidence=confidence)
    )
