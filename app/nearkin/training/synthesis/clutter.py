"""What surrounds a line: ruling lines, adjacent writing, specks and bleed-through."""

from nearkin.ocr.numbers.vocabulary import MULTILINE_TOKEN
from nearkin.training.synthesis.glyph_geometry import SyntheticGlyph, compute_x_range, sample_ellipse
from nearkin.training.synthesis.random_choice import choose_item
from nearkin.training.synthesis.scene import OUT_OF_VIEW, Scene
from nearkin.training.synthesis.text_layout import lay_out_text
from nearkin.training.synthesis.text_sampler import (
    fill_pattern,
    sample_form_label,
    sample_number,
    sample_word,
)
from nearkin.training.synthesis.writer import Writer


def add_clutter(scene: Scene, writer: Writer, typeface: Writer) -> None:
    """Add clutter within `scene.viewport`. `typeface` sets the form's own text."""
    rng, x_range, is_empty = writer.rng, compute_x_range(scene.glyphs), not scene.glyphs
    if (variant := rng.random()) < 0.42:
        _add_cell_borders(scene, x_range, writer)
    elif variant < 0.56 and not scene.guide_lines:
        _add_ruled_paper(scene, writer, is_squared=variant < 0.45)
    if (variant := rng.random()) < 0.13:
        _add_clipped_neighbor(scene, writer, is_vertical=variant < 0.1)
    elif variant < 0.21 and any(glyph.label.isdecimal() for glyph in scene.glyphs):
        _add_second_line(scene, x_range[0], writer if variant < 0.18 else None, typeface)
    if rng.random() < 0.12:
        _add_specks(scene, x_range, writer, is_empty=is_empty)
    if rng.random() < (0.45 if is_empty else 0.1):
        _, top, right, bottom = scene.viewport
        text = choose_item((sample_word, sample_number), rng)(rng)
        size, x, y = rng.uniform(0.5, 1.3), rng.uniform(x_range[0], right + 1), rng.uniform(top, bottom - 0.5)
        glyphs = lay_out_text(text, choose_item((writer, typeface), rng))
        scene.bleed_through = [glyph.transform(x, y, (-size, size)) for glyph in glyphs]


def _add_cell_borders(scene: Scene, x_range: tuple[float, float], writer: Writer) -> None:
    rng, (left, top, right, bottom) = writer.rng, scene.viewport
    insets = rng.uniform(-0.06, 0.16, 4) * (bottom - top)
    x0, x1 = min(left + insets[0], x_range[0] + 0.03), max(right - insets[1], x_range[1] - 0.03)
    y0, y1 = min(top + insets[2], 0.15), max(bottom - insets[3], 0.8)
    overshoot = choose_item((0, OUT_OF_VIEW, OUT_OF_VIEW), rng)
    dx = rng.normal(0, 0.03) * ((bottom - top) / 2 + overshoot)
    borders = [(x - dx, y0 - overshoot, x + dx, y1 + overshoot) for x in (x0, x1)]
    borders += [(x0 - overshoot, y, x1 + overshoot, y) for y in (y0, y1)]
    scene.ruling_lines += [border for border in borders if rng.random() < 0.8]


def _add_ruled_paper(scene: Scene, writer: Writer, *, is_squared: bool) -> None:
    rng = writer.rng
    pitch, x = rng.uniform(0.9, 2.2), rng.uniform(0, 2)
    y = rng.uniform(0.75, 1.25) if rng.random() < 0.7 else rng.uniform(0, 1)
    if is_squared and rng.random() < 0.3:
        pitch = rng.uniform(0.55, 0.9)
    scene.ruling_lines += [
        (-OUT_OF_VIEW, y + pitch * row, OUT_OF_VIEW, y + pitch * row) for row in range(-4, 5)
    ]
    if is_squared:
        xs = (x + pitch * column for column in range(-6, 20))
        scene.ruling_lines += [(line_x, -OUT_OF_VIEW, line_x, OUT_OF_VIEW) for line_x in xs]


def _add_clipped_neighbor(scene: Scene, writer: Writer, *, is_vertical: bool) -> None:
    """Add the edge of an adjacent cell's writing."""
    rng, (left, top, right, bottom) = writer.rng, scene.viewport
    glyphs = lay_out_text(fill_pattern("#???", rng), writer)
    if is_vertical:
        dx = rng.uniform(left - 1, right - 1)
        dy = choose_item((min(top - rng.uniform(0.6, 1), -1.1), max(bottom - rng.uniform(0, 0.4), 1.1)), rng)
    else:
        overlap = rng.uniform(0, 0.16)
        dx, dy = choose_item((right - overlap, left - compute_x_range(glyphs)[1] + overlap), rng), 0
    scene.glyphs += [glyph.transform(dx, dy)._replace(label="") for glyph in glyphs]


def _add_second_line(scene: Scene, start_x: float, writer: Writer | None, typeface: Writer) -> None:
    """Add a second number by `writer`, which makes the field multiline; or without one, a small printed heading."""
    rng, (left, top, _, bottom) = typeface.rng, scene.viewport
    if (space := max(-top, bottom - 1)) <= 1.15:
        return
    dy = rng.uniform(1.1, min(space, 1.7)) * (-1 if -top > bottom - 1 else 1)
    if writer:
        scene.glyphs = [glyph._replace(label=glyph.label and MULTILINE_TOKEN) for glyph in scene.glyphs]
        glyphs, placement = (
            lay_out_text(fill_pattern("##??", rng), writer),
            (start_x + rng.uniform(-0.1, 0.1), dy, 1.0),
        )
    else:
        glyphs, placement = (
            lay_out_text(sample_form_label(rng), typeface),
            (left + 0.3, dy + 0.2, rng.uniform(0.35, 0.6)),
        )
    scene.glyphs += [glyph.transform(*placement)._replace(label="") for glyph in glyphs]


def _add_specks(scene: Scene, x_range: tuple[float, float], writer: Writer, *, is_empty: bool) -> None:
    rng, (left, top, right, bottom) = writer.rng, scene.viewport
    for _ in range(rng.integers(1, 4)):
        x, y = rng.uniform(left, right), rng.uniform(top, bottom)
        # On the line, only a much fainter speck can be told from a decimal point.
        is_on_line = not is_empty and 0.05 < y < 1.3 and x_range[0] - 0.7 < x < x_range[1] + 0.6
        pressure = rng.uniform(0.1, 0.3) if is_on_line else rng.uniform(0.4, 1)
        scene.glyphs.append(
            SyntheticGlyph("", sample_ellipse((x, y), (0.015, 0.015), rng), pressure=pressure)
        )
