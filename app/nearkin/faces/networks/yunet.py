"""The YuNet detector: one pass finds the faces of about 10 to 300 pixels, each with five landmarks."""

import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from onnx.helper import make_node

from nearkin.core.arrays import Floats, Pixels
from nearkin.faces.networks.onnx_graph import build_model, read_graph
from nearkin.runtime.onnx_session import OnnxSession

STRIDES_PX = (8, 16, 32)
OUTPUT_NAMES = ("cls", "obj", "bbox", "kps")
CORNER_OFFSETS = np.array([[-0.5], [0.5]])  # from a box's center, in box sizes
MAX_OVERLAP_FRACTION = 0.5  # of the smaller box's area; boxes that overlap more show the same face


@dataclass(frozen=True, slots=True)
class Detection:
    """A face's top-left and bottom-right `corners` (2, 2), its `landmarks` (5, 2) and its `score` (0 to 1).

    Points are (x, y) in pixels. The landmarks are the eyes, the nose and the corners of the mouth.
    `embedding` is set if refinement had to compute it.
    """

    corners: Floats
    landmarks: Floats
    score: float
    embedding: Floats | None = None

    @property
    def size(self) -> float:
        """The side of a square with the box's area, in pixels."""
        left, top, right, bottom = self.corners.ravel().tolist()
        return math.sqrt((right - left) * (bottom - top))

    def scale_and_shift(self, scale: float | Floats, shift: float | Floats = 0) -> Self:
        return type(self)(self.corners * scale + shift, self.landmarks * scale + shift, self.score)

    def undo_quarter_turn(self, rotated_height: int) -> Self:
        """Map a detection in an image rotated 90° counterclockwise back to the original image."""
        corners, landmarks = (
            points[:, ::-1] * (-1, 1) + (rotated_height, 0) for points in (self.corners, self.landmarks)
        )
        return type(self)(np.sort(corners, axis=0), landmarks, self.score)


class YuNet:
    """Thread-safe."""

    def __init__(self, path: Path) -> None:
        nodes, constants = read_graph(path)
        nodes += [
            make_node("Concat", [f"{name}_{stride}" for stride in STRIDES_PX], [name], axis=1)
            for name in OUTPUT_NAMES
        ]
        self._session = OnnxSession(
            build_model(nodes, constants, OUTPUT_NAMES, input_shape=[1, 3, "height", "width"])
        )

    def detect_faces(self, pixels: Pixels, min_score: float) -> list[Detection]:
        """Detect the faces in RGB `pixels` (h, w, 3), highest score first."""
        height, width = pixels.shape[:2]
        padded_shape = height + -height % STRIDES_PX[-1], width + -width % STRIDES_PX[-1]
        planes = np.zeros((1, 3, *padded_shape), np.float32)
        planes[0, ::-1, :height, :width] = cv2.split(pixels)  # the network takes BGR
        class_scores, objectness, boxes, keypoints = (output[0] for output in self._session(planes))
        scores = np.sqrt(class_scores[:, 0] * objectness[:, 0])
        positives = np.flatnonzero(scores >= min_score)
        anchors = _generate_anchors(*padded_shape)[positives, None]
        cells, strides, boxes, scores = (
            anchors[..., :2],
            anchors[..., 2:],
            boxes[positives, None],
            scores[positives],
        )
        corners = (cells + boxes[..., :2] + np.exp(boxes[..., 2:]) * CORNER_OFFSETS) * strides
        landmarks = (cells + keypoints[positives].reshape(-1, 5, 2)) * strides
        return [
            Detection(corners[index], landmarks[index], float(scores[index]))
            for index in _select_nms_indices(corners, scores)
        ]


def apply_nms(detections: list[Detection], priorities: list[float] | None = None) -> list[Detection]:
    """Apply non-maximum suppression by `priorities`, or by score. The result has the highest first."""
    if len(detections) < 2:
        return detections
    corners = np.array([detection.corners for detection in detections])
    scores = np.array(priorities or [detection.score for detection in detections])
    return [detections[index] for index in _select_nms_indices(corners, scores)]


def _select_nms_indices(corners: Floats, scores: Floats) -> list[int]:
    """Return the indices of the boxes (n, 2, 2) that no retained box of higher score overlaps."""
    starts, ends = corners[:, 0], corners[:, 1]
    areas = (ends - starts).prod(axis=1)
    remaining, retained = np.argsort(-scores, kind="stable"), []
    while len(remaining):
        best, remaining = int(remaining[0]), remaining[1:]
        retained.append(best)
        sides = np.maximum(np.minimum(ends, ends[best]) - np.maximum(starts, starts[best]), 0)
        is_separate = sides[:, 0] * sides[:, 1] <= MAX_OVERLAP_FRACTION * np.minimum(areas, areas[best])
        remaining = remaining[is_separate[remaining]]
    return retained


@lru_cache(maxsize=16)
def _generate_anchors(height: int, width: int) -> Floats:
    """Return the column, row and stride (n, 3) of each output cell, in the network's order."""
    grids = []
    for stride in STRIDES_PX:
        rows, columns = np.indices((height // stride, width // stride)).reshape(2, -1)
        grids.append(np.stack([columns, rows, np.full_like(rows, stride)], axis=1))
    return np.concatenate(grids, dtype=np.float32)
