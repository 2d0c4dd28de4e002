"""Text line detection by grouping connected components of similar height."""

import numpy as np

from nearkin.ocr.numbers.line_crops import LineGeometry
from nearkin.ocr.preprocessing.background import subtract_background
from nearkin.ocr.preprocessing.components import MIN_DIGIT_HEIGHT_PX, label_components
from nearkin.ocr.preprocessing.line_removal import remove_ruling_lines
from nearkin.ocr.preprocessing.polarity import PolarityEstimate

CANDIDATE_SLOPES = np.array([0, -0.05, 0.05, -0.1, 0.1, -0.18, 0.18, -0.27, 0.27])
LINE_HEIGHT_RATIO = 2.2  # line height over component height
MAX_LINE_COUNT = 4
MIN_RELATIVE_SUPPORT = 0.15  # fraction of the strongest line's support that a further line needs


def detect_lines(image: PolarityEstimate) -> list[LineGeometry]:
    """Return the geometry of each row of components, in order of decreasing foreground mass."""
    components = [
        component
        for component in label_components(remove_ruling_lines(subtract_background(image))).components
        if component.height >= MIN_DIGIT_HEIGHT_PX
    ]
    if not components:
        return []
    lefts, tops, rights, bottoms, _, masses, central_masses, *_ = np.array(components, float).T
    heights, xs, ys = bottoms - tops, (lefts + rights) / 2, (tops + bottoms) / 2
    # Cap the weight of blots, and discount components at the image border.
    widths = np.minimum(masses / heights, 3 * np.median(masses / heights))
    weights = widths * heights**0.5 * (0.2 + central_masses / masses)
    intercepts, lines, max_support = ys - CANDIDATE_SLOPES[:, None] * xs, list[LineGeometry](), 0.0
    while len(lines) < MAX_LINE_COUNT and weights.any():
        height = float(np.quantile(heights, 0.5, weights=weights * heights, method="inverted_cdf"))
        votes = weights * (heights > 0.5 * height) * (heights < 2.2 * height)
        # Hough voting: score each slope through each component.
        affinity = np.exp(-(((intercepts[:, :, None] - intercepts[:, None]) / (0.5 * height)) ** 2))
        support = (affinity @ votes) * (1 - 0.5 * abs(CANDIDATE_SLOPES))[:, None]
        slope_index, anchor_index = np.unravel_index(support.argmax(), support.shape)
        max_support = max(max_support, support.max())
        if support.max() < MIN_RELATIVE_SUPPORT * max_support:
            break
        center_y = float(
            np.average(intercepts[slope_index], weights=affinity[slope_index, anchor_index] * votes)
        )
        on_line = abs(intercepts[slope_index] - center_y) < 0.8 * height
        on_line[anchor_index] = True
        if (members := on_line & (votes > 0)).any():
            left = max(float(lefts[members].min()) - 1.5 * height, 0)
            right = min(float(rights[members].max()) + 1.5 * height, image.gray.shape[1])
            slope = float(CANDIDATE_SLOPES[slope_index])
            lines.append(LineGeometry(left, right, center_y, LINE_HEIGHT_RATIO * height, slope))
        weights = weights * ~on_line * (1 if members.any() else votes == 0)
    return lines
