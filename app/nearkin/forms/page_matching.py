"""Locating every field on a page, or finding that the page is not a copy of the form."""

import math
from dataclasses import dataclass

import numpy as np

from nearkin.core.arrays import Floats
from nearkin.documents.recognizers import Recognizers
from nearkin.forms.alignment import AlignedPatch, align_patch
from nearkin.forms.frame_verification import MIN_ALIGNED_RECALL, find_frame_mismatch, measure_frame_recalls
from nearkin.forms.print_model import measure_strength
from nearkin.forms.reference import Reference
from nearkin.forms.registration import WorkingImage
from nearkin.forms.warp import PageWarp
from nearkin.imaging.types import DecodedImage, ImageSource
from nearkin.runtime.scheduler import iter_with_checkpoints

PAGE_SIDE_PX = 1800  # pages are decoded at one to two times this size: a 12-megapixel JPEG at half size
MAX_PAGE_SIDE_PX = 4000  # and again at up to this size, if their fields are small
MIN_RESOLUTION = 0.6  # decoded pixels per patch pixel, below which a sharper decoding is worth its time
EDGE_TOLERANCE = 0.15  # of a field's height, by which its box may leave the page


@dataclass(frozen=True, slots=True)
class PageMatch:
    """The patch of each field, None if it is off the page, or else the `mismatch` that rules the page out.

    Patch corners are in pixels of the decoded `image`. `print_level` is how dark black print is on this page.
    """

    image: DecodedImage
    mismatch: str | None
    patches: list[AlignedPatch | None]
    print_level: float = 0.0
    rotation: int = 0
    misaligned_fields: frozenset[str] = frozenset()


def match_page(reference: Reference, recognizers: Recognizers, source: ImageSource) -> PageMatch:
    image = source.decode(side=PAGE_SIDE_PX, color=False)
    working = WorkingImage.from_gray(image.composite_alpha())
    mismatch = "The page has too few features in common with the reference."
    for registration in iter_with_checkpoints(reference.registrar.iter_registrations(working.foreground)):
        is_visible = _is_inside(
            registration.warp.map_points(reference.verifier.centers), working.foreground.shape, 0
        )
        if text_mismatch := reference.verifier.find_mismatch(
            registration.foreground, is_visible, recognizers
        ):
            mismatch = text_mismatch
            continue
        match = _locate_fields(
            reference,
            registration.warp,
            _decode_sharp_enough(reference, registration.warp, source, image, working),
            working,
        )
        if match.mismatch is None:
            return match
        mismatch = match.mismatch
    return PageMatch(image, mismatch, [])


def _decode_sharp_enough(
    reference: Reference, warp: PageWarp, source: ImageSource, image: DecodedImage, working: WorkingImage
) -> DecodedImage:
    geometries = [model.print_model.geometry for model in reference.fields]
    corners = warp.map_points(
        np.array([geometry.map_points(geometry.box_corners) for geometry in geometries])
    )
    widths = np.hypot(*(corners[:, 1] - corners[:, 0]).T) / working.scale
    resolution, side = (
        np.median(widths / [geometry.box_width for geometry in geometries]),
        max(image.pixels.shape),
    )
    if resolution >= MIN_RESOLUTION or side >= min(max(image.width, image.height), MAX_PAGE_SIDE_PX):
        return image
    return source.decode(side=min(round(side / resolution), MAX_PAGE_SIDE_PX), color=False)


def _locate_fields(
    reference: Reference, warp: PageWarp, image: DecodedImage, working: WorkingImage
) -> PageMatch:
    gray = image.composite_alpha()
    scale = max(gray.shape) / max(working.foreground.shape)
    patches: list[AlignedPatch | None] = []
    for model in iter_with_checkpoints(reference.fields):
        patch = align_patch(
            model.print_model,
            gray,
            lambda points: scale * warp.map_points(points),
            is_checkbox=model.checkbox is not None,
        )
        tolerance = EDGE_TOLERANCE * math.dist(patch.corners[0], patch.corners[3])
        patches.append(patch if _is_inside(patch.corners, gray.shape, tolerance).all() else None)
    visible = [(model, patch) for model, patch in zip(reference.fields, patches, strict=True) if patch]
    if not visible:
        return PageMatch(image, "No field of the form is on the page.", [])
    print_level = float(np.quantile([measure_strength(patch.foreground) for _, patch in visible], 0.75))
    recalls = measure_frame_recalls(visible, print_level)
    if mismatch := find_frame_mismatch(recalls):
        return PageMatch(image, mismatch, [])
    dx, dy = visible[0][1].corners[1] - visible[0][1].corners[0]
    rotation = -90 * round(math.degrees(math.atan2(dy, dx)) / 90) % 360
    misaligned_fields = frozenset(name for name, recall in recalls.items() if recall < MIN_ALIGNED_RECALL)
    return PageMatch(image, None, patches, print_level, rotation, misaligned_fields)


def _is_inside(points: Floats, shape: tuple[int, ...], tolerance: float) -> np.ndarray:
    return np.asarray(((points >= -tolerance) & (points <= np.array(shape[1::-1]) + tolerance)).all(1))
