"""Composition of one random field: its content, its viewport and its clutter. Lengths are in digit heights."""

import numpy as np
from numpy.random import Generator

from nearkin.ocr.numbers.vocabulary import UNKNOWN_TOKEN
from nearkin.training.synthesis import text_sampler
from nearkin.training.synthesis.clutter import add_clutter
from nearkin.training.synthesis.combs import compose_comb
from nearkin.training.synthesis.glyph_geometry import (
    SyntheticGlyph,
    compute_x_range,
    sample_arc,
    sample_ellipse,
)
from nearkin.training.synthesis.glyph_library import GlyphLibrary
from nearkin.training.synthesis.handwriting import HandwritingStyle
from nearkin.training.synthesis.random_choice import choose_item, choose_weighted
from nearkin.training.synthesis.scene import Scene
from nearkin.training.synthesis.text_layout import lay_out_text, strike_through
from nearkin.training.synthesis.typesetting import Typeface
from nearkin.training.synthesis.writer import Writer

CONTENT_WEIGHTS = {
    "number": 61,
    "comb": 8,
    "non_number": 10,
    "contaminated": 15,
    "rotated": 1.4,
    "inverted": 0.6,
    "blank": 4,
}
PRINT_PROBABILITIES = {"comb": 0.1, "non_number": 0.3, "contaminated": 0.6}
DEFAULT_PRINT_PROBABILITY = 0.2
# Quarter turns after which a digit resembles no other. Rejecting these lets the page reader find the orientation.
DISTINCT_QUARTER_TURNS = {
    "2": (1, 3),
    "3": (1, 2, 3),
    "4": (1, 2, 3),
    "5": (1, 3),
    "7": (1, 2, 3),
    "8": (1, 3),
}


def compose_scene(library: GlyphLibrary, rng: Generator) -> Scene:
    content, typeface = choose_weighted(CONTENT_WEIGHTS, rng), Typeface(library, rng)
    is_printed = rng.random() < PRINT_PROBABILITIES.get(content, DEFAULT_PRINT_PROBABILITY)
    writer = typeface if is_printed else HandwritingStyle(library, rng)
    scene = compose_comb(writer) if content == "comb" else Scene([], writer.slant)
    match content:
        case "number":
            scene.glyphs = lay_out_text(text_sampler.sample_number(rng), writer)
            _add_annotations(scene, writer, typeface)
        case "non_number":
            scene.glyphs = _draw_non_number(writer)
        case "contaminated":
            scene.glyphs = lay_out_text(
                text_sampler.sample_contaminated_number(rng, is_printed=is_printed), writer
            )
        case "rotated":
            scene.glyphs = [_draw_rotated_digit(writer)]
        case "inverted":
            glyphs = lay_out_text(text_sampler.sample_number(rng), writer)
            scene.glyphs, scene.is_inverted = [glyph._replace(label=UNKNOWN_TOKEN) for glyph in glyphs], True
    scene.viewport = _sample_viewport(*compute_x_range(scene.glyphs), rng)
    add_clutter(scene, writer, typeface)
    return scene


def _draw_non_number(writer: Writer) -> list[SyntheticGlyph]:
    rng = writer.rng
    if isinstance(writer, HandwritingStyle) and rng.random() < 0.2:
        letter, suffix = (
            writer.draw_template_letter(),
            lay_out_text(choose_item(("", "", "", "+", "-"), rng), writer),
        )
        return [letter, *(glyph.transform(compute_x_range([letter])[1] + 0.12) for glyph in suffix)]
    return lay_out_text(text_sampler.sample_non_number(rng, is_printed=writer.is_printed), writer)


def _draw_rotated_digit(writer: Writer) -> SyntheticGlyph:
    digit = choose_item(list(DISTINCT_QUARTER_TURNS), writer.rng)
    glyph, rotation = writer.draw_glyph(digit), 1j ** choose_item(DISTINCT_QUARTER_TURNS[digit], writer.rng)
    points = (glyph.points - glyph.points.mean(0)) @ [1, 1j] * rotation + 0.5j
    return glyph._replace(label=UNKNOWN_TOKEN, points=points.view(np.float64).reshape(-1, 2))


def _add_annotations(scene: Scene, writer: Writer, typeface: Writer) -> None:
    """Sometimes add a crossed-out number, a printed label or unit, a circle or an underline."""
    rng, uniform = writer.rng, writer.rng.uniform
    (left, right), variant = compute_x_range(scene.glyphs), rng.random()
    if variant < 0.045:
        struck = strike_through(lay_out_text(text_sampler.fill_pattern("#??", rng), writer), rng)
        start, end = compute_x_range(struck)
        dx = left - end - uniform(0.1, 0.9) if rng.random() < 0.8 else right - start + uniform(0.1, 0.9)
        scene.glyphs = [glyph.transform(dx) for glyph in struck] + (
            scene.glyphs if rng.random() < 0.85 else []
        )
    elif variant < 0.08:
        is_label, size = variant < 0.072, uniform(0.45, 1)
        text = text_sampler.sample_form_label(rng) if is_label else choose_item(("kg", "cm", "mm", "km"), rng)
        glyphs = lay_out_text(text, typeface)
        dx = (
            left - compute_x_range(glyphs)[1] * size - uniform(0.2, 1.1)
            if is_label
            else right + uniform(0.2, 0.9)
        )
        dy = (1 - size) * uniform(0.4, 1.1)
        scene.glyphs += [glyph.transform(dx, dy, size) for glyph in glyphs]
    elif variant < 0.13 and right - left < 2.6:
        radii = (right - left) / 2 * uniform(1.1, 1.35) + uniform(0.15, 0.5), uniform(0.7, 1.1)
        center = (left + right) / 2 + rng.normal(0, 0.07), rng.normal(0.5, 0.07)
        circle = sample_ellipse(center, radii, rng, uniform(0.92, 1.2), choose_item((0, 0.04, 0.08), rng))
        scene.glyphs.append(SyntheticGlyph("", circle))
    elif variant > 0.97:
        y = uniform(1.05, 1.35)
        underline = sample_arc(
            (left - uniform(0, 0.3), y), (right + uniform(0, 0.4), y + uniform(-0.15, 0.1)), 0.01
        )
        scene.glyphs.append(SyntheticGlyph("", underline))


def _sample_viewport(left: float, right: float, rng: Generator) -> tuple[float, float, float, float]:
    """Frame the line as a refinement pass does, or tightly, or as loosely as a table cell."""
    if (variant := rng.random()) < 0.5:
        height, margins = rng.uniform(1.3, 1.85), rng.uniform(0.2, 0.95, 2)
        top = 0.5 - height / 2 + rng.normal(0, 0.07)
    elif variant < 0.65:
        height, margins = rng.uniform(1, 1.5), rng.uniform(-0.06, 0.45, 2)
        top = 0.5 - height / 2 + rng.normal(0, 0.06)
    else:
        height = 1.4 + 2.6 * rng.random() ** 1.6
        margins = rng.uniform(0.02, 0.62 if rng.random() < 0.8 else 1.8, 2) * height
        top = (1 - height) * (rng.uniform(-0.04, 1.04) if rng.random() < 0.5 else rng.uniform(0.3, 0.7))
    margins += max(0.7 * height - (right - left + margins.sum()), 0) / 2
    return left - margins[0], top, right + margins[1], top + height
