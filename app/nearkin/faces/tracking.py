"""Tracking by detection: linking the faces in the frames of one event into one track for each person."""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import Self

from nearkin.core.arrays import Floats
from nearkin.faces.backend import Quality
from nearkin.imaging.types import Box

# Similarities are mean cosines between the faces of two tracks (average linkage).
# Links tracks anywhere; about 1 pair of different people in 1,000 reaches it.
MIN_APPEARANCE_SIMILARITY = 0.45
MIN_ADJACENT_SIMILARITY = 0.2  # links adjacent tracks, if their own faces vary that much
ADJACENT_COHESION_FRACTION = 0.55  # a larger drop from the similarity within a track is a change of person
MAX_FRAME_GAP = 3  # sampled frames; a face may be hidden or missed in between
MAX_DISPLACEMENT = 1.0  # between the centers of adjacent boxes, in face sizes


@dataclass(frozen=True, slots=True)
class Observation:
    """One face in one frame. `step` counts the sampled frames, and `frame_index` all frames of the event.

    `embedding` (d,) is as stored, and `point` (d,) is the unit vector in which faces are compared.
    """

    step: int
    frame_index: int
    box: Box
    embedding: Floats
    point: Floats
    quality: Quality


@dataclass(frozen=True, slots=True)
class Track:
    """The faces of one person by step. `point_sum` (d,) is over the `usable_count` that can be compared."""

    observations: dict[int, Observation]
    point_sum: Floats
    usable_count: int

    @classmethod
    def from_observation(cls, observation: Observation) -> Self:
        is_usable = not observation.quality.is_unusable
        return cls({observation.step: observation}, observation.point * is_usable, int(is_usable))

    @property
    def cohesion(self) -> float | None:
        """The mean cosine between the usable faces, or None if there are fewer than two."""
        count = self.usable_count
        return (float(self.point_sum @ self.point_sum) - count) / (count * (count - 1)) if count > 1 else None

    def merge_with(self, other: Track) -> Track:
        observations = self.observations | other.observations
        return Track(observations, self.point_sum + other.point_sum, self.usable_count + other.usable_count)

    def shares_frame_with(self, other: Track) -> bool:
        return not self.observations.keys().isdisjoint(other.observations.keys())


def extend_tracks(tracks: list[Track], observations: list[Observation]) -> list[Track]:
    """Assign one frame's `observations` to `tracks`, best match first. An unassigned one starts a track."""
    new_tracks = list(map(Track.from_observation, observations))
    pairs = [(old, len(tracks) + new) for old in range(len(tracks)) for new in range(len(new_tracks))]
    return _merge_best_pairs(tracks + new_tracks, pairs)


def merge_fragments(tracks: list[Track]) -> list[Track]:
    """Merge the tracks that a poor frame or an occlusion split."""
    while len(merged := _merge_best_pairs(tracks, list(combinations(range(len(tracks)), 2)))) < len(tracks):
        tracks = merged
    return tracks


def _merge_best_pairs(tracks: list[Track], pairs: list[tuple[int, int]]) -> list[Track]:
    """Merge linkable `pairs` of indices greedily, using each track at most once. The order of `tracks` is kept."""
    scored_pairs = [
        (score, first, second)
        for first, second in pairs
        if (score := _score_link(tracks[first], tracks[second])) is not None
    ]
    results, unused = dict(enumerate(tracks)), set(range(len(tracks)))
    for _, first, second in sorted(scored_pairs, key=lambda pair: -pair[0]):
        if first in unused and second in unused:
            unused -= {first, second}
            results[first] = tracks[first].merge_with(results.pop(second))
    return list(results.values())


def _score_link(first: Track, second: Track) -> float | None:
    """Return a priority if the two tracks show one person, else None."""
    if first.shares_frame_with(second):
        return None
    if not (first.usable_count and second.usable_count):
        displacement = _measure_displacement(first, second)
        return -displacement if displacement <= MAX_DISPLACEMENT else None
    similarity = float(first.point_sum @ second.point_sum) / (first.usable_count * second.usable_count)
    if similarity >= MIN_APPEARANCE_SIMILARITY:
        return similarity
    cohesion = min((track.cohesion for track in (first, second) if track.cohesion is not None), default=0)
    min_similarity = max(ADJACENT_COHESION_FRACTION * cohesion, MIN_ADJACENT_SIMILARITY)
    is_linked = similarity >= min_similarity and _measure_displacement(first, second) <= MAX_DISPLACEMENT
    return similarity if is_linked else None


def _measure_displacement(first: Track, second: Track) -> float:
    """Return the smallest distance, in face sizes, between boxes of the two tracks in nearby frames."""
    shorter, longer = sorted((first.observations, second.observations), key=len)
    distances = (
        _measure_box_distance(observation.box, longer[step + gap].box)
        for step, observation in shorter.items()
        for gap in range(-MAX_FRAME_GAP, MAX_FRAME_GAP + 1)
        if step + gap in longer
    )
    return min(distances, default=math.inf)


def _measure_box_distance(first: Box, second: Box) -> float:
    centers = [(box.x + box.width / 2, box.y + box.height / 2) for box in (first, second)]
    return math.dist(*centers) / min(math.sqrt(box.width * box.height) for box in (first, second))
