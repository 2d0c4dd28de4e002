"""Value types that the store accepts and returns."""

from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from nearkin.core.arrays import Floats, Ints, Pixels

FeatureType = Literal["photo", "classic"]  # `features` in the API
FIRST_USER_EXAMPLE_ID = 1_000_000  # lower ids belong to the bundled training digits


@dataclass(frozen=True, slots=True)
class GalleryState:
    """A gallery's identity and change counters, which tell a cache whether and how it is out of date.

    `uid` is new each time a gallery is created, even under a previous name.
    """

    uid: str
    name: str
    feature_type: FeatureType
    additions: int
    erasures: int
    renames: int

    @property
    def revision(self) -> int:
        return self.additions + self.erasures + self.renames


@dataclass(frozen=True, slots=True)
class GallerySummary:
    """A gallery, with its numbers of people and faces."""

    name: str
    features: FeatureType
    people: int
    faces: int
    read_only: bool = False


@dataclass(frozen=True, slots=True)
class Person:
    """A name, and the ids of the faces enrolled under it."""

    name: str
    faces: list[int]


@dataclass(frozen=True, slots=True)
class NewFace:
    """An aligned crop as PNG, and its float32 features (d,). Identical crops of one person are stored once."""

    name: str
    crop: bytes
    features: Floats


@dataclass(frozen=True, slots=True)
class Added:
    """The id of each input, in order, and the number of inputs that were not already stored."""

    ids: list[int]
    new: int


@dataclass(frozen=True, slots=True)
class FaceRows:
    """Faces in order of id, with their `features` (n, d) in float32."""

    ids: list[int]
    names: list[str]
    features: Floats

    def select_rows(self, mask: NDArray[np.bool_]) -> FaceRows:
        if mask.all():
            return self
        return FaceRows(list(compress(self.ids, mask)), list(compress(self.names, mask)), self.features[mask])


@dataclass(frozen=True, slots=True)
class Lesson:
    """A digit that a user taught."""

    id: int
    label: int


@dataclass(frozen=True, slots=True)
class UserExampleRows:
    """User examples in order of id, with their light-on-dark `tiles` (n, 28, 28)."""

    ids: Ints
    labels: Pixels
    tiles: Pixels
