"""Handwritten glyphs in the style of one synthetic writer."""

import numpy as np
from numpy.random import Generator

from nearkin.core.arrays import Floats
from nearkin.ocr.numbers.vocabulary import DIGITS, UNKNOWN_TOKEN
from nearkin.training.synthesis import line_templates, stroke_templates
from nearkin.training.synthesis.charset import ARBITRARY_SYMBOL, FRACTION_PARTS, RAISED_POINT, get_label
from nearkin.training.synthesis.glyph_geometry import (
    SyntheticGlyph,
    normalize_points,
    sample_arc,
    sample_polylines,
)
from nearkin.training.synthesis.glyph_library import GlyphLibrary
from nearkin.training.synthesis.punctuation_strokes import PROCEDURAL_CHARACTERS, draw_punctuation
from nearkin.training.synthesis.random_choice import choose_item
from nearkin.training.synthesis.writer import Writer

DIGIT_TEMPLATES = [
    (*upright, *cursive)
    for upright, cursive in zip(stroke_templates.DIGIT_TEMPLATES, line_templates.CURSIVE_DIGITS, strict=True)
]
WARP_TERM_SCALES = np.array([[0.4], [0.6], [1], [1.2], [1.2]])  # of x, y, x², y² and xy
MIN_POINT_PRESSURE = 0.55  # an invisible point would teach the network to read one into any gap


class HandwritingStyle(Writer):
    is_printed = False

    def __init__(self, library: GlyphLibrary, rng: Generator) -> None:
        self.rng, self._library, self._font = rng, library, choose_item(library.handwritten_fonts, rng)
        self._allographs: dict[str, Floats] = {}
        self._is_filled = rng.random() < 0.05
        self._is_segmented = not self._is_filled and rng.random() < 0.025
        self._template_probability = choose_item((0.05, 0.3, 0.55, 0.8), rng)
        is_narrow = rng.random() < 0.07
        self._width = rng.uniform(0.4, 0.7) if is_narrow else float(np.exp(rng.normal(0.02, 0.24)))
        self._zero_size = rng.uniform(0.42, 0.85) if rng.random() < 0.35 else 1
        self._descender = rng.uniform(0, 0.55) if rng.random() < 0.35 else 0
        self.gap = rng.uniform(*choose_item(((-0.08, 0.12), (0.05, 0.3), (0.12, 0.6)), rng)) * min(
            self._width, 1
        )
        self.slant = (
            rng.uniform(0.4, 0.85) if rng.random() < 0.09 else min(max(rng.normal(0.1, 0.2), -0.35), 0.75)
        )
        self.jitter = rng.uniform(0.3, 1.5) / (1 + 2 * self._is_segmented)
        if rng.random() < 0.28 and not (self._is_filled or self._is_segmented or is_narrow):
            self.ligature_probability = rng.uniform(0.2, 0.8)

    def draw_character(self, character: str) -> SyntheticGlyph:
        rng, label = self.rng, get_label(character)
        if character in PROCEDURAL_CHARACTERS:
            pressure = rng.uniform(MIN_POINT_PRESSURE, 1) if character in ".," + RAISED_POINT else 1
            return SyntheticGlyph(label, draw_punctuation(character, rng), pressure=pressure)
        if character in FRACTION_PARTS:
            return SyntheticGlyph(label, self.compose_fraction(FRACTION_PARTS[character]))
        if character not in self._allographs or rng.random() < 0.4:
            is_digit = character in DIGITS
            self._allographs[character] = (
                self._draw_digit(int(character)) if is_digit else self._draw_other(character)
            )
        points = self._warp_points(self._allographs[character])
        size, width = np.exp(rng.normal(0, 0.095 * self.jitter)), self._width * np.exp(rng.normal(0, 0.13))
        if character not in DIGITS:  # the aspect ratio distinguishes some symbols from digits
            width = width**0.4
        elif character == "1" and rng.random() < 0.2:
            size *= rng.uniform(1, 1.35)
        elif character == "0" and self._is_segmented:  # wider, it would be a check box
            width = min(width, 1)
        elif character == "0":  # a small zero is round or flat
            size, width = size * self._zero_size, width * self._zero_size ** -rng.uniform(0, 0.8)
            if rng.random() < 0.1:  # open at the top or the left
                opening = points[(points @ (rng.uniform(-0.3, 3), 1)).argmin()]
                points = points[np.hypot(*(points - opening).T) > rng.uniform(0.08, 0.22)]
        descender = (
            self._descender
            * rng.uniform(0.4, 1)
            * (1 if character in "79" else rng.random() * (character in "345"))
        )
        rise = (1 - size) * rng.uniform(0, 0.7) + rng.standard_t(5) * 0.036 * self.jitter
        height = size + 0.7 * descender
        points = points * (size * width, height) + (0, 1 + descender - rise - height)
        return SyntheticGlyph(label, points, is_filled=self._is_filled and character in DIGITS)

    def draw_template_letter(self) -> SyntheticGlyph:
        """Draw a letter that resembles no digit."""
        return SyntheticGlyph(
            UNKNOWN_TOKEN, self._trace_template(line_templates.LETTERS, (0.5, 1.2)), is_letter=True
        )

    def _draw_digit(self, digit: int) -> Floats:
        rng = self.rng
        if self._is_filled:
            return choose_item(self._library.filled_digits[digit], rng)
        if self._is_segmented:
            return self._trace_template(line_templates.SEGMENT_DIGITS[digit], (0.4, 0.7))
        if rng.random() < self._template_probability * (0.6 if digit in (3, 6, 8) else 1):
            aspect_ratios = (0.5, 1.3) if digit == 0 else (0.3, 0.9) if digit == 1 else (0.45, 1.1)
            return self._trace_template(DIGIT_TEMPLATES[digit], aspect_ratios)
        if rng.random() < 0.1:
            return normalize_points(self._font[str(digit)])
        points = choose_item(self._library.digit_skeletons[digit], rng)
        # Remove most of the MNIST writer's slant, since the line applies its own.
        xs, ys = points.T
        centered_ys = ys - ys.mean()
        slope = float(xs @ centered_ys) / max(float(centered_ys @ centered_ys), 1e-3)
        points = points @ np.array([[1, 0], [-0.65 * slope, 1]])
        if rng.random() < self._template_probability + 0.15:
            points = _add_regional_strokes(digit, points, rng)
        return normalize_points(points)

    def _draw_other(self, character: str) -> Floats:
        rng = self.rng
        if character in line_templates.SYMBOLS and not (character in "$?" and rng.random() < 0.3):
            templates, aspect_ratios, heights = line_templates.SYMBOLS[character]
            points = self._trace_template(templates, aspect_ratios) * rng.uniform(*heights)
            return np.asarray(points + (0, 0.5 - points[:, 1].max() / 2))
        if character == ARBITRARY_SYMBOL and rng.random() < 0.45:
            return self._trace_template(line_templates.OTHER_SYMBOLS, (0.7, 1.6)) * rng.uniform(0.7, 1.15)
        if character in self._font:
            return self._font[character]
        return self.choose_symbol(self._library.symbol_skeletons, character)

    def _trace_template(self, templates: tuple[str, ...], aspect_ratios: tuple[float, float]) -> Floats:
        curves = stroke_templates.trace_template(choose_item(templates, self.rng), self.rng, aspect_ratios)
        return normalize_points(sample_polylines(*(curve * 0.65 for curve in curves)))

    def _warp_points(self, points: Floats) -> Floats:
        """Apply a random quadratic warp, and sometimes a sinusoidal one that changes the local proportions."""
        xs, ys = points[:, 0] - points[:, 0].max() / 2, points[:, 1] - 0.5
        terms = np.array([xs, ys, xs * xs - 0.08, ys * ys - 0.08, xs * ys]).T
        points = points + terms @ (self.rng.normal(0, 0.115 * self.jitter**0.5, (5, 2)) * WARP_TERM_SCALES)
        if self.rng.random() < 0.5:
            phases = points @ self.rng.normal(0, 4.5, (2, 3)) + self.rng.uniform(0, 7, 3)
            points += np.sin(phases) @ self.rng.normal(0, 0.024 * self.jitter, (3, 2))
        return np.asarray(points)


def _add_regional_strokes(digit: int, points: Floats, rng: Generator) -> Floats:
    """Add what American digits lack: the upstroke and foot of a 1, the bar of a 7, a hook, or a long tail."""
    top, bottom, uniform = points[points[:, 1].argmin()], points[points[:, 1].argmax()], rng.uniform
    strokes = []
    if digit == 1 and np.ptp(points[:, 0]) < 0.3:
        drop = uniform(0.15, 0.95)
        strokes.append(
            sample_arc(top - (uniform(0.15, 0.3) + 0.35 * drop * uniform(), -drop), top, uniform(-0.16, 0.03))
        )
        if rng.random() < 0.2:
            start = bottom - (uniform(0.15, 0.55), uniform(-0.05, 0.05))
            strokes.append(sample_arc(start, bottom + (uniform(0.15, 0.55), uniform(-0.1, 0.03)), 0.04))
    elif digit == 7 and len(stem := points[abs(points[:, 1] - 0.57) < 0.13, 0]) and np.ptp(stem) < 0.25:
        center, direction = (
            points[abs(points[:, 1] - uniform(0.4, 0.62)).argmin()],
            np.array([1, uniform(-0.3, 0.1)]),
        )
        ends = center - direction * uniform(0.05, 0.4), center + direction * uniform(0.12, 0.55)
        strokes.append(sample_arc(*ends, uniform(-0.06, 0.06)))
    elif digit == 9:
        strokes.append(
            sample_arc(bottom, bottom - (uniform(0.2, 0.55), uniform(-0.03, 0.2)), uniform(0.1, 0.35))
        )
    elif digit in (2, 5):
        part = points[(points[:, 1] < 0.3) == (digit == 5)]
        end = part[part[:, 0].argmax()]
        strokes.append(sample_arc(end, end + (uniform(0.1, 0.45), uniform(-0.25, 0.03)), uniform(-0.15, 0.1)))
    return np.vstack([points, *strokes])
