"""Simulated scans and photos of a page."""

from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

from nearkin.core.arrays import Floats, Pixels, as_pixels

type PointMap = Callable[[Floats], Floats]

CAPTURES = ("digital", "scan", "photo", "folded", "dithered")


def capture_page(page: Pixels, capture: str, rng: np.random.Generator) -> tuple[Pixels, PointMap]:
    """Degrade `page` in the way that `capture` names. The map takes points (..., 2) of `page` to the result."""
    if capture == "digital":
        return page, lambda points: points
    if capture == "folded":
        page = add_folds(page, rng)
    is_photo = capture in ("photo", "folded")
    image, map_points = _warp_page(page, rng, is_photo)
    height, width = image.shape
    lighting = cv2.resize(
        rng.uniform(0.6 if is_photo else 0.9, 0.98, (3, 3)).astype(np.float32), (width, height)
    )
    noise = rng.standard_normal(image.shape, np.float32) * rng.uniform(1, 4)
    image = as_pixels(
        (cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 1.2)) * lighting + noise).clip(0, 255)
    )
    return dither_image(image) if capture == "dithered" else image, map_points


def dither_image(gray: Pixels) -> Pixels:
    """Apply Floyd-Steinberg dithering, as a fax or a bilevel scanner does."""
    return np.array(Image.fromarray(gray).convert("1").convert("L"))


def add_folds(page: Pixels, rng: np.random.Generator) -> Pixels:
    """Draw one crease across the page in each direction: a soft dark line beside a step in brightness."""
    shading = np.ones(page.shape, np.float32)
    for axis, side in enumerate(page.shape):
        distances = np.arange(side, dtype=np.float32) - side * rng.uniform(0.3, 0.55)
        crease = 1 - rng.uniform(0.1, 0.3) * np.exp(-((distances / rng.uniform(1.5, 3)) ** 2))
        shading *= np.expand_dims(crease * np.where(distances > 0, rng.uniform(0.92, 1), 1), 1 - axis)
    return as_pixels(page * shading)


def render_wood(shape: tuple[int, int], rng: np.random.Generator) -> Pixels:
    """Return a desk with grain in one direction and joints between its planks."""
    side = max(shape)
    grain = sum(
        amplitude * cv2.resize(rng.standard_normal((side // dy, side // dx + 2), np.float32), (side, side))
        for amplitude, dy, dx in ((9, 3, 150), (9, 9, 300), (6, 2, 25))
    )
    desk = np.asarray(rng.uniform(60, 170) + grain * rng.uniform(0.5, 1.4))
    for y in range(int(rng.integers(200)), side, int(rng.integers(200, 500))):
        desk[y : y + 3] *= 0.55
    desk = desk.T if rng.random() < 0.5 else desk
    return np.ascontiguousarray(desk[: shape[0], : shape[1]].clip(0, 255), np.uint8)


def _warp_page(page: Pixels, rng: np.random.Generator, is_photo: bool) -> tuple[Pixels, PointMap]:
    height, width = page.shape
    size = np.array([width, height])
    canvas_size = (size * (1.25 if is_photo else 1.04)).astype(int)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size
    angle = np.radians(rng.uniform(-1, 1) * (7 if is_photo else 2))
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    targets = (
        (corners - size / 2) @ rotation + canvas_size / 2 + rng.uniform(-0.05, 0.05, (4, 2)) * size * is_photo
    )
    homography = cv2.getPerspectiveTransform(corners.astype(np.float32), targets.astype(np.float32))
    amplitude, phase = rng.uniform(0, 0.008) * height * is_photo, rng.uniform(0, 6)

    def compute_curl(xs: Floats) -> Floats:
        return np.asarray(amplitude * np.cos(4 * xs / width + phase))

    def map_points(points: Floats) -> Floats:
        warped = cv2.perspectiveTransform(points.reshape(1, -1, 2).astype(float), homography)[0]
        warped[:, 1] += compute_curl(warped[:, 0])
        return np.asarray(warped, float).reshape(points.shape)

    canvas = (
        render_wood(tuple(canvas_size[::-1]), rng) if is_photo else np.full(canvas_size[::-1], 255, np.uint8)
    )
    cv2.warpPerspective(page, homography, canvas_size.tolist(), canvas, borderMode=cv2.BORDER_TRANSPARENT)
    xs, ys = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in canvas_size))
    source_ys = (ys - compute_curl(xs[:1])).astype(np.float32)
    return as_pixels(
        cv2.remap(canvas, xs, source_ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    ), map_points
