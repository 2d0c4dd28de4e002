"""Tracking and pooling, on synthetic embeddings."""

import numpy as np
import pytest

from nearkin.faces.backend import Quality
from nearkin.faces.galleries.config import build_photo_config
from nearkin.faces.galleries.index import Gallery, GalleryIndex
from nearkin.faces.sequences import identify_tracks, pool_embeddings
from nearkin.faces.tracking import Observation, extend_tracks
from nearkin.imaging.types import Box
from tests.support.faces import build_face_rows, generate_embedding

GALLERY = Gallery("g", "photo", GalleryIndex.fit(build_photo_config(0.001), build_face_rows(range(10))))
STRANGER = 50


def observe_face(step, person, x=0, *, noise=0.6, **quality):
    embedding = generate_embedding(person, step + 1, noise)
    return Observation(step, step, Box(x, 0, 100, 100), embedding, embedding, Quality(**quality))


def identify_observations(*observations):
    tracks = []
    for step in sorted({observation.step for observation in observations}):
        tracks = extend_tracks(
            tracks, [observation for observation in observations if observation.step == step]
        )
    return [
        (person.identity or person.reason, person.frame_count) for person in identify_tracks(GALLERY, tracks)
    ]


def test_people_who_cross_keep_their_tracks():
    faces = [
        observe_face(step, person, x)
        for step in range(5)
        for person, x in ((1, 80 * step), (STRANGER, 320 - 80 * step))
    ]
    assert identify_observations(*faces) == [("1", 5), ("unknown", 5)]


def test_stranger_who_takes_same_position_is_reported():
    faces = [observe_face(step, 1 if step < 3 else STRANGER) for step in range(5)]
    assert identify_observations(*faces) == [("1", 3), ("unknown", 2)]


def test_person_who_returns_elsewhere_is_reported_once():
    assert identify_observations(observe_face(0, 1), observe_face(20, 1, x=900)) == [("1", 2)]


def test_unusable_face_joins_track_by_position_without_affecting_it():
    blurred = observe_face(1, STRANGER, is_unusable=True)
    assert identify_observations(observe_face(0, 1), blurred, observe_face(2, 1)) == [("1", 3)]
    assert identify_observations(observe_face(0, 1, x=900), blurred) == [("1", 1), ("unclear", 1)]


def test_two_simultaneous_matches_share_no_name():
    assert identify_observations(observe_face(0, 1, noise=0.9), observe_face(0, 1, x=300, noise=0.1)) == [
        ("ambiguous", 1),
        ("1", 1),
    ]


def test_identical_frames_pool_to_single_frame_threshold():
    face = observe_face(0, 1, threshold_scale=1.05)
    embedding, quality = pool_embeddings([face] * 30, 0.108)
    np.testing.assert_allclose(embedding, face.embedding, atol=1e-6)
    assert quality.threshold_scale == pytest.approx(1.05)


def test_independent_frames_pool_to_better_embedding_and_stricter_threshold():
    faces, identity = [observe_face(step, 1, noise=1.2) for step in range(5)], generate_embedding(1, noise=0)
    embedding, quality = pool_embeddings(faces, 0.108)
    assert embedding @ identity > max(face.embedding @ identity for face in faces) + 0.1
    assert quality.threshold_scale > 1.1 > pool_embeddings(faces, 0.093)[1].threshold_scale > 1
