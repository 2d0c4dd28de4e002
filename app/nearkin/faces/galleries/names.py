"""Validation, normalization and ordering of gallery names and people's names."""

import re
import unicodedata

from nearkin.errors import BadInput, Forbidden

DEMO_GALLERY, DEFAULT_GALLERY = "demo", "default"
GALLERY_NAME_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
UNSTORABLE_CHARACTERS = re.compile("[\0\ud800-\udfff]")
# Letters and apostrophes that Unicode does not decompose, and what people type for them.
LETTER_FOLDS = str.maketrans("øłđðħŧŋə\u0131\u2018\u2019\u02bc", "olddhtnei'''") | str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th"}
)


def validate_gallery_name(name: str) -> None:
    if not GALLERY_NAME_PATTERN.fullmatch(name):
        raise BadInput(
            "bad_gallery_name",
            "A gallery name must have 1 to 64 ASCII letters, digits, dots, dashes or underscores, "
            "and start with a letter or a digit.",
        )


def validate_writable_gallery(name: str) -> None:
    validate_gallery_name(name)
    if name == DEMO_GALLERY:
        raise Forbidden("read_only_gallery", "The demo gallery is read-only. Use another, such as default.")


def validate_person_name(name: str, max_length: int | None = None) -> None:
    if not name.strip() or UNSTORABLE_CHARACTERS.search(name):
        raise BadInput("bad_name", "A person's name must be Unicode text that is not blank and has no NUL.")
    if max_length is not None and len(name) > max_length:
        raise BadInput(
            "name_too_long",
            f"The name has {len(name):,} characters; the limit is {max_length} (NEARKIN_MAX_NAME_LENGTH).",
        )


def normalize_name(name: str) -> str:
    """Return `name` as it is stored: in NFC, without leading or trailing whitespace or zero-width characters."""
    return unicodedata.normalize("NFC", re.sub(r"^[\s\u200b\ufeff]+|[\s\u200b\ufeff]+$", "", name))


def get_natural_sort_key(name: str) -> tuple[object, ...]:
    """Return a sort key that ignores case and diacritics, and puts 2 before 10."""
    parts = re.split(r"([0-9]{1,18})", fold_name(name))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def fold_name(name: str) -> str:
    """Remove case and diacritics from `name`, for sorting and searching."""
    decomposed = unicodedata.normalize("NFKD", name.casefold())
    return "".join(char for char in decomposed if not unicodedata.combining(char)).translate(LETTER_FOLDS)


def split_search_terms(search: str) -> list[str]:
    """Return the folded words of `search`. A name matches if it contains each of them, in any order."""
    return fold_name(search).replace(",", " ").split()
