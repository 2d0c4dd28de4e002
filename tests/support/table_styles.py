"""The ruling lines and shading of generated tables."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw

STYLES = (
    "grid",
    "no_border",
    "open_labels",
    "row_groups",
    "unruled",
    "header_rules",
    "column_rules",
    "row_rules",
    "dotted",
    "lined_paper",
    "graph_paper",
    "striped",
    "dark_rows",
    "white_rules",
    "row_boxes",
)


def draw_style(
    page: Image.Image, style: str, xs: Sequence[int], ys: Sequence[int], rng: np.random.Generator
) -> list[int]:
    """Draw the lines and fills of a table with separators at `xs` and `ys`. Return the ink level of each row."""
    draw, level, width = ImageDraw.Draw(page), int(rng.integers(0, 150)), int(rng.integers(1, 4))
    ink_levels, row_height = [int(rng.integers(0, 70))] * (len(ys) - 1), ys[1] - ys[0]

    def draw_lines(
        line_xs: Sequence[int], line_ys: Sequence[int], box: Sequence[int] = (), fill: int = level
    ) -> None:
        left, top, right, bottom = box or (xs[0], ys[0], xs[-1], ys[-1])
        for x in line_xs:
            draw.line((x, top, x, bottom), fill, width)
        for y in line_ys:
            draw.line((left, y, right, y), fill, width)

    def fill_rows(rows: Sequence[int], fill: int) -> None:
        for row in rows:
            draw.rectangle((xs[0], ys[row], xs[-1], ys[row + 1]), fill)
            ink_levels[row] = 255 if fill < 150 else ink_levels[row]

    rows, whole_page = range(len(ys) - 1), (0, 0, *page.size)
    match style:
        case "grid":
            draw_lines(xs, ys)
        case "no_border":
            draw_lines(xs[1:-1], ys[1:-1])
        case "open_labels":
            draw_lines(xs[1:], ys[1:], (xs[1], ys[1], xs[-1], ys[-1]))
        case "row_groups":
            draw_lines(xs, [ys[0], *ys[1 : -1 : int(rng.integers(3, 12))], ys[-1]])
        case "header_rules":
            draw_lines([], [*ys[:2], ys[-1]])
        case "column_rules":
            draw_lines(xs if rng.random() < 0.5 else xs[1:-1], ys[1:2] if rng.random() < 0.5 else [])
        case "row_rules":
            draw_lines([], ys)
        case "dotted":
            length, gap = int(rng.choice([1, 2, 3, 8])), int(rng.integers(4, 9))
            for y in ys:
                for x in range(xs[0], xs[-1], length + gap + 1):
                    draw.rectangle((x, y, x + length, y + max(width - 1, 1)), level)
            for x in xs:
                for y in range(ys[0], ys[-1], length + gap + 1):
                    draw.rectangle((x, y, x + max(width - 1, 1), y + length), level)
        case "lined_paper":
            line_ys = range(ys[0] - row_height - row_height // 8, ys[-1] + 2 * row_height, row_height)
            draw_lines(
                [xs[0] - 10] if rng.random() < 0.6 else [], line_ys, whole_page, int(rng.integers(150, 220))
            )
        case "graph_paper":
            step = row_height // 2 if row_height > 60 else row_height
            draw_lines(
                range(0, page.width, step),
                range(ys[0] % step, page.height, step),
                whole_page,
                int(rng.integers(170, 225)),
            )
        case "striped":
            fill_rows(rows[::2], int(rng.integers(190, 240)))
        case "dark_rows":
            fill_rows(rows[:: int(rng.choice([1, 2, len(rows) - 1, len(rows)]))], int(rng.integers(0, 130)))
            draw_lines(*((xs, ys) if rng.random() < 0.6 else ([], [])), fill=0)
        case "white_rules":
            fill_rows(rows, int(rng.integers(190, 235)))
            fill_rows(rows[:1], int(rng.choice([60, 110, 180])))
            draw_lines(xs, ys, fill=255)
        case "row_boxes":
            inset = max(round(row_height * rng.uniform(0.04, 0.12)), 2)
            for top, bottom in pairwise(ys):
                draw_lines(xs, [top + inset, bottom - inset], (xs[0], top + inset, xs[-1], bottom - inset))
    return ink_levels
