"""Keypoint matching between the reference and a page."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from nearkin.core.arrays import Floats, Ints, Pixels
from nearkin.core.jit import as_readonly_array, jit
from nearkin.core.neighbors import find_nearest

type Detector = Literal["orb", "sift"]

MAX_DISTANCE_RATIO = 0.82  # Lowe's ratio test: the nearest descriptor's distance over the second nearest's
MIN_IMAGE_SIDE_PX = 40  # a descriptor's patch must fit
ORB_CANDIDATE_FACTOR = 4  # corners detected for each one that is kept
BUCKET_SIZE_PX = 96  # keypoints are spread over squares of this size, so that a barcode cannot take them all


@dataclass(frozen=True, slots=True)
class Keypoints:
    """The `points` (n, 2) of an image and their `descriptors`: bits (n, 32) for ORB, floats (n, 128) for SIFT."""

    detector: Detector
    points: Floats
    descriptors: np.ndarray


def detect_keypoints(image: Pixels, detector: Detector, max_count: int) -> Keypoints:
    """Detect and describe up to `max_count` keypoints."""
    if min(image.shape) < MIN_IMAGE_SIDE_PX:
        return Keypoints(detector, np.empty((0, 2)), np.empty((0, 0), np.uint8))
    if detector == "orb":
        orb = cv2.ORB.create(ORB_CANDIDATE_FACTOR * max_count, 1.25, 6, edgeThreshold=19, fastThreshold=30)
        keypoints, descriptors = orb.compute(image, _spread_keypoints(list(orb.detect(image)), max_count))
    else:
        keypoints, descriptors = cv2.SIFT.create(max_count).detectAndCompute(image, None)
    if len(keypoints) == 0:
        return Keypoints(detector, np.empty((0, 2)), np.empty((0, 0), np.uint8))
    return Keypoints(detector, np.asarray(cv2.KeyPoint.convert(keypoints)) + 0.5, np.asarray(descriptors))


def match_keypoints(reference: Keypoints, page: Keypoints) -> tuple[Floats, Floats]:
    """Return the reference points and the page points, both (m, 2), of the matches that pass the ratio test."""
    if min(len(reference.points), len(page.points)) < 2:
        return np.empty((0, 2)), np.empty((0, 2))
    if reference.detector == "orb":
        indices: Ints = np.empty((len(page.points), 1), np.int64)
        distances: Floats = np.empty((len(page.points), 2))
        stored, queries = (
            as_readonly_array(side.descriptors.view(np.uint64), np.uint64) for side in (reference, page)
        )
        find_two_nearest_hamming(stored, queries, indices, distances)
    else:
        indices, distances = find_nearest(reference.descriptors, page.descriptors, 2)
    nearest, ratios = indices[:, 0], distances[:, 0] / (distances[:, 1] + 1e-6)
    order = np.argsort(ratios, kind="stable")[: np.count_nonzero(ratios < MAX_DISTANCE_RATIO)]
    return reference.points[nearest[order]], page.points[order]


def _spread_keypoints(keypoints: list[cv2.KeyPoint], max_count: int) -> list[cv2.KeyPoint]:
    """Select the strongest keypoint of every bucket, then the second strongest, and so on."""
    if len(keypoints) <= max_count:
        return keypoints
    buckets = (np.asarray(cv2.KeyPoint.convert(keypoints)) // BUCKET_SIZE_PX) @ (1, 1024)
    order = np.lexsort(([-keypoint.response for keypoint in keypoints], buckets))
    ranks = np.arange(len(order)) - np.searchsorted(buckets[order], buckets[order])
    return [keypoints[index] for index in order[np.argsort(ranks, kind="stable")[:max_count]]]


@jit
def find_two_nearest_hamming(stored: Ints, queries: Ints, indices: Ints, distances: Floats) -> None:
    """Write each query's nearest index to `indices` (q, 1) and its two least distances to `distances` (q, 2).

    Descriptors are (n, 4) uint64. LLVM compiles the bit count to one instruction; `cv2.BFMatcher` is 6x slower.
    """
    for query in range(len(queries)):
        best, second, best_index = 257, 257, 0
        for index in range(len(stored)):
            distance = 0
            for word in range(4):
                bits = stored[index, word] ^ queries[query, word]
                bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
                bits = (bits & np.uint64(0x3333333333333333)) + (
                    (bits >> np.uint64(2)) & np.uint64(0x3333333333333333)
                )
                bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
                distance += int(np.int64((bits * np.uint64(0x0101010101010101)) >> np.uint64(56)))
            if distance < second:
                if distance < best:
                    best, second, best_index = distance, best, index
                else:
                    second = distance
        indices[query, 0], distances[query, 0], distances[query, 1] = best_index, best, second
