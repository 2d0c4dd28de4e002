"""Random text for fields in which a number is expected."""

import string

from numpy.random import Generator

from nearkin.ocr.numbers.vocabulary import DIGITS, PUNCTUATION
from nearkin.training.synthesis.charset import (
    ARBITRARY_SYMBOL,
    COMMON_SYMBOLS,
    CROSS,
    DOUBLE_DASH,
    MINUS_SIGN,
    RISING_DASH,
    SUPERSCRIPTS,
)
from nearkin.training.synthesis.random_choice import choose_item, choose_weighted

# Relative frequencies. # is a digit, ? an optional digit and z a zero. A space is a wide gap, and _ a narrow one.
PATTERN_WEIGHTS = {
    "#": 13, "##": 16, "##?": 11, "###??": 9, "####?????": 3, "#?zz?": 4, "#?zzz": 1.5, "?11??": 1.2, "?111?": 1,
    "#?.#": 5, "#??.#?": 7, "#??,#?": 6, "#??.###": 4, "#??,###": 2, "#?.zzz": 2, "#?#.#zz": 1, "#?,#zz": 2,
    "#?_,_#zz": 0.8, "#?_._###": 0.6, "#?.###.###": 0.4, "#??,###,###": 0.6, "#??,###.##": 0.8, "#?.###,##": 0.3,
    "#??_###": 0.8, ".##?": 1.2, ".#": 0.3, "·##?": 0.7, "#?·#??": 2.2, "z.#??": 1,
    "-#??": 2, "-#??.#??": 1.6, "-#?,#?": 0.4, "+#??": 0.7, "+#?.#": 0.2,
    "#?/#?": 2.5, "#?/#?/##": 1.5, "#?/#?/####": 0.6, "#?.#?.##": 0.5, "#?-#?-##??": 0.6, "#?-#???": 0.6,
    "#?:##": 2.5, "#?:##:##": 0.3, "#?%": 2, "#?.#?%": 0.7, "(#??)": 1, "(#?,###)": 0.2, "(#?.#?)": 0.2,
    "(###)_###-####": 0.6, "+##_##_###_##": 0.4, "#?? #??": 1.5, "#?+#?": 0.3,
    "#?½": 1.6, "½": 0.4, "#?¼": 0.6, "¼": 0.2, "#?¾": 0.6, "¾": 0.2, "#_½": 0.2,
}  # fmt: skip
AMOUNT_PATTERNS = ("#", "##", "##", "##?", "#?.#", "#??.##", "#?,##", "#?,###", "#?,###.##", "z.z#?", "#zz")
AFFIX_WEIGHTS = {
    "${}": 5, "$_{}": 1, "{}$": 0.6, "-${}": 0.4, "(${})": 0.2, "€{}": 2, "€_{}": 0.6, "{}€": 1, "{}_€": 1, "£{}": 3,
    "{}°": 4, "-{}°": 0.7, "<{}": 2.5, "<_{}": 0.7, ">{}": 2.5, ">_{}": 0.7,
}  # fmt: skip
TERMINATORS = (
    ".",
    ".",
    ".",
    ".-",
    ".-",
    "-",
    "-",
    ",-",
    ",",
    *(DOUBLE_DASH, "." + RISING_DASH) * 2,
    "." + DOUBLE_DASH,
)
ENGLISH_LETTERS = "eeeeeeettttaaaaaoooiiiinnnnssssrrrrhhhlllddccuummfpgwybvkxjqz"  # by approximate frequency
# Without the context of a word, these resemble a digit or a filler: in print, and in handwriting.
AMBIGUOUS_PRINTED_LETTERS = "OoIlXx"
AMBIGUOUS_HANDWRITTEN_LETTERS = AMBIGUOUS_PRINTED_LETTERS + "iSsZzgqbjJ"
FORM_LABELS = ("ID", "No", "Nr", "Total", "Date", "Tel", "Sum", "Score", "Age", "Qty", "Ref", "PIN", "Zip")
UNITS = ("kg", "cm", "mm", "km", "m", "h", "k", "M", "ml", "th", "nd", "pt", "°C", "°F", "min")


def sample_number(rng: Generator) -> str:
    """Return a number, date, score or similar; occasionally random punctuation, so that no format is assumed."""
    if (variant := rng.random()) < 0.14:
        return choose_weighted(AFFIX_WEIGHTS, rng).format(
            fill_pattern(choose_item(AMOUNT_PATTERNS, rng), rng)
        )
    if variant < 0.152:
        length = rng.integers(2, 6)
        pattern = "".join(
            choose_item(PUNCTUATION, rng) if rng.random() < 0.35 else "#" for _ in range(length)
        )
    else:
        pattern = choose_weighted(PATTERN_WEIGHTS, rng)
    text = fill_pattern(pattern, rng).replace("-", choose_item(("-", MINUS_SIGN), rng))
    has_terminator = len(text) > 1 and text[-1] in DIGITS and rng.random() < 0.08
    return text + choose_item(TERMINATORS, rng) if has_terminator else text


def fill_pattern(pattern: str, rng: Generator) -> str:
    text = ""
    for character in pattern:
        if character == "#" or (character == "?" and rng.random() < 0.5):
            # Oversample repeats, which are hard to count, and ones, which resemble borders and slashes.
            if (variant := rng.random()) < 0.07 and text[-1:].isdecimal():
                text += text[-1]
            else:
                text += "1" if variant > 0.93 else choose_item(DIGITS, rng)
        elif character != "?":
            text += "0" if character == "z" else character
    return text


def sample_word(rng: Generator) -> str:
    """Return random letters, at least one of which resembles no digit."""
    letters = [choose_item(ENGLISH_LETTERS, rng) for _ in range(rng.integers(1, 8))]
    letters.insert(rng.integers(len(letters) + 1), choose_item("aaeeenrrtdhmukcwpf", rng))
    return choose_item((str.lower, str.upper, str.title), rng)("".join(letters))


def sample_form_label(rng: Generator) -> str:
    label = choose_item(FORM_LABELS, rng) if rng.random() < 0.5 else sample_word(rng).title()
    return label + choose_item((":", ":", ":", ".", ""), rng)


def sample_non_number(rng: Generator, *, is_printed: bool) -> str:
    """Return a letter grade, words or a symbol, without digits."""
    if (variant := rng.random()) < 0.26:
        return _sample_letter(rng, is_printed) + choose_item(("", "", "", "+", "-"), rng)
    if variant < 0.52:
        return "_".join(sample_word(rng) for _ in range(choose_item((1, 1, 1, 2, 3), rng)))
    if variant < 0.58:
        return choose_item(("-", "-", "-", "--", "/", "+", "%", "$", "<", ">", "N/A", "n.a.", "..."), rng)
    if variant < 0.82:
        return choose_item("✓✓✓✓□□□???*" + CROSS * 3, rng) * choose_item((1,) * 9 + (2,), rng)
    return _sample_symbol(rng)


def sample_contaminated_number(rng: Generator, *, is_printed: bool) -> str:
    """Return a number with an out-of-vocabulary symbol, letter, unit or superscript."""
    number = fill_pattern(choose_item(AMOUNT_PATTERNS, rng), rng)
    gap = choose_item(("", "", "", "_"), rng)
    if (variant := rng.random()) < 0.13:
        exponent = fill_pattern(choose_item(("2", "2", "3", "#", "#", "##"), rng), rng)
        return number + "".join(list(SUPERSCRIPTS)[int(digit)] for digit in exponent)
    if variant < 0.18:
        return number[: rng.integers(2)] + choose_item("⅓⅓⅔⅔⅛⅜⅕", rng)
    if variant < 0.27:
        return number + gap + choose_item(UNITS, rng)
    if variant < 0.33:
        return choose_item((f"{sample_word(rng)}_{number}", f"{number}_{sample_word(rng)}"), rng)
    extra = _sample_letter(rng, is_printed) if variant < 0.55 else _sample_symbol(rng)
    if (position := rng.random()) < 0.12:
        return number + extra + fill_pattern("#?", rng)
    # A trailing handwritten "=" is a terminator.
    return (
        extra + gap + number if position < 0.56 or (extra == "=" and not is_printed) else number + gap + extra
    )


def _sample_letter(rng: Generator, is_printed: bool) -> str:
    excluded = AMBIGUOUS_PRINTED_LETTERS if is_printed else AMBIGUOUS_HANDWRITTEN_LETTERS
    while (
        letter := choose_item(choose_item((string.ascii_letters, "ABBCDDEFPabbcd"), rng), rng)
    ) in excluded:
        pass
    return letter


def _sample_symbol(rng: Generator) -> str:
    if (variant := rng.random()) < 0.3:
        return choose_item("~~~??*✓=#±≤≥≈'" + CROSS, rng)
    return choose_item(COMMON_SYMBOLS, rng) if variant < 0.5 else ARBITRARY_SYMBOL
