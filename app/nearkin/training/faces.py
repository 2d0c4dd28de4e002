"""Training of models/faces.joblib from a directory of cropped faces."""

import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from nearkin.core.arrays import Floats, Ints, Pixels, as_pixels
from nearkin.errors import BadInput
from nearkin.faces.backend import l2_normalize
from nearkin.faces.classic_model import FaceModel
from nearkin.faces.galleries.config import build_classic_config
from nearkin.faces.galleries.index import GalleryIndex
from nearkin.faces.galleries.projection import sum_by_label
from nearkin.faces.hog_backend import (
    CROP_HEIGHT_PX,
    CROP_WIDTH_PX,
    DECODE_SIDE_PX,
    WithinClassWhitening,
    compute_face_hog,
    resize_to_crop,
)
from nearkin.imaging.decoder import Decoder
from nearkin.imaging.discovery import find_labeled_files
from nearkin.store.records import FaceRows

# (dx in pixels, dy in pixels, rotation in degrees, scale). The first is the identity.
AUGMENTATIONS = [(0, 0, 0, 1.0)] + [
    jitter
    for sign in (1, -1)
    for jitter in ((3 * sign, 0, 0, 1), (0, 3 * sign, 0, 1), (0, 0, 6 * sign, 1), (0, 0, 0, 1 + 0.06 * sign))
]
WHITENED_DIRECTION_COUNT = 400
VARIANCE_REGULARIZATION = 0.3  # added to each direction's variance, as a fraction of the mean variance
FOLD_COUNT = 5
MIN_IMPOSTOR_STD = 0.1  # a few people give too few pairs to support a lower estimate
REPRESENTATIVE_FRACTION = 0.9


def train_faces(data_directory: Path, output_directory: Path) -> None:
    """Fit the model to `data_directory`, which has one subdirectory for each person, and save it."""
    names, crops = _load_labeled_crops(data_directory)
    labels = np.unique(names, return_inverse=True)[1]
    hogs = np.array(
        [_compute_augmented_hogs(crop) for crop in tqdm(crops, "Extracting features", disable=None)]
    )
    impostor_std, typical_energy = _cross_validate(hogs, labels)
    whitening = replace(fit_whitening(hogs, labels), usual_energy=typical_energy)
    config = build_classic_config(whitening, impostor_std, stranger_rate=0.001)  # the rate is not saved
    representative_count = min(math.floor(REPRESENTATIVE_FRACTION * len(crops)), config.max_representatives)
    rows = FaceRows(list(range(1, len(crops) + 1)), names, hogs[:, 0])
    demo = GalleryIndex.fit(replace(config, max_representatives=representative_count), rows)
    FaceModel(whitening, demo, crops).save(output_directory)


def fit_whitening(hogs: Floats, labels: Ints) -> WithinClassWhitening:
    """Fit the whitening to the within-class scatter of `hogs` (n, augmentations, d) with `labels` (n,)."""
    feature_count = hogs.shape[2]
    scatter = np.zeros((feature_count, feature_count))
    for label in np.unique(labels):
        samples = hogs[labels == label].reshape(-1, feature_count).astype(np.float64)
        samples -= samples.mean(axis=0)
        scatter += samples.T @ samples
    variances, eigenvectors = np.linalg.eigh(scatter)
    stds = np.sqrt(variances + VARIANCE_REGULARIZATION * variances.mean() + 1e-12)
    leading = slice(-WHITENED_DIRECTION_COUNT, None)
    return WithinClassWhitening(
        mean=hogs.mean(axis=(0, 1), dtype=np.float64).astype(np.float32),
        directions=np.ascontiguousarray(eigenvectors[:, leading].T, np.float32),
        damping=(1 - stds[-WHITENED_DIRECTION_COUNT - 1] / stds[leading]).astype(np.float32),
    )


def _load_labeled_crops(directory: Path) -> tuple[list[str], Pixels]:
    paths_by_name = find_labeled_files(directory)
    if len(paths_by_name) < 2:
        raise BadInput("too_few_people", f"{directory} has one person. Training needs two or more.")
    labeled_paths = [(name, path) for name, paths in paths_by_name.items() for path in paths]
    decoder = Decoder()
    crops = [
        resize_to_crop(decoder.open(path).decode(side=DECODE_SIDE_PX, color=False).composite_alpha())
        for _, path in tqdm(labeled_paths, "Reading faces", disable=None)
    ]
    return [name for name, _ in labeled_paths], np.array(crops)


def _compute_augmented_hogs(crop: Pixels) -> Floats:
    """Return the HOGs (18, d) of each augmentation of `crop` and of its mirror image."""
    center = (CROP_WIDTH_PX - 1) / 2, (CROP_HEIGHT_PX - 1) / 2
    hogs: list[Floats] = []
    for dx, dy, angle, scale in AUGMENTATIONS:
        matrix = cv2.getRotationMatrix2D(center, angle, scale)
        matrix[:, 2] += dx, dy
        warped = as_pixels(
            cv2.warpAffine(crop, matrix, (CROP_WIDTH_PX, CROP_HEIGHT_PX), borderMode=cv2.BORDER_REPLICATE)
        )
        hogs += compute_face_hog(warped), compute_face_hog(warped[:, ::-1])
    return np.array(hogs)


def _cross_validate(hogs: Floats, labels: Ints) -> tuple[float, float]:
    """Return the impostor std and the upper quartile of the energy of people held out from the whitening."""
    cosines, energies = [], []
    for fold in tqdm(range(min(FOLD_COUNT, labels.max() + 1)), "Calibrating", disable=None):
        is_training = labels % FOLD_COUNT != fold
        whitening = fit_whitening(hogs[is_training], labels[is_training])
        points = whitening.transform(hogs[:, 0])
        class_means = l2_normalize(sum_by_label(points[is_training], labels[is_training])[1])
        cosines += (points[~is_training] @ class_means.T).ravel().tolist()
        energies += whitening.compute_energies(hogs[~is_training, 0]).tolist()
    impostor_std = max(float(np.sqrt(np.mean(np.square(cosines)))), MIN_IMPOSTOR_STD)
    return round(impostor_std, 4), max(round(float(np.quantile(energies, 0.75)), 4), 1e-4)
