"""JPEG previews of images in any accepted format."""

from dataclasses import dataclass

import cv2
import numpy as np

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.imaging.png import encode_data_url
from nearkin.imaging.types import DecodedImage, ImageSource

MAX_PREVIEW_SIDE_PX = 1600
BACKGROUND_LEVEL = 200  # behind transparent pixels; both white and black strokes are visible on it
JPEG_QUALITY = 88


@dataclass(frozen=True, slots=True)
class Preview:
    """`picture` is a data URL. `width` and `height` are those of the upright image at full size, as in boxes."""

    width: int
    height: int
    picture: str


def create_preview(source: ImageSource) -> Preview:
    """Return the upright image as a JPEG data URL, at most MAX_PREVIEW_SIDE_PX long."""
    image = source.decode(side=MAX_PREVIEW_SIDE_PX)
    return Preview(image.width, image.height, encode_data_url(encode_jpeg(_render_rgb(image)), "jpeg"))


def render_page_preview(source: ImageSource, rotation: int) -> Pixels:
    """Return upright RGB pixels, at most MAX_PREVIEW_SIDE_PX long, rotated clockwise by `rotation` degrees."""
    pixels = _render_rgb(source.decode(side=MAX_PREVIEW_SIDE_PX))
    return np.ascontiguousarray(np.rot90(pixels, -rotation // 90))


def encode_jpeg(pixels: Pixels) -> bytes:
    """Encode RGB `pixels` (h, w, 3) as a JPEG file."""
    return cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def _render_rgb(image: DecodedImage) -> Pixels:
    pixels = image.composite_alpha(BACKGROUND_LEVEL)
    if (scale := MAX_PREVIEW_SIDE_PX / max(pixels.shape[:2])) < 1:
        size = [max(round(side * scale), 1) for side in pixels.shape[1::-1]]
        pixels = as_pixels(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
    return pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)
