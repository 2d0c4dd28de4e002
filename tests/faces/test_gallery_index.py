"""Gallery indexes of synthetic embeddings whose cosines resemble SFace's."""

from contextlib import closing

import numpy as np
import pytest

from nearkin.faces.galleries.cache import GalleryCache
from nearkin.faces.galleries.calibration import ImpostorDistribution
from nearkin.faces.galleries.config import build_photo_config
from nearkin.faces.galleries.index import GalleryIndex
from nearkin.store import Store
from nearkin.store.records import NewFace
from tests.support.faces import build_face_rows, generate_embedding
from tests.support.polling import wait_until

CONFIG = build_photo_config(0.001)


@pytest.mark.parametrize("identity_count", [1, 20, 200])
def test_threshold_meets_target_fpir_at_any_gallery_size(identity_count):
    impostors = ImpostorDistribution(0.1, 0.02)
    cosines = np.random.default_rng(identity_count).normal(0, 0.1, (20_000, identity_count)).max(axis=1)
    threshold = impostors.compute_threshold(identity_count)
    assert (np.sqrt(2 - 2 * cosines) <= threshold).mean() == pytest.approx(0.02, abs=0.003)
    distances = 0, threshold, threshold + 1e-4, 2
    confidences = [impostors.compute_confidence(distance, identity_count) for distance in distances]
    assert 1 >= confidences[0] > confidences[1] > 0.6 >= confidences[2] > confidences[3] >= 0


@pytest.mark.parametrize("identity_count", [1, 3, 20, 300])
def test_distances_do_not_depend_on_gallery_size(identity_count):
    index = GalleryIndex.fit(CONFIG, build_face_rows(range(identity_count)))
    genuine, impostor = (index.search(generate_embedding(person, 1), 1)[0][0] for person in (0, 399))
    assert genuine.identity == "0"
    expected_distance = np.linalg.norm(generate_embedding(0) - generate_embedding(0, 1))
    assert genuine.distance == pytest.approx(expected_distance, abs=0.08)
    assert impostor.distance > CONFIG.impostors.compute_threshold(identity_count)


def test_representative_count_is_bounded():
    index = GalleryIndex.fit(CONFIG, build_face_rows(range(300)))
    assert len(index.representative_ids) == CONFIG.max_representatives < 300


def test_search_reflects_additions_and_erasures_without_refit():
    index = GalleryIndex.fit(CONFIG, build_face_rows(range(300)))
    index = index.add_faces(build_face_rows([350], 301)).retain_faces(list(range(2, 302)))
    classes, neighbors = index.search(generate_embedding(350, 1), 400)
    assert (classes[0].identity, neighbors[0].id) == ("350", 301)
    assert {candidate.identity for candidate in classes} == {str(person) for person in [*range(1, 300), 350]}


def test_erased_representative_is_removed_from_projection(tmp_path):
    with closing(Store(tmp_path)) as store, closing(GalleryCache(store, {"photo": CONFIG})) as cache:
        faces = [NewFace(str(person), b"", generate_embedding(person)) for person in range(300)]
        store.galleries.add_faces("g", "photo", faces)

        def get_index():
            return cache.get_index(store.galleries.get_state("g"))

        index = get_index()
        face_id = index.representative_ids[0]
        name = index.names[index.identity_indices[index.ids == face_id][0]]
        store.galleries.erase_person("g", name)
        assert name not in get_index().names
        wait_until(lambda: face_id not in get_index().representative_ids)
