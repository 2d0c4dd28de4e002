"""Detection of the crosses and dashes with which people fill unused cells."""

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Pixels, as_pixels
from nearkin.documents.recognizers import Recognizers
from nearkin.forms.candidates import MIN_CONFIDENCE
from nearkin.forms.digit_votes import NO_DIGIT, vote_on_cells
from nearkin.forms.line_reading import render_line
from nearkin.ocr.numbers.constraints import NO_CONSTRAINTS
from nearkin.ocr.numbers.vocabulary import FILLER_TOKEN, UNKNOWN_TOKEN

# Of 2,311 handwritten digits, 1 has both this fit and so weak a vote; so have 32 of 37 real crosses.
MIN_CROSS_FIT, MAX_FILLER_VOTE = 0.7, 0.65
# The probability of a filler, where the line network reads a cell as this label.
FILLER_LABELS = {FILLER_TOKEN: 1.0, UNKNOWN_TOKEN: 0.7}
MIN_DASH_ASPECT = 2.2
MIN_DASH_WIDTH_PX = 9
MAX_DASH_THICKNESS_PX = 7
MIN_CROSS_SIDE_PX = 10
CROSS_ASPECT_RANGE = (0.4, 4.0)  # width over height
CROSS_TOLERANCE = 0.1  # of the bounding box, beyond half a stroke: how far ink may lie from a straight arm
MIN_ARM_LENGTH = 0.2  # of the bounding box
SIZE_PX = 32  # a glyph is tested in a square of this side


def estimate_filler_probability(recognizers: Recognizers, ink: Pixels, vote: Floats) -> float:
    """Return the probability that a comb cell's light-on-black `ink` is a cross. `vote` is its k-NN distribution."""
    if vote[:NO_DIGIT].max() >= MAX_FILLER_VOTE:
        return 0.0
    (state,) = recognizers.run_first_pass([render_line(ink)], NO_CONSTRAINTS)
    readings = [
        ("".join(glyph.label for glyph in glyphs), probability) for probability, glyphs in state.passes[0]
    ]
    if measure_cross_fit(ink) >= MIN_CROSS_FIT:
        return 1 - sum(probability for labels, probability in readings if labels.isdigit()) ** 2
    return sum(probability * FILLER_LABELS.get(labels, 0) for labels, probability in readings)


def is_cross(recognizers: Recognizers, ink: Pixels) -> bool:
    """Return whether a character outside a comb is clearly a cross."""
    if measure_cross_fit(ink) < MIN_CROSS_FIT:
        return False
    (vote,) = vote_on_cells(recognizers.lines.digit_recognizer, [ink])
    return estimate_filler_probability(recognizers, ink, vote) >= MIN_CONFIDENCE


def is_dash(ink: Pixels) -> bool:
    """Return whether the light-on-black `ink` is one nearly horizontal stroke."""
    mask = ink > ink.max() // 3
    _, _, width, height = cv2.boundingRect(as_pixels(mask))
    return bool(
        width >= max(MIN_DASH_ASPECT * height, MIN_DASH_WIDTH_PX)
        and mask.sum() <= MAX_DASH_THICKNESS_PX * width
    )


def measure_cross_fit(ink: Pixels) -> float:
    """Return how well four straight arms, from one center towards the corners, explain `ink`: 0 to 1."""
    left, top, width, height = cv2.boundingRect(as_pixels(ink > ink.max() // 3))
    if (
        min(width, height) < MIN_CROSS_SIDE_PX
        or not CROSS_ASPECT_RANGE[0] < width / height < CROSS_ASPECT_RANGE[1]
    ):
        return 0.0
    square = cv2.resize(
        ink[top : top + height, left : left + width], (SIZE_PX, SIZE_PX), interpolation=cv2.INTER_AREA
    )
    mask = as_pixels(square > square.max() // 3)
    points = np.argwhere(mask)
    tips = points[(points @ np.array([[-1, 1, -1, 1], [-1, 1, 1, -1]])).argmax(0)].astype(float)
    directions = np.column_stack([tips[1] - tips[0], tips[2] - tips[3]])
    if abs(np.linalg.det(directions)) < 0.8 * SIZE_PX**2:
        return 0.0
    intersection = tips[0] + np.linalg.solve(directions, tips[2] - tips[0])[0] * directions[:, 0]
    center = points[np.hypot(*(points - intersection).T).argmin()]
    if np.hypot(*(tips - center).T).min() < MIN_ARM_LENGTH * SIZE_PX:
        return 0.0
    arms = np.zeros_like(mask)
    cv2.polylines(arms, [np.array([center, tip], np.int32)[:, ::-1].copy() for tip in tips], False, 1)
    to_arms, to_ink = (cv2.distanceTransform(1 - image, cv2.DIST_L2, 3) for image in (arms, mask))
    half_stroke = min(len(points) / np.count_nonzero(arms) / 3, CROSS_TOLERANCE * SIZE_PX)
    tolerance = CROSS_TOLERANCE * SIZE_PX
    return float(
        min(
            (to_arms[mask > 0] <= half_stroke + tolerance / 2).mean(),
            (to_ink[arms > 0] <= tolerance / 2).mean(),
        )
    )
