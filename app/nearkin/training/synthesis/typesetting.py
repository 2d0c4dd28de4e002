"""Printed glyphs."""

import numpy as np
from numpy.random import Generator

from nearkin.core.arrays import Floats
from nearkin.ocr.numbers.vocabulary import DIGITS
from nearkin.training.synthesis.charset import (
    CROSS,
    DOUBLE_DASH,
    FRACTION_PARTS,
    MINUS_SIGN,
    RAISED_POINT,
    RISING_DASH,
    get_label,
)
from nearkin.training.synthesis.glyph_geometry import SyntheticGlyph, normalize_points
from nearkin.training.synthesis.glyph_library import GlyphLibrary
from nearkin.training.synthesis.random_choice import choose_item
from nearkin.training.synthesis.writer import Writer


class Typeface(Writer):
    """One font, with a random width and tracking, and sometimes old-style (text) figures."""

    is_printed = True

    def __init__(self, library: GlyphLibrary, rng: Generator) -> None:
        self.rng, self._library, self._font = rng, library, choose_item(library.printed_fonts, rng)
        self._width = rng.uniform(0.5, 0.8) if rng.random() < 0.12 else float(np.exp(rng.normal(-0.03, 0.1)))
        self._x_height = rng.uniform(0.62, 0.75) if rng.random() < 0.07 else None
        self._point_rise = rng.uniform(0.3, 0.55) if rng.random() < 0.7 else rng.uniform(0.55, 0.85)
        self.gap = rng.uniform(0.05, 0.26) * self._width

    def draw_character(self, character: str) -> SyntheticGlyph:
        points = self._get_shape(character) * (self._width, 1)
        return SyntheticGlyph(get_label(character), points, is_filled=True, is_printed=True)

    def _get_shape(self, character: str) -> Floats:
        if character in (DOUBLE_DASH, RISING_DASH) or (
            character == MINUS_SIGN and character not in self._font
        ):
            character = "-"
        elif character == CROSS:
            character = choose_item(CROSS + "xX", self.rng)
        elif character == RAISED_POINT:
            return self._get_shape(".") - (0, self._point_rise)
        elif character in FRACTION_PARTS and (character not in self._font or self.rng.random() < 0.15):
            return self.compose_fraction(FRACTION_PARTS[character])
        elif character in DIGITS and self._x_height:
            return self._get_text_figure(character, self._x_height)
        if character in self._font:
            return self._font[character]
        return self.choose_symbol(self._library.printed_symbols, character)

    def _get_text_figure(self, digit: str, x_height: float) -> Floats:
        """0, 1 and 2 have x-height, 6 and 8 ascend, and the others descend."""
        has_serifs = np.ptp(self._font["I"][:, 0]) > 0.33
        points = normalize_points(self._font["I" if digit == "1" and has_serifs else digit])
        if digit in "012":
            points = points * (0.9, x_height)
        return points + (0, 0 if digit in "68" else 1 - x_height)
