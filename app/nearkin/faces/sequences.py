"""Identification over the frames of one event: one decision for each person, from their pooled embeddings."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from nearkin.core.arrays import Floats
from nearkin.errors import BadInput
from nearkin.faces.backend import Quality, l2_normalize
from nearkin.faces.galleries.index import Gallery
from nearkin.faces.galleries.matching import match_probe
from nearkin.faces.recognizer import FaceRecognizer, reject_duplicate_identities
from nearkin.faces.results import SequencePerson, SequenceReading
from nearkin.faces.tracking import Observation, Track, extend_tracks, merge_fragments
from nearkin.imaging.types import ImageSource
from nearkin.runtime.scheduler import iter_with_checkpoints

# Pooling removes noise from impostor cosines as well as from genuine ones, so the impostor std grows as a negative
# power of the length of the mean embedding. Identical frames have length 1, and so the threshold of one frame.
# The exponent depends on how alike the people are: 0.1 on LFW (std 0.093), 0.36 on Bollywood, 0.48 on RMFD (0.119).
# A small gallery has the prior std, 0.108, and gets the worst case.
POOLING_EXPONENT_BY_STD = (0.093, 0.108), (0.15, 0.5)
MAX_TRACK_COUNT = 500  # linking takes quadratic time


def identify_sequence(
    recognizer: FaceRecognizer, gallery: Gallery, frames: Iterable[tuple[int, ImageSource]]
) -> SequenceReading:
    """Identify each person in `frames`, which are (frame index, image) in order of time."""
    detector = recognizer.get_backend(gallery.feature_type).detector
    preprocess = recognizer.configs[gallery.feature_type].preprocess
    tracks: list[Track] = []
    step = -1
    for step, (frame_index, source) in enumerate(iter_with_checkpoints(frames)):
        observations = []
        for face in iter_with_checkpoints(detector.detect_all_faces(source)):
            embedding, quality = recognizer.embed_face(face, gallery.feature_type)
            observations.append(
                Observation(step, frame_index, face.box, embedding, preprocess(embedding), quality)
            )
        if len(tracks := extend_tracks(tracks, observations)) > MAX_TRACK_COUNT:
            detail = (
                f"The event shows more than {MAX_TRACK_COUNT} different faces. Split it into shorter events."
            )
            raise BadInput("too_many_faces", detail, limit=MAX_TRACK_COUNT)
    return SequenceReading(gallery.name, identify_tracks(gallery, tracks), step + 1)


def identify_tracks(gallery: Gallery, tracks: list[Track]) -> list[SequencePerson]:
    """Return one result for each person, in order of appearance."""
    identified: list[tuple[Track, SequencePerson]] = []
    for track in iter_with_checkpoints(merge_fragments(tracks)):
        person = _identify_track(gallery, track)
        for index, (earlier_track, earlier) in enumerate(identified):
            # The same person left and came back, looking too different to be linked.
            if (
                person.identity
                and person.identity == earlier.identity
                and not track.shares_frame_with(earlier_track)
            ):
                best = max(earlier, person, key=lambda result: result.confidence)
                merged = earlier_track.merge_with(track)
                identified[index] = merged, replace(best, frame_count=len(merged.observations))
                break
        else:
            identified.append((track, person))
    return reject_duplicate_identities([person for _, person in identified])


def pool_embeddings(observations: list[Observation], impostor_std: float) -> tuple[Floats, Quality]:
    """Return the quality-weighted unit mean (d,) of one person's faces, and the quality to match it at."""
    usable = [
        observation for observation in observations if not observation.quality.is_unusable
    ] or observations
    weights = np.array([observation.quality.pooling_weight for observation in usable])
    mean = np.average([observation.embedding for observation in usable], axis=0, weights=weights)
    resultant_length = np.linalg.norm(np.average([observation.point for observation in usable], 0, weights))
    threshold_scale = np.average(
        [observation.quality.threshold_scale for observation in usable], weights=weights
    )
    exponent = np.interp(impostor_std, *POOLING_EXPONENT_BY_STD)
    quality = Quality(
        is_unusable=usable[0].quality.is_unusable,
        is_blurry=all(observation.quality.is_blurry for observation in usable),
        threshold_scale=float(threshold_scale / resultant_length**exponent),
    )
    return l2_normalize(mean).astype(np.float32), quality


def _identify_track(gallery: Gallery, track: Track) -> SequencePerson:
    observations = list(track.observations.values())
    best = max(observations, key=lambda face: (not face.quality.is_unusable, face.quality.pooling_weight))
    person = SequencePerson(
        None, None, "empty_gallery", 0.0, None, None, len(observations), best.frame_index, best.box
    )
    if gallery.index is None:
        return person
    match = match_probe(gallery.index, *pool_embeddings(observations, gallery.index.impostors.std), 1)
    nearest = match.classes[0]
    return replace(
        person,
        identity=None if match.reason else nearest.identity,
        guess=nearest.identity,
        reason=match.reason,
        confidence=match.confidence,
        distance=nearest.distance,
        threshold=match.threshold,
    )
