"""The base class of handwriting and print styles, and the glyphs that both compose from digits."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.random import Generator

from nearkin.core.arrays import Floats
from nearkin.training.synthesis.charset import COMMON_SYMBOLS, RARE_SYMBOLS, SUPERSCRIPTS, get_label
from nearkin.training.synthesis.glyph_geometry import SyntheticGlyph, normalize_points, sample_arc
from nearkin.training.synthesis.random_choice import choose_item


class Writer(ABC):
    """The style of one line. Lengths are in digit heights."""

    gap: float  # between glyphs
    slant: float = 0.0  # dx per unit upward
    jitter: float = 0.0  # scales the variation between glyphs
    ligature_probability: float = 0.0
    is_printed: bool
    rng: Generator

    def draw_glyph(self, character: str) -> SyntheticGlyph:
        if character not in SUPERSCRIPTS:
            return self.draw_character(character)
        digit = self.draw_character(SUPERSCRIPTS[character])
        size = self.rng.uniform(0.45, 0.68) if self.is_printed else self.rng.uniform(0.35, 0.58)
        top = self.rng.uniform(-0.3, 0.02) if self.is_printed else self.rng.uniform(-0.45, -0.15)
        points = normalize_points(digit.points) * size + (0, top)
        return digit._replace(label=get_label(character), points=points)

    @abstractmethod
    def draw_character(self, character: str) -> SyntheticGlyph:
        """Draw any character of `charset` except a superscript."""

    def choose_symbol(self, shapes: dict[str, list[Floats]], character: str | None = None) -> Floats:
        """Return a shape of `character`. Without one, return any out-of-vocabulary symbol."""
        while character not in shapes:
            character = choose_item(choose_item((COMMON_SYMBOLS, RARE_SYMBOLS), self.rng), self.rng)
        return choose_item(shapes[character], self.rng)

    def compose_fraction(self, digits: str) -> Floats:
        """Draw two small digits around a slash, or above and below a bar."""
        uniform = self.rng.uniform
        numerator, denominator = (
            normalize_points(self.draw_character(digit).points) * uniform(0.42, 0.66) for digit in digits
        )
        numerator_width, denominator_width = numerator[:, 0].max(), denominator[:, 0].max()
        if self.rng.random() < 0.25:
            half_width, gap = (
                max(numerator_width, denominator_width) / 2 + uniform(0, 0.15),
                uniform(0.07, 0.17),
            )
            bar = sample_arc((-half_width, 0.5), (half_width, 0.5 + self.jitter * uniform(-0.12, 0.05)), 0)
            numerator += (-numerator_width / 2, 0.5 - gap - numerator[:, 1].max())
            denominator += (-denominator_width / 2, 0.5 + gap)
        else:
            half_width = uniform(0.13, 0.42)
            bar = sample_arc((-half_width, uniform(0.9, 1.2)), (half_width, uniform(-0.2, 0.1)), 0)
            numerator += (-numerator_width - uniform(0.02, 0.2), uniform(-0.2, 0.03))
            denominator += (uniform(0.05, 0.22), uniform(0.97, 1.25) - denominator[:, 1].max())
        if self.is_printed:  # filled shapes are not dilated by the pen, so thicken the bar
            bar = np.vstack([bar + offset for offset in np.arange(0, uniform(0.02, 0.06), 0.01)])
        return np.vstack([numerator, bar, denominator])
