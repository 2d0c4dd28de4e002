"""The impostor score distribution, and the match threshold and confidence derived from it."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

THRESHOLD_CONFIDENCE = 0.6  # the confidence of a distance that equals the threshold
RESPONSE_DECIMALS = 4
PRIOR_PAIR_COUNT = 300  # pairs of people at which a gallery's measured std weighs as much as the prior
MAX_STD_FACTOR = 1.16  # times the prior; a larger measured std comes from one person under several names


def distance_to_cosine(distance: float) -> float:
    """Convert the Euclidean distance between two unit vectors to their cosine similarity."""
    return 1 - distance**2 / 2


def cosine_to_distance(cosine: float) -> float:
    """Convert the cosine similarity of two unit vectors to their distance, rounded for a response."""
    return round(math.sqrt(max(2 - 2 * cosine, 0)), RESPONSE_DECIMALS)


@dataclass(frozen=True, slots=True)
class ImpostorDistribution:
    """Models the cosine similarity between a stranger and one enrolled person as normal(0, `std`).

    `target_fpir` is the false positive identification rate: the fraction of strangers that may be named,
    whatever the gallery size.
    """

    std: float
    target_fpir: float

    def blend_with_gallery(self, measured_std: float, identity_count: int) -> Self:
        """Move `std` toward the `measured_std` of a gallery, weighted by its number of pairs of people."""
        pair_count = identity_count * (identity_count - 1) / 2
        weighted_variances = PRIOR_PAIR_COUNT * self.std**2 + pair_count * measured_std**2
        blended_std = math.sqrt(weighted_variances / (PRIOR_PAIR_COUNT + pair_count))
        return replace(self, std=min(blended_std, MAX_STD_FACTOR * self.std))

    def scale_std(self, factor: float) -> Self:
        return replace(self, std=self.std * factor)

    def compute_threshold(self, identity_count: int) -> float:
        """Return the distance within which a stranger matches any of `identity_count` people at `target_fpir`."""
        false_match_rate = -math.expm1(math.log1p(-self.target_fpir) / max(identity_count, 1))
        return cosine_to_distance(min(-self.std * NormalDist().inv_cdf(false_match_rate), 0.98))

    def compute_confidence(self, distance: float, identity_count: int) -> float:
        """Score from 0 to 1 how rarely a stranger comes within `distance` of any of `identity_count` people.

        The score is 0.6 at the threshold. Its odds rise tenfold when a stranger's odds fall a hundredfold.
        """
        target_log_odds = math.log(self.target_fpir / (1 - self.target_fpir))
        excess_log_odds = self._compute_false_match_log_odds(distance, identity_count) - target_log_odds
        rejection_weight = (1 - THRESHOLD_CONFIDENCE) * math.exp(min(excess_log_odds / 2, 50))
        confidence = round(
            THRESHOLD_CONFIDENCE / (THRESHOLD_CONFIDENCE + rejection_weight), RESPONSE_DECIMALS
        )
        # Rounding must not put the confidence and the distance on different sides of their thresholds.
        if distance <= self.compute_threshold(identity_count):
            return max(confidence, round(THRESHOLD_CONFIDENCE + 10**-RESPONSE_DECIMALS, RESPONSE_DECIMALS))
        return min(confidence, THRESHOLD_CONFIDENCE)

    def _compute_false_match_log_odds(self, distance: float, identity_count: int) -> float:
        z_score = distance_to_cosine(distance) / self.std
        false_match_rate = min(max(math.erfc(z_score / math.sqrt(2)) / 2, 1e-300), 1 - 1e-15)
        log_no_match = identity_count * math.log1p(-false_match_rate)
        return math.log(-math.expm1(log_no_match)) - log_no_match
