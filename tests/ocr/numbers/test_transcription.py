import pytest

from nearkin.ocr.numbers.constraints import FieldConstraints
from nearkin.ocr.numbers.ctc import Glyph
from nearkin.ocr.numbers.hypotheses import compute_pass_posterior, merge_hypotheses
from nearkin.ocr.numbers.separators import resolve_value
from nearkin.ocr.numbers.transcription import build_transcription


def build_glyphs(labels, pitch=8, **attributes):
    """Return glyphs 10 pixels high and 6 wide. A space skips a position."""
    return [
        Glyph(label, index * pitch, 0, index * pitch + 6, 10, 0, False, False)._replace(**attributes)
        for index, label in enumerate(labels)
        if label != " "
    ]


@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        ("**7", {}, "7"),
        ("12*", {}, "12"),
        ("--7", {}, "7"),
        ("..7", {}, "7"),
        ("-17", {}, "-17"),
        ("-17", {"min": 0}, "17"),
        (".17", {}, ".17"),
        (".17", {"expect": "integer"}, "17"),
        ("1*7", {}, "not_a_digit"),
        ("***", {}, "crossed_out"),
        ("18 2", {}, "18 2"),
        ("18 2", {"expect": "integer"}, "182"),
    ],
)
def test_comb_fillers_are_dropped_unless_meaningful(labels, options, expected):
    text, _, reason = build_transcription(
        build_glyphs(labels, 15, is_boxed=True), FieldConstraints(**options)
    )
    assert (reason or text) == expected


@pytest.mark.parametrize("labels", ["*", "*3", "5*", "$", "<", "1a"])
def test_symbols_outside_comb_are_rejected(labels):
    assert build_transcription(build_glyphs(labels)).reason == "not_a_digit"


@pytest.mark.parametrize(("is_letter", "expected"), [(True, ".40"), (False, "")])
def test_printed_prefix_is_dropped_only_if_it_is_a_word(is_letter, expected):
    prefix, *number = build_glyphs("a.40")
    assert (
        build_transcription([prefix._replace(is_printed=True, is_letter=is_letter), *number]).text == expected
    )


@pytest.mark.parametrize(
    ("labels", "is_printed", "comma_log_odds", "options", "expected"),
    [
        ("6.900", False, -1, {"decimal": ","}, ("6.900", None, False)),
        ("6.900", True, -9, {"decimal": ","}, ("6.900", 6900, True)),
        ("6.900", False, -1, {"decimal": ",", "max": 100}, ("6,900", 6.9, True)),
        ("6.900", False, -1, {"expect": "integer"}, ("6.900", 6900, True)),
        ("12.5", False, -3, {"decimal": ","}, ("12,5", 12.5, True)),
        ("12.5", True, -9, {"decimal": ","}, ("12.5", None, True)),
        ("12,5", False, 1, {}, ("12,5", 12.5, True)),
    ],
)
def test_value_never_depends_on_uncertain_separator(labels, is_printed, comma_log_odds, options, expected):
    glyphs = build_glyphs(labels, is_printed=is_printed, comma_log_odds=comma_log_odds)
    assert resolve_value(build_transcription(glyphs), FieldConstraints(**options)) == expected


def test_hypothesis_whose_probability_underflows_is_merged():
    first, second = (
        compute_pass_posterior([(probability, build_glyphs(text))], FieldConstraints())
        for probability, text in ((1.0, "1"), (0.0, "7"))
    )
    assert [hypothesis.transcription.text for hypothesis in merge_hypotheses([first, second])] == ["1", "7"]
