"""Synthetic images and boxes for the tests of single stages of table detection."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from nearkin.core.arrays import Floats, Pixels
from nearkin.tables.grid import Grid

GLYPH_HEIGHT, GLYPH_PITCH = 12, 9


def draw_grid(shape: tuple[int, int], xs: list[int], ys: list[int], level: int = 0) -> Pixels:
    """Return a white image with lines at `xs` and `ys`."""
    image = np.full(shape, 255, np.uint8)
    for x in xs:
        image[ys[0] : ys[-1] + 1, x] = level
    for y in ys:
        image[y, xs[0] : xs[-1] + 1] = level
    return np.asarray(cv2.GaussianBlur(image, (3, 3), 0.6), np.uint8)


def draw_texts(image: Pixels, texts: list[tuple[str, int, int]], size: int = 24, level: int = 0) -> Pixels:
    """Return `image` with each text centered on its x and y."""
    page = Image.fromarray(image.copy())
    for text, x, y in texts:
        ImageDraw.Draw(page).text((x, y), text, level, ImageFont.load_default(size), "mm")
    return np.array(page)


def build_glyph_boxes(words: list[tuple[float, float, int]]) -> Floats:
    """Return the glyph boxes of words that are given as their left, their central y and their glyph count."""
    centers = [(left + GLYPH_PITCH * index, y) for left, y, count in words for index in range(count)]
    return np.tile(np.array(centers, float), 2) + [0, -GLYPH_HEIGHT / 2, GLYPH_PITCH - 2, GLYPH_HEIGHT / 2]


def build_ruled_grid(xs: list[float], ys: list[float]) -> Grid:
    """Return a grid with every edge drawn."""
    edges = np.ones((len(ys), len(xs) - 1), bool), np.ones((len(xs), len(ys) - 1), bool)
    return Grid(np.array(ys, float), np.array(xs, float), *edges)
