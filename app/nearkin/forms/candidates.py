"""The n-best readings of a field, and the decision to accept or reject the best."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from nearkin.forms.layout import TemplateField
from nearkin.forms.results import FieldReading, FieldReason

MIN_CONFIDENCE = 0.8  # from this probability, a field's best candidate is accepted
MAX_CANDIDATE_COUNT = 8
MAX_NUMBER_LENGTH = 100  # characters
CHECKBOX_STATES = {"true": True, "false": False}
# A comb may omit the separators. These are the digit groups of each length.
IMPLIED_GROUPS: dict[str, dict[int, list[tuple[int, ...]]]] = {
    "date": {4: [(2, 2)], 6: [(2, 2, 2)], 8: [(2, 2, 4), (4, 2, 2)]},
    "time": {3: [(1, 2)], 4: [(2, 2)], 6: [(2, 2, 2)]},
}


class Candidate(NamedTuple):
    """A possible `text` of a field; "" stands for a blank one."""

    text: str
    probability: float


@dataclass(frozen=True, slots=True)
class Recognition:
    """The `candidates` of a field, most probable first. `reason` explains a rejection."""

    candidates: list[Candidate]
    reason: FieldReason = "ambiguous"

    @classmethod
    def from_candidates(
        cls, candidates: Iterable[tuple[str, float]], reason: FieldReason = "ambiguous"
    ) -> Self:
        """Add up the probabilities of equal texts, and keep the most probable."""
        totals: dict[str, float] = {}
        for text, probability in candidates:
            totals[text] = totals.get(text, 0) + float(probability)
        ranked = sorted(totals.items(), key=lambda entry: -entry[1])[:MAX_CANDIDATE_COUNT]
        return cls([Candidate(text, min(probability, 1.0)) for text, probability in ranked], reason)

    def scale_probabilities(self, factor: float) -> Self:
        """Account for a doubt that applies to every candidate."""
        return self.from_candidates(
            ((text, factor * probability) for text, probability in self.candidates), self.reason
        )


BLANK_RECOGNITION = Recognition([Candidate("", 1.0)])


def decide_field(field: TemplateField, recognition: Recognition) -> FieldReading:
    """Accept the best candidate if it is probable and fits the field."""
    text, probability = recognition.candidates[0] if recognition.candidates else ("", 0.0)
    if probability >= MIN_CONFIDENCE:
        return interpret_text(field, text, probability)
    return FieldReading(text=text or None, reason=recognition.reason, confidence=round(probability, 4))


def interpret_text(field: TemplateField, text: str, confidence: float) -> FieldReading:
    """Return the reading of a field that is known to show `text`."""
    confidence = round(confidence, 4)
    if not text:
        return FieldReading(reason="blank", confidence=confidence)
    if not accepts_text(field, text):
        reason: FieldReason = "not_in_choices" if field.choices else "unexpected"
        return FieldReading(text=text, reason=reason, confidence=confidence)
    if field.type == "checkbox":
        return FieldReading(value=CHECKBOX_STATES[text], text=text, confidence=confidence)
    if field.type == "text":
        return FieldReading(text=text, confidence=confidence)
    return FieldReading(text, field.get_constraints().parse_value(text), text, confidence=confidence)


def accepts_text(field: TemplateField, text: str) -> bool:
    """Return whether `text` has the field's type, range and length, or is one of its choices."""
    if field.choices:
        return text in field.choices
    if field.type == "checkbox":
        return text in CHECKBOX_STATES
    if field.type == "text":
        return field.length in (None, len("".join(text.split())))
    if len(text) > MAX_NUMBER_LENGTH:
        return False
    spellings = [text]
    if field.cells and text.isdigit():
        for lengths in IMPLIED_GROUPS.get(field.type, {}).get(len(text), []):
            groups = (text[sum(lengths[:index]) :][:length] for index, length in enumerate(lengths))
            spellings.append(".".join(groups))
    return any(map(field.get_constraints().accepts_text, spellings))
