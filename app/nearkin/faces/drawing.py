"""Images made from face results: the annotated photo, and single-face crops."""

from collections.abc import Sequence

import cv2
import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.faces.results import FaceReading
from nearkin.imaging.types import Box, DecodedImage

IDENTIFIED_COLOR, UNIDENTIFIED_COLOR, TEXT_COLOR = (0, 130, 60), (225, 120, 0), (255, 255, 255)
MIN_FONT_SIZE_PX, MAX_FONT_SIZE_PX = 13, 36
CROP_MARGIN = 0.4  # on each side, in box sizes; alignment needs the whole head
MASK_GRAY = 128


def draw_faces(image: DecodedImage, faces: Sequence[FaceReading]) -> Pixels:
    """Return RGB pixels with each face's box, and its name or else its position from the left and its reason."""
    opaque = image.composite_alpha()
    canvas = opaque.copy() if opaque.ndim == 3 else np.dstack([opaque] * 3)
    font = cv2.FontFace("sans")  # built in, and covers the common scripts
    for position, face in enumerate(faces, 1):
        if face.box is None:
            continue
        left, top, right, bottom = _get_edges(image, face.box)
        color = IDENTIFIED_COLOR if face.identity else UNIDENTIFIED_COLOR
        label = " ".join((face.identity or f"{position}: {face.reason}").split())
        font_size = min(max((right - left) // 5, MIN_FONT_SIZE_PX), MAX_FONT_SIZE_PX)
        width, height = cv2.getTextSize((0, 0), label, (0, 0), font, font_size)[2] + 6, font_size * 4 // 3
        x, y = max(min(left, canvas.shape[1] - width), 0), min(bottom, canvas.shape[0] - height)
        cv2.rectangle(canvas, (left, top), (right, bottom), color, max(font_size // 8, 2))
        cv2.rectangle(canvas, (x, y), (x + width, y + height), color, cv2.FILLED)
        cv2.putText(canvas, label, (x + 3, y + font_size), TEXT_COLOR, font, font_size)
    return canvas


def crop_single_face(image: DecodedImage, box: Box, other_boxes: Sequence[Box]) -> Pixels:
    """Crop the head at `box` with the faces at `other_boxes` masked, so that the crop can be enrolled."""
    pixels = image.composite_alpha()
    left, top, right, bottom = _get_edges(image, box, CROP_MARGIN)
    crop = pixels[top:bottom, left:right].copy()

    def get_region(region_box: Box) -> tuple[slice, slice]:
        edges = np.maximum(np.subtract(_get_edges(image, region_box), (left, top, left, top)), 0)
        return slice(edges[1], edges[3]), slice(edges[0], edges[2])

    face_pixels = crop[get_region(box)].copy()
    for other_box in other_boxes:
        crop[get_region(other_box)] = MASK_GRAY
    crop[get_region(box)] = face_pixels
    return crop


def _get_edges(image: DecodedImage, box: Box, margin: float = 0) -> list[int]:
    """Return the left, top, right and bottom of `box` in `image.pixels`, enlarged by `margin` box sizes."""
    dx, dy = margin * box.width, margin * box.height
    edges = box.x - dx, box.y - dy, box.x + box.width + dx, box.y + box.height + dy
    return [max(round(edge * image.pixels.shape[1] / image.width), 0) for edge in edges]
