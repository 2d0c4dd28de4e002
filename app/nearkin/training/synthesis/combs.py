"""Comb fields: one printed cell per digit, with fillers and digit guides."""

import numpy as np
from numpy.random import Generator

from nearkin.training.synthesis.charset import CROSS
from nearkin.training.synthesis.glyph_geometry import SyntheticGlyph, compute_x_range
from nearkin.training.synthesis.random_choice import choose_item, choose_weighted
from nearkin.training.synthesis.scene import OUT_OF_VIEW, Scene, Segment
from nearkin.training.synthesis.text_layout import lay_out_text
from nearkin.training.synthesis.text_sampler import fill_pattern
from nearkin.training.synthesis.writer import Writer

FILLER_WEIGHTS = {" ": 5, CROSS: 6, "-": 1.5, "*": 1, ".": 0.5}
PATTERNS = ("", "#", "#", "##", "##", "###", "###", "###?", "####???", "######??", "#?.#?")


def compose_comb(writer: Writer) -> Scene:
    rng, uniform = writer.rng, writer.rng.uniform
    text = _sample_cells(rng)
    pitch = uniform(0.9, 1.7) if rng.random() < 0.6 else uniform(1.5, 2.6)
    top, bottom = -uniform(0.05, 0.55), 1 + uniform(0.05, 0.55)
    scene = Scene([], writer.slant)
    for index, character in enumerate(text):
        if character != " ":
            (glyph,) = lay_out_text(character, writer)
            left, right = compute_x_range([glyph])
            scale_x = min(uniform(0.8, 1.05) * pitch / max(right - left, 0.1), 1)
            if character == CROSS and not writer.is_printed and rng.random() < 0.5:  # from corner to corner
                scale_x = uniform(0.6, 0.95) * min(pitch, 1.8) / (right - left)
            dx = (index + rng.normal(0.5, 0.07)) * pitch - (left + right) / 2 * scale_x
            scene.glyphs.append(glyph.transform(dx, 0, (scale_x, 1))._replace(is_boxed=True))
    style = choose_weighted({"separate": 2, "joined": 4, "ticks": 2.5, "guides": 2.2, "removed": 1.2}, rng)
    inset = uniform(0.04, 0.12) * pitch if style in ("separate", "guides") else 0
    side_top = bottom - uniform(0.2, 0.6) if style == "ticks" else top
    if style == "ticks" and text.isspace():  # line detection then takes the ticks for the line
        pitch, side_top, bottom = uniform(1, 3.2), uniform(-0.1, 0.2), 1
    guide_size = min(uniform(0.25, 0.45), 0.3 * pitch), min(uniform(0.42, 0.65), 0.42 * (bottom - top))
    borders = scene.guide_lines if style == "guides" and rng.random() < 0.7 else scene.ruling_lines
    for index in range(len(text) if style != "removed" else 0):
        left, right = index * pitch + inset, (index + 1) * pitch - inset
        borders += [
            (left, side_top, left, bottom),
            (right, side_top, right, bottom),
            (left, bottom, right, bottom),
        ]
        if style != "ticks":
            borders.append((left, top, right, top))
        if style == "guides":
            scene.guide_lines += _build_seven_segment_guide((left + right) / 2, *guide_size)
    if rng.random() < 0.6 or not scene.glyphs:  # an invisible glyph extends the viewport over every cell
        scene.glyphs.append(
            SyntheticGlyph("", np.array([[0, OUT_OF_VIEW], [len(text) * pitch, OUT_OF_VIEW]]))
        )
    return scene


def _sample_cells(rng: Generator) -> str:
    """Return one character per cell; a space is an empty cell."""
    digits = fill_pattern(choose_item(PATTERNS, rng), rng)
    fillers = choose_weighted(FILLER_WEIGHTS, rng) * choose_item(
        (0, 1, 1, 2, 2, 3) if len(digits) < 4 else (0, 0, 1), rng
    )
    return (fillers + digits if rng.random() < 0.8 else digits + fillers) or " " * rng.integers(1, 8)


def _build_seven_segment_guide(center_x: float, half_width: float, half_height: float) -> list[Segment]:
    left, right, top, bottom = (
        center_x - half_width,
        center_x + half_width,
        0.5 - half_height,
        0.5 + half_height,
    )
    return [*((left, y, right, y) for y in (top, 0.5, bottom)), *((x, top, x, bottom) for x in (left, right))]
