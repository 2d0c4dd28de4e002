"""Synthetic test images. The font is Pillow's default, which no model was trained on."""

import io

import numpy as np
import pillow_heif
from PIL import Image, ImageDraw, ImageFont

pillow_heif.register_heif_opener()  # also registers the HEIC encoder


def render_text(
    text,
    size=(200, 200),
    height=120,
    *,
    center=None,
    color="black",
    background="white",
    mode="RGB",
    stroke_width=0,
):
    """Return a new image with `text` at `center`, which defaults to the center of the image."""
    image = Image.new(mode, size, background)
    draw_text(image, text, height, center or (size[0] / 2, size[1] / 2), color, stroke_width)
    return image


def draw_text(image, text, height, center, color="black", stroke_width=0):
    font = ImageFont.load_default(height)
    ImageDraw.Draw(image).text(center, text, color, font, anchor="mm", stroke_width=stroke_width)


def add_ruling_lines(image, *, rows=(), columns=(), color=(120, 140, 200), width=2):
    """Return `image` with slightly sloping lines that span it."""
    lines = Image.new("RGB", image.size, "white")
    draw = ImageDraw.Draw(lines)
    for y in rows:
        draw.line((0, y, image.width, y + 2), color, width)
    for x in columns:
        draw.line((x, 0, x + 1, image.height), color, width)
    return Image.fromarray(np.minimum(np.asarray(image), np.asarray(lines)))


def simulate_photo(image, *, shadow=0.45, noise_std=3):
    """Return `image` with a horizontal illumination gradient and Gaussian sensor noise."""
    illumination = np.linspace(0.9, 0.9 - shadow, image.width)[:, None]
    noise = np.random.default_rng(0).normal(0, noise_std, (image.height, image.width, 1))
    return Image.fromarray((np.asarray(image) * illumination + noise).clip(0, 255).astype(np.uint8))


def encode_image(image, image_format="PNG", **options):
    image.save(file := io.BytesIO(), image_format, **options)
    return file.getvalue()
