"""Grouping face embeddings by person, without a gallery: average-linkage clustering on cosine similarity."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from nearkin.core.arrays import Floats, Ints
from nearkin.errors import BadInput
from nearkin.faces.backend import l2_normalize
from nearkin.faces.galleries.calibration import PRIOR_PAIR_COUNT
from nearkin.faces.galleries.config import PHOTO_EMBEDDING_SIZE, PHOTO_IMPOSTOR_MEAN, PHOTO_IMPOSTOR_STD
from nearkin.faces.galleries.projection import sample_evenly, sum_by_label
from nearkin.faces.networks.quality import find_degenerate_embeddings
from nearkin.runtime.scheduler import iter_with_checkpoints

# Thresholds on the mean cosine between the faces of two clusters, chosen on LFW and Bollywood.
MIN_SIMILARITY, INITIAL_SIMILARITY, MAX_SIMILARITY = 0.36, 0.44, 0.55
FALSE_MERGE_FRACTION = 0.03
MIN_MERGE_SIMILARITY = 0.42  # merging two whole clusters is the costliest error
# A mean over several faces has less noise than one cosine, so a single face joins a cluster at a lower threshold.
MIN_ATTACHMENT_CLUSTER_SIZE, ATTACHMENT_MARGIN = 3, 0.03
MAX_IMPOSTOR_SAMPLES = 1000
MAX_BLOCK_SIZE = 4000  # SciPy holds 8 n² bytes for n points: 128 MB
SIMILARITY_BATCH_SIZE = 512


def cluster_embeddings(embeddings: ArrayLike) -> list[int | None]:
    """Return a cluster number for each of `embeddings` (n, 128), from 1 for the largest cluster.

    A face that matches no other, or that is unrecognizable, gets None.
    """
    points = _validate_embeddings(embeddings)
    rows = np.flatnonzero(~find_degenerate_embeddings(points))
    clusters: list[int | None] = [None] * len(points)
    if len(rows) < 2:
        return clusters
    points = points[rows]
    threshold = _choose_threshold(points, _cluster_points(points, INITIAL_SIMILARITY))
    labels = _cluster_points(points, max(threshold, MIN_MERGE_SIMILARITY))
    labels = _attach_singletons(points, labels, threshold - ATTACHMENT_MARGIN)
    _, first_rows, sizes = np.unique(labels, return_index=True, return_counts=True)
    ranks = np.argsort(np.lexsort((first_rows, -sizes)))
    for row, label in zip(rows.tolist(), labels.tolist(), strict=True):
        clusters[row] = int(ranks[label]) + 1 if sizes[label] > 1 else None
    return clusters


def _validate_embeddings(embeddings: ArrayLike) -> Floats:
    detail = f"embeddings must be a list of vectors of {PHOTO_EMBEDDING_SIZE} finite numbers, not all zero."
    error = BadInput("invalid_parameter", detail, parameter="embeddings")
    try:
        points = np.asarray(embeddings, np.float64)
    except TypeError, ValueError:
        raise error from None
    if points.shape == (0,):
        points = points.reshape(0, PHOTO_EMBEDDING_SIZE)
    if (
        points.shape[1:] != (PHOTO_EMBEDDING_SIZE,)
        or not np.isfinite(points).all()
        or not points.any(axis=1).all()
    ):
        raise error
    return l2_normalize(points / np.abs(points).max(axis=1, keepdims=True)).astype(np.float32)


def _choose_threshold(points: Floats, labels: Ints) -> float:
    """Return the similarity at which about FALSE_MERGE_FRACTION of the merges join different people.

    The provisional `labels` give the number of merges, the number of pairs of people, and a sample of impostor
    cosines. Many people with few photos each need a higher threshold than few people with many.
    """
    first_rows = np.unique(labels, return_index=True)[1]
    pair_count = max(len(first_rows) * (len(first_rows) - 1) // 2, 1)
    false_match_rate = min(FALSE_MERGE_FRACTION * (len(points) - len(first_rows) + 1) / pair_count, 0.5)
    sample = points[first_rows[sample_evenly(len(first_rows), MAX_IMPOSTOR_SAMPLES)]]
    cosines = (sample @ sample.T)[np.triu_indices(len(sample), 1)]
    weight = len(cosines) + PRIOR_PAIR_COUNT
    mean = (cosines.sum() + PRIOR_PAIR_COUNT * PHOTO_IMPOSTOR_MEAN) / weight
    variance = (np.square(cosines - mean).sum() + PRIOR_PAIR_COUNT * PHOTO_IMPOSTOR_STD**2) / weight
    threshold = NormalDist(float(mean), float(variance) ** 0.5).inv_cdf(1 - false_match_rate)
    return min(max(threshold, MIN_SIMILARITY), MAX_SIMILARITY)


def _cluster_points(points: Floats, min_similarity: float) -> Ints:
    """Return labels (n,) from 0. Average linkage takes quadratic memory, so a large input has two stages.

    Each block is clustered first. The mean cosine between two clusters is the dot product of their means, so the
    means are then clustered in the same way, separately in each connected component of their similarity graph.
    """
    blocks = np.arange(len(points)) // MAX_BLOCK_SIZE
    labels = _link_within_groups(points, blocks, min_similarity)
    if len(points) <= MAX_BLOCK_SIZE:
        return labels
    means = _compute_means(points, labels)
    return _link_within_groups(means, _find_components(means, min_similarity), min_similarity)[labels]


def _attach_singletons(points: Floats, labels: Ints, min_similarity: float) -> Ints:
    """Move each unclustered point to the cluster of its highest mean cosine, if that reaches `min_similarity`."""
    sizes, labels = np.bincount(labels), labels.copy()
    if len(targets := np.flatnonzero(sizes >= MIN_ATTACHMENT_CLUSTER_SIZE)):
        means = _compute_means(points, labels)[targets]
        for row in np.flatnonzero(sizes[labels] == 1):
            if (similarities := means @ points[row]).max() >= min_similarity:
                labels[row] = targets[similarities.argmax()]
    return np.unique(labels, return_inverse=True)[1]


def _compute_means(points: Floats, labels: Ints) -> Floats:
    return np.divide(sum_by_label(points, labels)[1], np.bincount(labels)[:, None], dtype=np.float32)


def _link_within_groups(points: Floats, groups: Ints, min_similarity: float) -> Ints:
    """Apply average linkage separately to each of the `groups` (n,), and return distinct labels (n,) from 0."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import

    labels, label_count = np.empty(len(points), np.intp), 0
    order = np.argsort(groups, kind="stable")
    for rows in iter_with_checkpoints(np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)):
        members, group_labels = points[rows], np.zeros(1, np.intp)
        if len(rows) > 1:
            upper_triangle = [members[row + 1 :] @ members[row] for row in range(len(rows) - 1)]
            distances = np.maximum(1 - np.concatenate(upper_triangle), 0)
            del upper_triangle
            group_labels = fcluster(linkage(distances, "average"), 1 - min_similarity, "distance") - 1
        labels[rows] = label_count + group_labels
        label_count += int(group_labels.max()) + 1
    return labels


def _find_components(points: Floats, min_similarity: float) -> Ints:
    """Label the connected components of the graph that joins the points of at least `min_similarity`."""
    from scipy import sparse

    batches = [
        sparse.csr_array(points[start : start + SIMILARITY_BATCH_SIZE] @ points.T >= min_similarity)
        for start in iter_with_checkpoints(range(0, len(points), SIMILARITY_BATCH_SIZE))
    ]
    return np.asarray(sparse.csgraph.connected_components(sparse.vstack(batches), directed=False)[1])
