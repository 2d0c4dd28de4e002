"""PNG encoding and data URLs."""

import base64

import cv2

from nearkin.core.arrays import Pixels


def encode_png(pixels: Pixels) -> bytes:
    """Encode gray (h, w) or RGB (h, w, 3) pixels as a PNG file without metadata."""
    return cv2.imencode(".png", pixels if pixels.ndim == 2 else pixels[..., ::-1])[1].tobytes()


def encode_data_url(data: bytes, subtype: str = "png") -> str:
    """Encode an image file of the media type image/`subtype` as a data URL."""
    return f"data:image/{subtype};base64," + base64.b64encode(data).decode()
