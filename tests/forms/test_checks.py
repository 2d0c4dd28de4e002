import math
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nearkin.forms.candidates import Recognition, decide_field
from nearkin.forms.checks import apply_checks, decode_jointly
from nearkin.forms.layout import FieldBox, FormLayout, SumCheck, TemplateField

A_PLUS_B = [SumCheck(["a", "b"], "total")]


def decode_fields(checks=A_PLUS_B, field_type="integer", **candidates):
    """Return the readings and the check results. A field's candidates are {text: probability}, or one clear text."""
    fields = [TemplateField(name, field_type, FieldBox(0, 0, 10, 10)) for name in candidates]
    layout = FormLayout(fields, checks)
    recognitions = {
        name: Recognition.from_candidates(options.items() if isinstance(options, dict) else [(options, 0.99)])
        for name, options in candidates.items()
    }
    decoded = decode_jointly(layout, recognitions)
    readings, results = apply_checks(
        layout, {field.name: decide_field(field, decoded[field.name]) for field in fields}
    )
    return readings, [result.passed for result in results]


def test_uncertain_term_takes_the_only_candidate_that_satisfies_the_sum():
    readings, passed = decode_fields(a={"11": 0.6, "17": 0.3}, b="3", total="20")
    assert (readings["a"].value, readings["a"].needs_review, passed) == (17, False, [True])


def test_clear_value_is_not_changed_to_fit():
    readings, passed = decode_fields(a={"11": 0.96, "17": 0.04}, b="3", total="20")
    assert (readings["a"].value, readings["a"].reason, passed) == (11, None, [False])
    assert all(reading.needs_review for reading in readings.values())


def test_two_solutions_accept_neither():
    readings, passed = decode_fields(a={"11": 0.5, "17": 0.4}, b="0", total={"11": 0.45, "17": 0.5})
    assert (readings["a"].reason, readings["total"].reason, passed) == ("ambiguous", "ambiguous", [None])


def test_checks_that_demand_different_readings_accept_neither():
    checks = [*A_PLUS_B, SumCheck(["a"], "copy")]
    readings, _ = decode_fields(checks, a={"11": 0.5, "17": 0.4}, b="3", total="20", copy="11")
    assert readings["a"].reason == "ambiguous"


def test_settled_term_decides_the_next_check():
    checks = [SumCheck(["total"], "copy"), *A_PLUS_B]
    uncertain = {"21": 0.5, "27": 0.45}
    readings, passed = decode_fields(checks, a="20", b="7", total=uncertain, copy=uncertain)
    assert (readings["copy"].value, passed) == (27, [True, True])


def test_blank_counts_as_zero():
    readings, passed = decode_fields(a="", b="007", total="7")
    assert (readings["a"].reason, passed) == ("blank", [True])


def test_decimal_sum_is_exact():
    assert decode_fields(field_type="decimal", a="0.1", b="0.2", total="0.30")[1] == [True]


@pytest.mark.parametrize(
    ("candidates", "expected"), [({}, None), ({"5": 0.2}, None), ({"5": 0.7, "3": 0.2}, False)]
)
def test_check_fails_by_probable_readings_and_is_null_for_an_unread_term(candidates, expected):
    readings, passed = decode_fields(a=candidates, b="1", total="9")
    assert (readings["a"].reason, readings["b"].needs_review, passed) == (
        "ambiguous",
        expected is False,
        [expected],
    )


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(
        st.dictionaries(st.integers(0, 9), st.floats(0.1, 0.3), min_size=1, max_size=3),
        min_size=3,
        max_size=3,
    )
)
def test_joint_decoding_agrees_with_enumeration(options):
    solutions = {
        values: math.prod(option[value] for option, value in zip(options, values, strict=True))
        for values in product(*options)
        if values[0] + values[1] == values[2]
    }
    expected = next(
        (values for values, weight in solutions.items() if weight >= 0.9 * sum(solutions.values())),
        (None,) * 3,
    )
    a, b, total = ({str(value): probability for value, probability in option.items()} for option in options)
    readings, _ = decode_fields(a=a, b=b, total=total)
    assert tuple(reading.value for reading in readings.values()) == expected
