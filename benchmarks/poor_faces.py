"""Fit the degenerate embeddings, which SFace gives to unrecognizable faces, on the 30 people of `demo`."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from benchmarks.inputs import run_parts
from nearkin.core.arrays import Pixels, as_pixels
from nearkin.faces.backend import l2_normalize
from nearkin.faces.networks.alignment import align_face
from nearkin.faces.networks.multiscale import MIN_CANDIDATE_SCORE
from nearkin.faces.networks.quality import DEGENERATE_EMBEDDINGS_PATH
from nearkin.faces.networks.refinement import DetectionRefiner
from nearkin.faces.networks.sface import SFace
from nearkin.faces.networks.yunet import YuNet

DEGRADATIONS: tuple[Callable[[Pixels], Pixels], ...] = (
    lambda photo: as_pixels(cv2.GaussianBlur(photo, (0, 0), 5.5)),
    lambda photo: as_pixels(cv2.rotate(photo, cv2.ROTATE_180)),
)


def fit_degenerate_embeddings(data_directory: Path, weights_directory: Path) -> None:
    detector = YuNet(next(weights_directory.glob("*yunet*")))
    embedder = SFace(next(weights_directory.glob("*sface*")))
    refiner = DetectionRefiner(detector, embedder.extract_embedding)
    mean_embeddings = []
    for degrade in DEGRADATIONS:
        embeddings = []
        for path in sorted(data_directory.glob("faces/demo/enrol/*/*")):
            degraded = degrade(np.asarray(cv2.imread(str(path))))
            photo = as_pixels(cv2.copyMakeBorder(degraded, 40, 40, 50, 50, cv2.BORDER_REPLICATE))
            # One pass without the rotation search, so that an inverted face is aligned as if it were upright.
            for candidate in detector.detect_faces(photo, MIN_CANDIDATE_SCORE)[:1]:
                detection = refiner.refine_landmarks(photo, candidate)[0] or candidate
                embeddings.append(embedder.extract_embedding(align_face(photo, detection.landmarks)))
        mean_embeddings.append(l2_normalize(l2_normalize(np.array(embeddings)).mean(0)))
    np.savetxt(DEGENERATE_EMBEDDINGS_PATH, mean_embeddings, "%.3f")


if __name__ == "__main__":
    run_parts(__doc__, fit_degenerate_embeddings)
