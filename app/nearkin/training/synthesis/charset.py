"""The characters that synthetic lines contain, and the label of each."""

# ruff: noqa: RUF001

import string

from nearkin.ocr.numbers.vocabulary import DIGITS, FILLER_TOKEN, NUMBER_SYMBOLS, PUNCTUATION, UNKNOWN_TOKEN


def _expand_range(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


RAISED_POINT, MINUS_SIGN, CROSS = "·", "−", "×"
DOUBLE_DASH, RISING_DASH = "═", "╱"  # handwritten terminators of an amount
ARBITRARY_SYMBOL = "\N{REPLACEMENT CHARACTER}"  # the writer picks any out-of-vocabulary symbol
SUPERSCRIPTS = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹", DIGITS, strict=True))
FRACTION_PARTS = {"½": "12", "¼": "14", "¾": "34", "⅓": "13", "⅔": "23", "⅛": "18", "⅜": "38", "⅕": "15"}

# Never synthesized, so that benchmarks can measure the rejection of unseen symbols.
HELD_OUT_SYMBOLS = "¶₫₭₮₴₸∑∂∇≅⊕∴♠♪☂✈⇒↗ΨξЖђ"
# Rendered in every printed font that has them.
COMMON_SYMBOLS = "!\"#&'=?@[]\\^{}~¢¥§©«»¬®±µ÷†‡‰′″™≈≠≤≥√∞ªéèñüçßÅØ"
# Rendered in the symbol fonts. Lookalikes of vocabulary characters (omicron, Cyrillic ze, bars, dots) are omitted.
RARE_SYMBOLS = "".join(
    character
    for character in (
        "ΓΔΛΞΠΣΦΩαβγεζηκλπρτφχψωБДИЙЛФЦШЩЪЫЮЯджийлпфцшщыюя₡₢₣₥₦₧₨₩₪₱₲₳₵₹₺₽₿฿№℃℉℅∀∃∆∈∏∝∠∧∨∩∪∫∵≃≡≪≫⊂⊃⊗⊥⋈"
        "■□▣▤▲△▶▷▼▽◀◁◆◇◈◉◐★☆☎☐☑☒☺☼♀♂♣♥♦♫⚠✂✉✎✓✔✚✦✪❖❤➔➤"
        + _expand_range(0x2190, 0x21AA)  # arrows
        + _expand_range(0x21D0, 0x21D5)
    )
    if character not in HELD_OUT_SYMBOLS
)
ASCII_CHARACTERS = DIGITS + PUNCTUATION + string.ascii_letters + "$<>*#&?@"
PRINTED_CHARACTERS = ASCII_CHARACTERS + NUMBER_SYMBOLS + COMMON_SYMBOLS + MINUS_SIGN + CROSS + "⅓⅔⅛"

_LABELS = {character: character for character in DIGITS + PUNCTUATION + NUMBER_SYMBOLS} | {
    RAISED_POINT: ".",
    MINUS_SIGN: "-",
    DOUBLE_DASH: "-",
    RISING_DASH: "-",
    CROSS: FILLER_TOKEN,
    "*": FILLER_TOKEN,
}


def get_label(character: str) -> str:
    """Return the vocabulary entry that the network must emit for `character`."""
    return _LABELS.get(character, UNKNOWN_TOKEN)
