"""Seeded datasets of synthetic tiles."""

from collections.abc import Callable

import numpy as np
from tqdm import trange

from nearkin.core.arrays import Pixels
from nearkin.ocr.digits.datasets import DigitDataset
from nearkin.ocr.digits.embedding import MULTIPLE_DIGITS_CLASS, NON_DIGIT_CLASS
from nearkin.ocr.digits.normalization import TILE_SIDE_PX, normalize_tile
from nearkin.training.synthesis import augmentation
from nearkin.training.synthesis.fonts import NON_DIGIT_CHARACTERS
from nearkin.training.synthesis.stroke_templates import draw_digit, draw_non_digit

STROKE_DIGITS = (
    *range(10),
    1,
    2,
    4,
    7,
    9,
)  # digits whose forms vary most between countries are drawn twice as often
FRAGMENT_DIGITS = (0, 2, 4, 5, 6, 8)  # a fragment of any other digit can be a valid 1 or 7

type LabeledGlyph = tuple[Pixels, int]


class DigitSynthesizer:
    """Samples labeled glyphs from `handwritten` digits, `font_glyphs` (which may be empty) and stroke templates."""

    def __init__(self, handwritten: DigitDataset, font_glyphs: dict[str, list[Pixels]], seed: int) -> None:
        self._handwritten, self._font_glyphs = handwritten, font_glyphs
        self._rng = np.random.default_rng(seed)

    def generate_tiles(
        self, sample_glyph: Callable[[], LabeledGlyph], count: int, *, degrade: bool = True
    ) -> DigitDataset:
        """Normalize `count` glyphs from one of the `sample_` methods, as recognition does with real ones."""
        tiles, labels = np.empty((count, TILE_SIDE_PX, TILE_SIDE_PX), np.uint8), np.empty(count, np.uint8)
        for index in trange(count, desc=f"Synthesizing ({sample_glyph.__name__})", leave=False, disable=None):
            glyph, labels[index] = sample_glyph()
            tiles[index] = normalize_tile(augmentation.degrade_glyph(glyph, self._rng) if degrade else glyph)
        return DigitDataset(tiles, labels)

    def generate_mixture(self, count: int) -> DigitDataset:
        """Return about `count` degraded examples from all samplers, shuffled."""
        fractions = {
            self.sample_handwritten: 0.3,
            self.sample_strokes: 0.29,
            self.sample_non_digit: 0.22,
            self.sample_multiple_digits: 0.11,
        }
        if self._font_glyphs:
            fractions |= {self.sample_printed: 0.03, self.sample_defocused: 0.05}
        parts = [
            self.generate_tiles(
                sample_glyph, int(count * fraction), degrade=sample_glyph != self.sample_defocused
            )
            for sample_glyph, fraction in fractions.items()
        ]
        examples = DigitDataset.concatenate(*parts)
        return examples[self._rng.permutation(len(examples))]

    def generate_jittered(self) -> DigitDataset:
        """Return a slightly warped copy of every handwritten digit."""
        tiles = [augmentation.jitter_tile(tile, self._rng) for tile in self._handwritten.tiles]
        return DigitDataset(np.array(tiles), self._handwritten.labels)

    def sample_handwritten(self) -> LabeledGlyph:
        row = self._rng.integers(len(self._handwritten))
        glyph = augmentation.apply_elastic_warp(self._handwritten.tiles[row], self._rng)
        return glyph, int(self._handwritten.labels[row])

    def sample_strokes(self) -> LabeledGlyph:
        digit = STROKE_DIGITS[self._rng.integers(len(STROKE_DIGITS))]
        return draw_digit(digit, self._rng), digit

    def sample_printed(self) -> LabeledGlyph:
        digit = int(self._rng.integers(10))
        return self._sample_font_glyph(str(digit)), digit

    def sample_defocused(self) -> LabeledGlyph:
        """Sample a strongly defocused printed digit, like small print in a photo."""
        glyph, digit = self.sample_printed()
        return augmentation.defocus_glyph(glyph, self._rng, self._rng.uniform(0.05, 0.11)), digit

    def sample_non_digit(self) -> LabeledGlyph:
        """Sample noise, a digit with ruling lines, a fragment of a digit, a letter or a symbol."""
        choice = self._rng.random()
        if choice < 0.05:
            return augmentation.generate_blobs(self._rng), NON_DIGIT_CLASS
        if choice < 0.1:
            return augmentation.add_ruling_lines(self._sample_digit()[0], self._rng), NON_DIGIT_CLASS
        if choice < 0.22:
            glyph, digit = self._sample_digit()
            fragment = augmentation.crop_glyph(augmentation.cut_fragment(glyph, self._rng))
            if digit in FRAGMENT_DIGITS and fragment.shape[1] > 0.3 * fragment.shape[0]:
                return fragment, NON_DIGIT_CLASS
        if choice < 0.4 and self._font_glyphs:
            character = NON_DIGIT_CHARACTERS[self._rng.integers(len(NON_DIGIT_CHARACTERS))]
            return self._sample_font_glyph(character), NON_DIGIT_CLASS
        return draw_non_digit(self._rng), NON_DIGIT_CLASS

    def sample_multiple_digits(self) -> LabeledGlyph:
        """Sample two adjacent digits, or sometimes three."""
        glyphs = [self._sample_digit()[0] for _ in range(2 + (self._rng.random() < 0.1))]
        return augmentation.concatenate_glyphs(glyphs, self._rng), MULTIPLE_DIGITS_CLASS

    def _sample_digit(self) -> LabeledGlyph:
        choice = self._rng.random()
        if choice < 0.1 and self._font_glyphs:
            return self.sample_printed()
        return self.sample_strokes() if choice < 0.4 else self.sample_handwritten()

    def _sample_font_glyph(self, character: str) -> Pixels:
        glyphs = self._font_glyphs[character]
        glyph = glyphs[self._rng.integers(len(glyphs))]
        return augmentation.apply_elastic_warp(glyph, self._rng, self._rng.uniform(0.1, 0.8))
