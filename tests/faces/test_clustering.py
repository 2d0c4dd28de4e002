"""Clustering of synthetic embeddings and of real photos."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, pair_confusion_matrix

from nearkin.faces import clustering
from nearkin.faces.clustering import cluster_embeddings
from nearkin.faces.networks.quality import DEGENERATE_EMBEDDINGS_PATH
from tests.support.errors import raises_code
from tests.support.faces import generate_embedding


def embed_people(people):
    return [generate_embedding(person, index) for index, person in enumerate(people)]


def test_clusters_are_numbered_by_size_and_singletons_get_none():
    assert cluster_embeddings(embed_people([7, 8, 9, 8, 7, 8, 5, 5])) == [2, 1, None, 1, 2, 1, 3, 3]


@pytest.mark.parametrize(
    ("people", "expected"), [([], []), ([1], [None]), ([1, 2], [None, None]), ([1, 1], [1, 1])]
)
def test_tiny_inputs(people, expected):
    assert cluster_embeddings(embed_people(people)) == expected


def test_unrecognizable_faces_form_no_cluster():
    assert cluster_embeddings([np.loadtxt(DEGENERATE_EMBEDDINGS_PATH)[0]] * 3) == [None] * 3


def test_blockwise_clustering_recovers_people_who_span_blocks(monkeypatch):
    people = np.random.default_rng(0).permutation(np.repeat(np.arange(60), 5)).tolist()
    monkeypatch.setattr(clustering, "MAX_BLOCK_SIZE", 70)
    assert adjusted_rand_score(people, cluster_embeddings(embed_people(people))) == 1


@pytest.mark.parametrize(
    "embeddings", [[[1.0]], [[0.0] * 128], [[np.nan] * 128], [[1.0] * 128, [1.0]], [1.0] * 128, "text"]
)
def test_invalid_embeddings_are_rejected(embeddings):
    with raises_code("invalid_parameter"):
        cluster_embeddings(embeddings)


def test_lfw_photos_are_grouped_by_person(empty_client, data):
    directories = sorted((data / "faces/lfw/enrol").iterdir())[:12]
    main_faces = {}
    for face in sorted(
        empty_client.cluster_faces(directories).faces,
        key=lambda face: -abs(face.box.x + face.box.width / 2 - 125),
    ):
        main_faces[face.file_index] = face.cluster or -face.file_index
    clusters = [main_faces[index] for index in range(36)]
    (_, false_pairs), (missed_pairs, true_pairs) = pair_confusion_matrix(np.repeat(range(12), 3), clusters)
    assert false_pairs == 0
    assert true_pairs / (true_pairs + missed_pairs) > 0.9
