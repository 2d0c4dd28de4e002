"""Conversion of arrays and Pillow images of any mode, depth and orientation to upright 8-bit pixels."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.imaging.orientation import TRANSPOSITIONS, UPRIGHT, get_image_orientation
from nearkin.imaging.types import DecodedImage
from nearkin.imaging.value_range import scale_to_uint8


def decode_pillow_image(image: Image.Image, source_name: str, side: int, color: bool) -> DecodedImage:
    """Implement `ImageSource.decode` for an image that Pillow has opened."""
    stored_size = image.size
    if image.format == "JPEG":  # HEIC's draft is a thumbnail, which an editor may not have updated
        factor = max(max(stored_size) // side, 1)
        image.draft(None if color else "L", (max(image.width // factor, 1), max(image.height // factor, 1)))
    is_reduced = image.size != stored_size
    image.load()
    size = stored_size if is_reduced else image.size  # loading rotates a TIFF upright
    orientation = get_image_orientation(image)
    return _reduce_and_orient(_convert_mode(image, source_name, color), size, orientation, side, color)


def convert_pixels(
    pixels: Pixels, size: tuple[int, int], side: int, color: bool, orientation: int = UPRIGHT
) -> DecodedImage:
    """Implement `ImageSource.decode` for gray, RGB or RGBA `pixels` of an image whose stored size is `size`."""
    image = _split_alpha(pixels, size, color)
    if orientation == UPRIGHT and max(pixels.shape[:2]) < 2 * side:
        return image
    if image.alpha is None or color:
        pixels = image.pixels if image.alpha is None else pixels
        return _reduce_and_orient(Image.fromarray(pixels), size, orientation, side, color)
    # Pillow would premultiply all four channels. Two separate planes are several times faster.
    gray, alpha = (
        _reduce_and_orient(Image.fromarray(plane), size, orientation, side, color)
        for plane in (cv2.multiply(image.pixels, image.alpha, scale=1 / 255), image.alpha)
    )
    return replace(
        gray, pixels=as_pixels(cv2.divide(gray.pixels, alpha.pixels, scale=255)), alpha=alpha.pixels
    )


def _convert_mode(image: Image.Image, source_name: str, color: bool) -> Image.Image:
    """Return the image in mode L, RGB or RGBA."""
    if image.mode.startswith(("I", "F")):  # convert() would clip values above 255
        values = np.asarray(image)
        gray = Image.fromarray(scale_to_uint8(values, source_name))
        if (color_key := image.info.get("transparency")) is not None:
            gray.putalpha(Image.fromarray(values != color_key))
        image = gray
    elif image.mode == "LAB":  # Pillow converts LAB only to RGB
        image = image.convert("RGB")
    # Many files have a fully opaque alpha channel, which would slow down every later step.
    is_opaque = (
        image.getchannel("A").getextrema()[0] == 255
        if image.mode == "RGBA"
        else not image.has_transparency_data
    )
    mode = "RGBA" if not is_opaque else "RGB" if color and image.mode not in ("1", "L") else "L"
    return image if image.mode == mode else image.convert(mode)


def _reduce_and_orient(
    image: Image.Image, size: tuple[int, int], orientation: int, side: int, color: bool
) -> DecodedImage:
    if (factor := max(image.size) // side) > 1:
        image = image.reduce((min(factor, image.width), min(factor, image.height)))
    if orientation in TRANSPOSITIONS:
        image = image.transpose(TRANSPOSITIONS[orientation])
        size = size[::-1] if orientation >= 5 else size  # 5 to 8 exchange the axes
    return _split_alpha(np.asarray(image), size, color)


def _split_alpha(pixels: Pixels, size: tuple[int, int], color: bool) -> DecodedImage:
    """Separate the alpha channel of gray, RGB or RGBA `pixels`, and convert the rest to gray unless `color`."""
    alpha = None
    if pixels.ndim == 3 and pixels.shape[2] == 4:
        alpha = as_pixels(cv2.extractChannel(pixels, 3))
        alpha = None if cv2.minMaxLoc(alpha)[0] == 255 else alpha
        pixels = as_pixels(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB if color else cv2.COLOR_RGBA2GRAY))
    elif pixels.ndim == 3:
        pixels = (
            np.ascontiguousarray(pixels) if color else as_pixels(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
        )
    return DecodedImage(pixels, alpha, *size)
