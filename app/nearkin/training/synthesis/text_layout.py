"""Placement of glyphs along a baseline, with ligatures and strikethroughs. Lengths are in digit heights."""

import numpy as np
from numpy.random import Generator

from nearkin.core.arrays import Floats
from nearkin.ocr.numbers.vocabulary import DIGITS, STRIKETHROUGH_TOKEN, UNKNOWN_TOKEN
from nearkin.training.synthesis.charset import RAISED_POINT
from nearkin.training.synthesis.glyph_geometry import (
    SyntheticGlyph,
    compute_x_range,
    sample_arc,
    sample_polylines,
)
from nearkin.training.synthesis.writer import Writer

# Where the pen leaves a glyph: the weight of y in the direction (1, weight) of the exit point.
EXIT_DIRECTIONS = {"0": -1.5, "5": -1.0, "8": -1.0, "2": 0.7, "1": 1.0, UNKNOWN_TOKEN: 0.8}
POINTS = frozenset(".," + RAISED_POINT)


def lay_out_text(text: str, writer: Writer) -> list[SyntheticGlyph]:
    """Return the glyphs of `text` from x = 0, and their unlabeled ligatures."""
    rng, glyphs = writer.rng, list[SyntheticGlyph]()
    x = baseline_drift = 0.0
    slope, growth = rng.normal(0, 0.025) * writer.jitter, rng.normal(-0.01, 0.025) * writer.jitter
    for index, character in enumerate(text):
        if character in " _":
            x += rng.uniform(0.9, 2.2) if character == " " else rng.uniform(0.2, 0.7)
            continue
        glyph, offset = writer.draw_glyph(character), index - len(text) / 2
        points = (glyph.points - (0, 0.5)) * np.exp(growth * offset)
        if not index and len(text) > 2 and not glyph.is_filled and rng.random() < 0.05:  # an enlarged initial
            points = (points - (0, 0.5)) * (rng.uniform(1, 1.3), rng.uniform(1.15, 1.6)) + (0, 0.5)
        left, right = points[:, 0].min(), points[:, 0].max()
        points += x - left, 0.5 + baseline_drift + slope * offset
        x += right - left + _sample_gap(text[index : index + 2], right - left, writer)
        baseline_drift += rng.normal(0, 0.025 * writer.jitter)
        points[:, 0] -= writer.slant * (points[:, 1] - 0.5)
        if index and writer.ligature_probability:
            previous = text[index - 1]
            probability = writer.ligature_probability * (1.5 if previous in "05" else 0.6)
            if (pair := previous + character).isascii() and pair.isalnum() and rng.random() < probability:
                glyphs.append(SyntheticGlyph("", _draw_ligature(glyphs[-1], points, rng)))
        glyphs.append(glyph._replace(points=points, is_letter=character.isalpha()))
    return glyphs


def _sample_gap(pair: str, width: float, writer: Writer) -> float:
    """Return the gap after the first character of `pair`, whose glyph is `width` wide."""
    rng = writer.rng
    gap = writer.gap + rng.normal(0, 0.01 + 0.06 * writer.jitter)
    if writer.is_printed:
        return gap + rng.uniform(0, 0.15) * ("1" in pair)  # tabular figures
    if not POINTS.isdisjoint(pair):
        is_tight = rng.random() < 0.3
        gap = rng.uniform(0.03, 0.12) if is_tight else max(gap, 0.06) + rng.uniform(0, 0.1)
        return gap - rng.uniform(0, 0.15) * ("," in pair)
    if width < 0.3 or pair[1:] in (
        "1",
        ":",
        "(",
        ")",
    ):  # a narrow glyph that touched its neighbor would vanish
        return max(gap, 0.13) + rng.uniform(0, 0.14) * (width < 0.15)
    if not all(character in DIGITS or character.isalpha() for character in pair):
        return max(gap, 0.07)
    return gap - rng.uniform(0, 0.2) * (pair == "00" and writer.ligature_probability > 0)


def _draw_ligature(previous: SyntheticGlyph, points: Floats, rng: Generator) -> Floats:
    exit_weight, entry_weight = EXIT_DIRECTIONS.get(previous.label, 0.0), rng.uniform(0, 2.5)
    if previous.label == "0" and rng.random() < 0.25:  # a run of loops, joined at the baseline
        exit_weight, entry_weight = 1.5, -rng.uniform(0, 1.5)
    start = previous.points[(previous.points @ (1, exit_weight)).argmax()]
    return sample_arc(start, points[(points @ (1, entry_weight)).argmin()], rng.normal(-0.08, 0.1))


def strike_through(glyphs: list[SyntheticGlyph], rng: Generator) -> list[SyntheticGlyph]:
    """Cross the glyphs out with horizontal strokes, diagonals or a zigzag."""
    (left, right), variant, uniform = compute_x_range(glyphs), rng.random(), rng.uniform
    left, right = left - uniform(0.05, 0.35), right + uniform(0.05, 0.35)
    is_wide = right - left > 1.2  # one stroke through a single digit could be the bar of a 7
    if variant < 0.6 and is_wide:
        drop = rng.normal(-0.05, 0.12)
        ys = (uniform(0.38, 0.62),) if variant < 0.45 else (uniform(0.25, 0.45), uniform(0.55, 0.75))
        strokes = [sample_arc((left, y - drop), (right, y + drop), rng.normal(0, 0.015)) for y in ys]
    elif variant < 0.75:
        strokes = [sample_arc((left, uniform(0.8, 1.2)), (right, uniform(-0.2, 0.2)), 0.02)]
        if variant < 0.68 or not is_wide:
            strokes.append(sample_arc((left, uniform(-0.2, 0.2)), (right, uniform(0.8, 1.2)), 0.02))
    else:
        count = rng.integers(5, 13)
        ramp, zigzag = np.linspace(0, 1, count), np.arange(count) % 2 + rng.normal(0, 0.12, count)
        vertices = np.stack((ramp, zigzag) if variant < 0.88 else (zigzag, 0.1 + 0.8 * ramp), 1)
        strokes = [sample_polylines(vertices * (right - left, 1) + (left, 0))]
    struck = [glyph._replace(label=glyph.label and STRIKETHROUGH_TOKEN) for glyph in glyphs]
    return [*struck, SyntheticGlyph("", np.vstack(strokes))]
