"""Merging of the n-best lists of several passes into one ranked list of line hypotheses."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from nearkin.ocr.numbers.constraints import FieldConstraints
from nearkin.ocr.numbers.model import NBestList
from nearkin.ocr.numbers.transcription import NUMERALS, Transcription, build_transcription
from nearkin.ocr.numbers.vocabulary import NUMBER_SYMBOLS

WELL_FORMED_PATTERN = re.compile(
    r"([<>] ?)?[-+]?([$€£] ?-?)?"
    r"((\([$€£]?\d[^()]*\)|\.?\d)( ?[-+/:.,]? ?\d)*( ?[½¼¾])?|[½¼¾])"
    r"( ?[%°$€£])?( ?[.,])?( ?-)*"
)
SYMBOLS = frozenset(NUMBER_SYMBOLS)
SWAP_SEPARATORS = str.maketrans(".,", ",.")
MISMATCH_PRIOR = 0.1  # applied once for malformed text, and once for text that violates the constraints
HANDWRITTEN_SYMBOL_PRIOR = (
    0.3  # training oversamples symbols, and an untidy digit is more common than any of them
)
FIRST_PASS_WEIGHT = 0.5  # relative to a refinement pass

# One pass's transcriptions with their posterior probabilities, by equivalence key.
type PassPosterior = dict[str, tuple[float, Transcription]]


@dataclass(frozen=True, slots=True)
class LineHypothesis:
    """A transcription, with the glyph boxes of its most confident pass, and its probability in each pass."""

    transcription: Transcription
    pass_probabilities: list[float]

    @property
    def probability(self) -> float:
        """The weighted mean over the passes."""
        values = self.pass_probabilities
        return (sum(values) - (1 - FIRST_PASS_WEIGHT) * values[0]) / (len(values) - 1 + FIRST_PASS_WEIGHT)


def compute_pass_posterior(n_best: NBestList, constraints: FieldConstraints) -> PassPosterior:
    """Apply the priors to an n-best list, and sum equivalent transcriptions."""
    weights: dict[str, float] = defaultdict(float)
    transcriptions: dict[str, Transcription] = {}
    pruned_mass = 1.0
    for probability, glyphs in n_best:
        transcription = build_transcription(glyphs, constraints)
        key, prior = _get_key_and_prior(transcription, constraints)
        weights[key] += probability * prior
        transcriptions.setdefault(key, transcription)
        pruned_mass -= probability
    total = sum(weights.values()) + max(pruned_mass, 0)
    return {key: (weight / total, transcriptions[key]) for key, weight in weights.items()}


def merge_hypotheses(posteriors: Sequence[PassPosterior]) -> list[LineHypothesis]:
    """Combine the passes; the most probable hypothesis comes first."""
    hypotheses = []
    for key in {key: None for posterior in posteriors for key in posterior}:
        probabilities = [posterior[key][0] if key in posterior else 0.0 for posterior in posteriors]
        scores = [FIRST_PASS_WEIGHT * probabilities[0], *probabilities[1:]]
        best = max(
            (index for index, posterior in enumerate(posteriors) if key in posterior), key=scores.__getitem__
        )
        hypotheses.append(LineHypothesis(posteriors[best][key][1], probabilities))
    return sorted(hypotheses, key=lambda hypothesis: hypothesis.probability, reverse=True)


def _get_key_and_prior(transcription: Transcription, constraints: FieldConstraints) -> tuple[str, float]:
    """The key ignores spaces, trailing punctuation, and the difference between dots and commas."""
    text, glyphs, reason = transcription
    symbol_prior = 1 if transcription.is_printed else HANDWRITTEN_SYMBOL_PRIOR
    if reason == "not_a_digit" and not NUMERALS.isdisjoint(
        labels := "".join([glyph.label for glyph in glyphs])
    ):
        return reason + labels, symbol_prior
    if reason:
        return reason, 1
    prior: float = 1 if WELL_FORMED_PATTERN.fullmatch(text.replace(",", ".")) else MISMATCH_PRIOR
    if not SYMBOLS.isdisjoint(text):
        prior *= symbol_prior  # and no more, since a constraint must not turn a symbol into a digit
    elif not (constraints.accepts_text(text) or constraints.accepts_text(text.translate(SWAP_SEPARATORS))):
        prior *= MISMATCH_PRIOR
    return text.replace(" ", "").replace(",", ".").rstrip(".-"), prior
