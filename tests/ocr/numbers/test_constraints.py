import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearkin import BadInput
from nearkin.ocr.numbers.constraints import FieldConstraints
from nearkin.ocr.numbers.vocabulary import DIGITS, NUMBER_SYMBOLS, PUNCTUATION


@pytest.mark.parametrize(
    ("text", "expected_values"),  # with no decimal separator given, with a dot, and with a comma
    [
        ("-12.5", (-12.5, -12.5, None)),
        ("0,5", (0.5, None, 0.5)),
        (".39", (0.39, 0.39, None)),
        ("6,700", (None, 6700, 6.7)),
        ("1.234,50", (1234.5, None, 1234.5)),
        ("€1.50", (1.5, 1.5, None)),
        ("1,50 €", (1.5, None, 1.5)),
        ("1,234½", (1234.5, 1234.5, None)),
    ],
)
def test_parse_value_depends_on_decimal_separator(text, expected_values):
    assert tuple(FieldConstraints(mark).parse_value(text) for mark in (None, ".", ",")) == expected_values


@pytest.mark.parametrize(
    ("text", "expected"),
    [("350.-", 350), ("007", 7), ("$45", 45), ("-$45", -45), ("$-45", -45), ("£ 7", 7), ("-25°", -25), ("7½", 7.5),
     ("¼", 0.25), ("-½", -0.5), ("-3 ¾", -3.75)],
)  # fmt: skip
def test_parse_value_reads_symbols_and_fractions(text, expected):
    assert FieldConstraints().parse_value(text) == expected


@pytest.mark.parametrize(
    "text",
    ["15/20", "96 84", "1234567890123456", "<0.05", ">100", "4$5", "$4°", "-$-4", "1.5½", "½½", "$", ""],
)
def test_parse_value_returns_none_without_single_exact_value(text):
    assert FieldConstraints().parse_value(text) is None


@given(st.text(DIGITS * 2 + PUNCTUATION + NUMBER_SYMBOLS + " ", max_size=8))
def test_parse_value_is_finite_or_none_for_any_transcription(text):
    value = FieldConstraints().parse_value(text)
    assert value is None or (math.isfinite(value) and (value >= 0 or "-" in text))


@pytest.mark.parametrize(
    ("constraints", "accepted", "rejected"),
    [
        (FieldConstraints(expect="integer"), "6,700", "6.7"),
        (FieldConstraints(expect="integer"), "$7", "7½"),
        (FieldConstraints(expect="date"), "29.2.24", "31.2.31"),
        (FieldConstraints(expect="time"), "23:59", "23:60"),
        (FieldConstraints(min=0, max=20), "20", "-1"),
        (FieldConstraints(length=4), "04-17", "417"),
    ],
)
def test_accepts_text_applies_constraints(constraints, accepted, rejected):
    assert (constraints.accepts_text(accepted), constraints.accepts_text(rejected)) == (True, False)


@pytest.mark.parametrize(
    ("options", "parameter"),
    [
        ({"min": 2, "max": 1}, "min"),
        ({"expect": "date", "max": 3}, "max"),
        ({"max": math.nan}, "max"),
        ({"min": "1"}, "min"),
        ({"decimal": ";"}, "decimal"),
        ({"expect": "word"}, "expect"),
        ({"length": 0}, "length"),
    ],
)
def test_invalid_constraints_name_the_parameter(options, parameter):
    with pytest.raises(BadInput) as raised:
        FieldConstraints(**options)
    assert (raised.value.code, raised.value.fields["parameter"]) == ("invalid_parameter", parameter)
