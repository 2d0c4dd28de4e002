"""Sum checks: joint decoding of uncertain terms, and evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from nearkin.forms.candidates import Candidate, Recognition, accepts_text
from nearkin.forms.layout import FormLayout, SumCheck, TemplateField
from nearkin.forms.results import CheckResult, FieldReading
from nearkin.runtime.scheduler import iter_with_checkpoints

CLEAR_CONFIDENCE = 0.95  # a reading this probable is never changed to fit a sum
MIN_CANDIDATE_PROBABILITY = 0.005
MIN_RELATIVE_PROBABILITY = (
    0.01  # of a solution, to the most probable readings; people add wrongly about this often
)
MIN_SOLUTION_SHARE = 0.9  # of the probability of all solutions, for one to stand alone
MIN_READ_PROBABILITY = 0.55  # a rejected term with a less probable best candidate counts as unread
MAX_PARTIAL_SUM_COUNT = 256  # the beam width of the search


class Term(NamedTuple):
    text: str
    value: Decimal
    probability: float


class Solution(NamedTuple):
    """The most probable `terms` that give some partial sum, their `probability`, and the `total` of all that do."""

    terms: tuple[Term, ...]
    probability: float
    total: float


def decode_jointly(layout: FormLayout, recognitions: Mapping[str, Recognition]) -> dict[str, Recognition]:
    """Raise the probability of each uncertain term's candidate where it alone satisfies the sums.

    The best supported check is settled first, which fixes its terms for the other checks.
    """
    fields = {field.name: field for field in layout.fields}
    decoded, pending = dict(recognitions), list(layout.checks)
    options = {
        name: _list_terms(fields[name], recognitions[name]) for check in pending for name in _get_names(check)
    }
    solutions = [_solve_check(check, options) for check in pending]
    while ranked := [(solution.probability, index) for index, solution in enumerate(solutions) if solution]:
        index = max(ranked)[1]
        check, solution = pending.pop(index), solutions.pop(index)
        assert solution is not None
        settled = {
            name: [term._replace(probability=1.0)]
            for name, term in zip(_get_names(check), solution.terms, strict=True)
        }
        uncertain = {name for name in settled if options[name][0].probability < CLEAR_CONFIDENCE}
        affected = [
            position for position, other in enumerate(pending) if uncertain.intersection(_get_names(other))
        ]
        revised = {position: _solve_check(pending[position], options | settled) for position in affected}
        if any(solutions[position] and not other for position, other in revised.items()):
            for position in affected:  # two checks demand different readings, so neither decides
                solutions[position] = solutions[position] if revised[position] else None
            continue
        options |= settled
        for position, other in revised.items():
            solutions[position] = other
        for name in uncertain:
            confidence = min(solution.probability / solution.total, 0.99)
            decoded[name] = Recognition([Candidate(settled[name][0].text, confidence)])
    return decoded


def apply_checks(
    layout: FormLayout, readings: Mapping[str, FieldReading]
) -> tuple[dict[str, FieldReading], list[CheckResult]]:
    """Evaluate the checks, and return the readings with `needs_review` set."""
    fields = {field.name: field for field in layout.fields}
    results = [
        CheckResult(check.sum, check.equals, _evaluate_check(check, fields, readings))
        for check in layout.checks
    ]
    failed_names = {
        name for result in results if result.passed is False for name in (*result.sum, result.equals)
    }
    return {
        name: replace(
            reading,
            needs_review=reading.reason not in (None, "blank")
            or (name in failed_names and not reading.confirmed),
        )
        for name, reading in readings.items()
    }, results


def _evaluate_check(
    check: SumCheck, fields: Mapping[str, TemplateField], readings: Mapping[str, FieldReading]
) -> bool | None:
    """A sum with uncertain terms can fail by their probable readings, but it cannot pass by them."""
    values, is_certain = [], True
    for name in _get_names(check):
        reading = readings[name]
        if reading.reason not in (None, "blank"):
            if reading.reason != "ambiguous" or reading.confidence < MIN_READ_PROBABILITY:
                return None
            is_certain = False
        if (value := _parse_term(fields[name], reading.text or "")) is None:
            return None
        values.append(value)
    return sum(values[:-1]) == values[-1] and (is_certain or None)


def _get_names(check: SumCheck) -> list[str]:
    return [*check.sum, check.equals]


def _parse_term(field: TemplateField, text: str) -> Decimal | None:
    value = field.get_constraints().parse_value(text) if text else 0
    return None if value is None else Decimal(str(value))


def _list_terms(field: TemplateField, recognition: Recognition) -> list[Term]:
    """Return the values that a term may take. Spellings of one value, such as 07 and 7, are merged."""
    candidates = recognition.candidates
    if candidates and candidates[0].probability >= CLEAR_CONFIDENCE:
        candidates = candidates[:1]
    terms: dict[Decimal, Term] = {}
    for text, probability in candidates:
        value = _parse_term(field, text)
        if (
            value is not None
            and probability >= MIN_CANDIDATE_PROBABILITY
            and (not text or accepts_text(field, text))
        ):
            known = terms.get(value, Term(text, value, 0))
            terms[value] = known._replace(probability=known.probability + probability)
    return sorted(terms.values(), key=lambda term: -term.probability)


def _solve_check(check: SumCheck, options: Mapping[str, Sequence[Term]]) -> Solution | None:
    """Return the solution that stands alone, by dynamic programming over partial sums; None if there is none."""
    partial_sums = {Decimal(0): Solution((), 1.0, 1.0)}
    for name in iter_with_checkpoints(_get_names(check)):
        extended: dict[Decimal, Solution] = {}
        for partial_sum, solution in partial_sums.items():
            for term in options[name]:
                key = partial_sum - term.value if name == check.equals else partial_sum + term.value
                weight = term.probability / options[name][0].probability
                known = extended.get(key, Solution((), 0, 0))
                best = max(
                    known,
                    Solution((*solution.terms, term), solution.probability * weight, 0),
                    key=lambda entry: entry.probability,
                )
                extended[key] = best._replace(total=known.total + solution.total * weight)
        partial_sums = dict(
            sorted(extended.items(), key=lambda entry: -entry[1].total)[:MAX_PARTIAL_SUM_COUNT]
        )
    found = partial_sums.get(Decimal(0))
    if found is None or found.probability < max(MIN_RELATIVE_PROBABILITY, MIN_SOLUTION_SHARE * found.total):
        return None
    return found
