"""Face results. The class and field names are the API's schemas."""

from dataclasses import dataclass
from typing import Literal

from nearkin.core.arrays import Floats, Pixels
from nearkin.imaging.types import Box

Reason = Literal["unknown", "unclear", "ambiguous", "no_face", "empty_gallery"]


@dataclass(frozen=True, slots=True)
class ClassDistance:
    """An enrolled person, and the distance to the mean of their faces."""

    identity: str
    distance: float


@dataclass(frozen=True, slots=True)
class FaceNeighbor:
    """An enrolled face, and the distance to it."""

    id: int
    identity: str
    distance: float


@dataclass(frozen=True, slots=True)
class FaceReading:
    """The identification of one face.

    `guess` is the nearest person. `identity` is that person where `distance` is within `threshold`, else null
    with a `reason`. `confidence` is above 0.6 exactly when there is an `identity`. `classes` are the nearest
    people and `neighbors` the nearest enrolled faces. `hint` says what to change for `no_face` and `unclear`.
    """

    gallery: str
    identity: str | None
    guess: str | None
    reason: Reason | None
    confidence: float
    distance: float | None
    threshold: float
    classes: list[ClassDistance]
    neighbors: list[FaceNeighbor]
    box: Box | None
    face_count: int
    hint: str | None = None


@dataclass(frozen=True, slots=True)
class FacesReading:
    """Every face in a photo, from left to right."""

    gallery: str
    faces: list[FaceReading]


@dataclass(frozen=True, slots=True)
class Verification:
    """Whether the main faces of two photos are one person. `boxes` has null for a photo with no face."""

    same: bool
    confidence: float
    distance: float | None
    threshold: float
    reason: Literal["different", "unclear", "no_face"] | None
    boxes: list[Box | None]


@dataclass(frozen=True, slots=True)
class Enrolment:
    """The face id of each photo, in order. `added` counts those that were not already stored."""

    gallery: str
    name: str
    faces: list[int]
    added: int


@dataclass(frozen=True, slots=True)
class Double:
    """Two names that probably belong to one person, and the distance between their class means.

    `faces` lists the face ids of each name, in the order of `names`.
    """

    names: list[str]
    distance: float
    faces: list[list[int]]


@dataclass(frozen=True, slots=True)
class Misfiled:
    """A face that is unlike the others of `name`, and whom it `looks_like` instead, if anyone."""

    face: int
    name: str
    looks_like: str | None


@dataclass(frozen=True, slots=True)
class PoorFace:
    """A stored face that is blurred, not upright, or no face."""

    face: int
    name: str


@dataclass(frozen=True, slots=True)
class Audit:
    """The probable errors in a gallery. Each list has the most probable first."""

    gallery: str
    doubles: list[Double]
    misfiled: list[Misfiled]
    poor: list[PoorFace]


@dataclass(frozen=True, slots=True)
class SequencePerson:
    """One person in an event, identified from their face in `frame_count` frames.

    `best_frame` is the 0-based index of the frame that shows the face best, and `box` is the face in that frame.
    The other fields are those of FaceReading.
    """

    identity: str | None
    guess: str | None
    reason: Reason | None
    confidence: float
    distance: float | None
    threshold: float | None
    frame_count: int
    best_frame: int
    box: Box


@dataclass(frozen=True, slots=True)
class SequenceReading:
    """The people in one event, in order of appearance. `frame_count` frames were analyzed."""

    gallery: str
    people: list[SequencePerson]
    frame_count: int


@dataclass(frozen=True, slots=True)
class EmbeddedFace:
    """A face at the 1-based `position` from the left, its aligned RGB `crop` and its unit `embedding` (128,).

    If `reason` is `unclear`, the embedding does not describe the person.
    """

    position: int
    box: Box
    reason: Literal["unclear"] | None
    crop: Pixels
    embedding: Floats
