"""Local refinement: align a field's patch on a page to its printed surroundings on the reference."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.forms.print_model import MIN_INK_LEVEL, PrintModel, reduce_for_alignment
from nearkin.forms.warp import PointMap

SEARCH_RADIUS_PX = 10  # even, since the search runs at half size
TILE_WIDTH_PX = 160  # a wide field is aligned in tiles, which follow a curl or a fold
# Of the best match, at the search radius. It decides along a line, where nothing else does.
SHIFT_PENALTY = 0.3
CHECKBOX_SHIFT_PENALTY = 1.0  # a filled-in bubble has no outline to match
MIN_GAIN = 0.08  # of the print's contrast on the page, relative to the reference
DETAIL_SIZE_PX = 7  # at half size


@dataclass(frozen=True, slots=True)
class AlignedPatch:
    """A field on a page, pixel for pixel over its reference patch, and its `corners` (4, 2) on the page."""

    gray: Pixels
    foreground: Pixels
    corners: Floats


def align_patch(model: PrintModel, page: Pixels, to_page: PointMap, *, is_checkbox: bool) -> AlignedPatch:
    """Sample the field from the gray `page`. `to_page` maps the working reference to it."""
    geometry = model.geometry
    padded = geometry.sample_patch(page, to_page, SEARCH_RADIUS_PX)
    reduced = reduce_for_alignment(padded[1])
    tile_count = max(round(geometry.width / TILE_WIDTH_PX), 1)
    tiles = list(pairwise(2 * np.linspace(0, geometry.width / 2, tile_count + 1)[:].astype(int)))
    tiles[-1] = tiles[-1][0], geometry.width
    shifts = [
        _find_shift(
            model.alignment_template[:, left // 2 : right // 2],
            reduced[:, left // 2 : right // 2 + SEARCH_RADIUS_PX],
            CHECKBOX_SHIFT_PENALTY if is_checkbox else SHIFT_PENALTY,
        )
        for left, right in tiles
    ]
    gray, foreground = (
        np.hstack(
            [
                image[y : y + geometry.height, left + x : right + x]
                for (left, right), (x, y) in zip(tiles, shifts, strict=True)
            ]
        )
        for image in padded
    )
    corner_shifts = np.array([shifts[0], shifts[-1], shifts[-1], shifts[0]]) - SEARCH_RADIUS_PX
    return AlignedPatch(gray, foreground, to_page(geometry.map_points(geometry.box_corners + corner_shifts)))


def _find_shift(template: Pixels, image: Pixels, penalty: float) -> tuple[int, int]:
    """Return the offset, in full-size pixels from the corner of `image`, at which half-size `template` fits best."""
    radius = SEARCH_RADIUS_PX // 2
    if template.max() < MIN_INK_LEVEL / 2:
        return SEARCH_RADIUS_PX, SEARCH_RADIUS_PX
    # The page's writing is noise here. Clipping bounds its darkness, and a high-pass template ignores its bulk.
    detail = template.astype(np.float32) - cv2.blur(
        template.astype(np.float32), (DETAIL_SIZE_PX, DETAIL_SIZE_PX)
    )
    clipped = np.minimum(image, template.max()).astype(np.float32)
    gains = cv2.matchTemplate(clipped, detail, cv2.TM_CCORR)[: 2 * radius + 1, : 2 * radius + 1] / (
        np.sum(detail * template) + 1
    )
    if gains.max() < MIN_GAIN:
        return SEARCH_RADIUS_PX, SEARCH_RADIUS_PX
    scores = gains / gains.max()
    offsets = np.linspace(-1, 1, 2 * SEARCH_RADIUS_PX + 1)
    interpolated = cv2.warpAffine(
        scores, 2 * np.eye(2, 3), (len(offsets),) * 2, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    y, x = divmod(int(np.argmax(interpolated - penalty * (offsets**2 + offsets[:, None] ** 2))), len(offsets))
    return x, y
