"""Random selection from Python collections, without the array conversion of `Generator.choice`."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator


def choose_item[Item](items: Sequence[Item], rng: Generator) -> Item:
    return items[int(rng.random() * len(items))]


def choose_weighted[Item](weights: Mapping[Item, float], rng: Generator) -> Item:
    """Return a key with probability proportional to its value."""
    remainder = rng.random() * sum(weights.values())
    for item, weight in weights.items():
        if (remainder := remainder - weight) < 0:
            return item
    return item


def sample_log_uniform(low: float, high: float, rng: Generator) -> float:
    return float(low * np.exp(rng.random() * np.log(high / low)))
