"""The examples that users teach, and their influence on similar tiles."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nearkin.core.arrays import Floats, Ints, Pixels
from nearkin.core.jit import jitable
from nearkin.core.neighbors import compute_squared_distance
from nearkin.ocr.digits.embedding import CLASS_COUNT, SHAPE_COMPONENT_COUNT

EXAMPLE_COMPONENT_COUNT = 32  # principal components over which a tile is compared with user examples
COMPONENT_STEP = 1 / 192  # quantization step of the reference set's stored components
FULL_INFLUENCE_FRACTION = 0.5  # of the squared influence radius; beyond it, influence falls linearly to 0


class UserExamples(NamedTuple):
    """Columns of n examples, sorted by id. `pca_components` is (n, EXAMPLE_COMPONENT_COUNT).

    Each of `influence_radii` is NaN until first needed, so that adding an example costs no search.
    """

    ids: Ints
    labels: Pixels
    embeddings: Floats
    pca_components: Floats
    influence_radii: Floats

    def select_rows(self, rows: NDArray[np.bool_] | Ints) -> Self:
        return type(self)._make([column[rows] for column in self])

    def merge_changes(self, changed: Self) -> Self:
        """Return these examples with `changed` added, replacing any that have the same id."""
        unchanged = self.select_rows(~np.isin(self.ids, changed.ids))
        merged = type(self)._make(map(np.concatenate, zip(unchanged, changed, strict=True)))
        return merged.select_rows(merged.ids.argsort())


NO_USER_EXAMPLES = UserExamples(
    np.zeros(0, np.int64),
    np.zeros(0, np.uint8),
    np.zeros((0, CLASS_COUNT + SHAPE_COMPONENT_COUNT), np.float32),
    np.zeros((0, EXAMPLE_COMPONENT_COUNT), np.float32),
    np.zeros(0, np.float32),
)


@jitable
def compute_example_influence(
    examples: UserExamples, components: Floats, row: int, reference_components: Ints, reference_labels: Pixels
) -> tuple[int, float]:
    """Return the label of the example nearest to `components[row]`, and its influence, from 0 to 1.

    An example's radius is its distance to the nearest reference digit with another label, so it influences none of
    those. `reference_components` (m, d) is in units of COMPONENT_STEP. There must be at least one example.
    """
    _, labels, _, example_components, radii = examples
    nearest, min_squared_distance = 0, np.float32(np.inf)
    for index in range(len(labels)):
        squared_distance = compute_squared_distance(example_components, index, components, row)
        if squared_distance < min_squared_distance:
            nearest, min_squared_distance = index, squared_distance
    if np.isnan(radii[nearest]):
        scaled, squared_radius = np.empty((1, EXAMPLE_COMPONENT_COUNT), np.float32), np.float32(np.inf)
        for axis in range(EXAMPLE_COMPONENT_COUNT):
            scaled[0, axis] = example_components[nearest, axis] / COMPONENT_STEP
        for index in range(len(reference_labels)):
            if reference_labels[index] != labels[nearest]:
                squared_radius = min(
                    squared_radius, compute_squared_distance(reference_components, index, scaled, 0)
                )
        radii[nearest] = COMPONENT_STEP * max(np.sqrt(squared_radius), 1.0)
    influence = (1 - min_squared_distance / (radii[nearest] * radii[nearest])) / (1 - FULL_INFLUENCE_FRACTION)
    return labels[nearest], min(max(influence, 0.0), 1.0)
