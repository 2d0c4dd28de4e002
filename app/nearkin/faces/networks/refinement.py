"""Candidate refinement: verifying a face, and correcting its landmarks and its roll, on small normalized crops.

YuNet's landmarks follow only about 30% of a face's roll, and stay upright for an inverted face. A rolled face
therefore needs a search over rotations, which runs only if the first crop leaves doubt.
"""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nearkin.core.arrays import Floats, Pixels
from nearkin.faces.networks.alignment import (
    LANDMARK_TEMPLATE,
    align_face,
    apply_inverse_affine,
    estimate_similarity_transform,
    warp_to_square,
)
from nearkin.faces.networks.multiscale import (
    BORDER_GRAY,
    MIN_CANDIDATE_SCORE,
    MIN_FACE_SCORE,
    MIN_UPRIGHT_SCORE,
)
from nearkin.faces.networks.yunet import Detection, YuNet

PATCH_SIZE_PX = 128
PATCH_TEMPLATE = (LANDMARK_TEMPLATE - [56, 66]) * 0.8 + PATCH_SIZE_PX / 2
MIRRORED_LANDMARK_ORDER = [1, 0, 2, 4, 3]
# From the crop's center to the face's. The box of a candidate at the wrong roll is less accurate.
MAX_OFFSET_PX, MAX_SEARCH_OFFSET_PX = 16, 32
MAX_ITERATIONS = 3
CONVERGENCE_TOLERANCE = 0.12  # the change of one iteration in rotation (radians) and in relative scale
# Of the image's shorter side; such a face has noisy landmarks, so it gets every iteration.
MIN_TIGHT_FRACTION = 0.7

# On the normalized crop: 95% of upright portraits reach it, and hardly any rolled face.
MIN_CERTAIN_SCORE = 0.92
MAX_UPRIGHT_ROLL_RAD = math.radians(9)  # by the landmarks, which is a true roll of about 20°
ROLL_STEP_COUNT = 8  # a face within 22° of upright still scores about 0.9
ROLL_GAIN = 3.0  # the inverse of the fraction of a roll that the landmarks follow
MIN_ROLL_CORRECTION_RAD = math.radians(12)  # SFace tolerates a smaller roll, and the estimate has 4° of noise
ROLL_TOLERANCE_RAD = math.radians(1.5)  # the noise of the landmarks
# The best roll is compared with those that score about as well.
MAX_ROLL_HYPOTHESES, MAX_SCORE_DEFICIT = 3, 0.04
# SFace's embedding norm is 9 to 14 for an upright face, and 5 to 8 for one that is aligned at the wrong roll.
MIN_ROLLED_NORM, MIN_CERTAIN_NORM = 8.0, 9.0
MIN_DOUBTFUL_FACE_PX = 24  # any smaller blob, once enlarged, can have a high norm


@dataclass(frozen=True, slots=True)
class DetectionRefiner:
    """Thread-safe. `extract_embedding` is SFace, whose embedding norm decides between competing rolls."""

    network: YuNet
    extract_embedding: Callable[[Pixels], Floats]

    def refine_detection(self, pixels: Pixels, candidate: Detection) -> Detection | None:
        """Return `candidate` with accurate landmarks at any roll, or None if it is not a face."""
        face, patch_score = self.refine_landmarks(pixels, candidate)
        is_upright = face is not None and abs(_get_roll(face.landmarks)) <= MAX_UPRIGHT_ROLL_RAD
        if is_upright and patch_score >= MIN_CERTAIN_SCORE:
            return face
        best_face, best_norm = self._embed_detection(pixels, face) if face else (None, 0.0)
        if is_upright and best_norm >= MIN_CERTAIN_NORM:
            return best_face
        tried_faces = [face] if face and patch_score >= MIN_FACE_SCORE and not _is_sideways(face) else []
        for landmarks in self._search_rolls(pixels, face or candidate):
            rolled = self._converge_roll(pixels, landmarks)
            if rolled and all(
                _get_roll_difference(rolled, other) >= MIN_ROLL_CORRECTION_RAD for other in tried_faces
            ):
                tried_faces.append(rolled)
                rolled, norm = self._embed_detection(pixels, rolled)
                if norm > max(best_norm, MIN_ROLLED_NORM) and _is_plausible(rolled, norm):
                    best_face, best_norm = rolled, norm
        return best_face if best_face and _is_plausible(best_face, best_norm) else None

    def refine_landmarks(self, pixels: Pixels, face: Detection) -> tuple[Detection | None, float]:
        """Detect `face` again on normalized crops, so that its landmarks do not depend on its size.

        Returns the face, or None if it is not one, and its score on the last crop.
        """
        is_tight, patch_score = face.size > MIN_TIGHT_FRACTION * min(pixels.shape[:2]), 0.0
        for iteration in range(1, MAX_ITERATIONS + 1):
            matrix = estimate_similarity_transform(face.landmarks, PATCH_TEMPLATE)
            if (detection := self._detect_in_patch(pixels, matrix, with_mirror=is_tight)) is None:
                break
            patch_score = detection.score
            landmarks = apply_inverse_affine(matrix, detection.landmarks)
            face = Detection(face.corners, landmarks, max(face.score, patch_score))
            change = estimate_similarity_transform(detection.landmarks, PATCH_TEMPLATE)[:, 0] - [1, 0]
            if np.abs(change).max() < CONVERGENCE_TOLERANCE and (iteration == MAX_ITERATIONS or not is_tight):
                break
        return face if face.score >= MIN_FACE_SCORE else None, patch_score

    def _search_rolls(self, pixels: Pixels, candidate: Detection) -> list[Floats]:
        """Return the landmarks (5, 2) of the face at its best-scoring rolls."""
        center = candidate.corners.mean(axis=0)
        faces = []
        for step in range(ROLL_STEP_COUNT):
            landmarks = _rotate_points(candidate.landmarks, math.tau * step / ROLL_STEP_COUNT, center)
            matrix = estimate_similarity_transform(landmarks, PATCH_TEMPLATE)
            if detection := self._detect_in_patch(pixels, matrix, max_offset_px=MAX_SEARCH_OFFSET_PX):
                faces.append(_map_to_image(detection, matrix))
        ranked = sorted(faces, key=lambda face: -face.score)[:MAX_ROLL_HYPOTHESES]
        return [face.landmarks for face in ranked if face.score >= ranked[0].score - MAX_SCORE_DEFICIT]

    def _converge_roll(self, pixels: Pixels, landmarks: Floats) -> Detection | None:
        """Iterate from `landmarks` to the roll at which the normalized crop is upright. None if it is no face."""
        face = None
        for _ in range(MAX_ITERATIONS):
            matrix = estimate_similarity_transform(landmarks, PATCH_TEMPLATE)
            detection = self._detect_in_patch(
                pixels, matrix, with_mirror=True, max_offset_px=MAX_SEARCH_OFFSET_PX
            )
            if detection is None:
                break
            face, residual_roll = _map_to_image(detection, matrix), _get_roll(detection.landmarks)
            if abs(residual_roll) < ROLL_TOLERANCE_RAD and detection.score >= MIN_CERTAIN_SCORE:
                break
            landmarks = _rotate_points(
                face.landmarks, (ROLL_GAIN - 1) * residual_roll, face.landmarks.mean(axis=0)
            )
        return face if face and face.score >= MIN_FACE_SCORE else None

    def _detect_in_patch(
        self, pixels: Pixels, matrix: Floats, *, with_mirror: bool = False, max_offset_px: int = MAX_OFFSET_PX
    ) -> Detection | None:
        """Detect the central face of the crop that `matrix` (2, 3) defines, in the crop's coordinates."""
        patch = warp_to_square(pixels, matrix, PATCH_SIZE_PX, BORDER_GRAY)
        detection = self._detect_central_face(patch, max_offset_px)
        if (
            detection
            and with_mirror
            and (mirrored := self._detect_central_face(np.ascontiguousarray(patch[:, ::-1]), max_offset_px))
        ):
            unmirrored = mirrored.landmarks[MIRRORED_LANDMARK_ORDER] * (-1, 1)
            return replace(detection, landmarks=(detection.landmarks + unmirrored + (PATCH_SIZE_PX, 0)) / 2)
        return detection

    def _detect_central_face(self, patch: Pixels, max_offset_px: int) -> Detection | None:
        for detection in self.network.detect_faces(patch, MIN_CANDIDATE_SCORE):
            center_offset = np.abs(detection.corners.mean(axis=0) - PATCH_SIZE_PX / 2).max()
            if center_offset < max_offset_px and detection.size > PATCH_SIZE_PX / 4:
                return detection
        return None

    def _embed_detection(self, pixels: Pixels, face: Detection) -> tuple[Detection, float]:
        """Return `face` with its embedding, which identification reuses, and the embedding's norm."""
        embedding = self.extract_embedding(align_face(pixels, face.landmarks))
        return replace(face, embedding=embedding), float(np.linalg.norm(embedding))


def _is_sideways(face: Detection) -> bool:
    """Return whether `face` is rolled by more than 45°, which only a search over rotations finds."""
    return abs(_get_roll(face.landmarks)) > math.pi / 4


def _is_plausible(face: Detection, embedding_norm: float) -> bool:
    """Require more evidence of a sideways or inverted face, since searching every roll multiplies false alarms."""
    if not _is_sideways(face) or face.score >= MIN_UPRIGHT_SCORE:
        return True
    return embedding_norm >= MIN_ROLLED_NORM and face.size >= MIN_DOUBTFUL_FACE_PX


def _map_to_image(detection: Detection, matrix: Floats) -> Detection:
    """Map a detection out of its crop. The new box bounds the ellipse that is inscribed in the rotated one."""
    center = apply_inverse_affine(matrix, detection.corners.mean(axis=0))
    semi_axes = np.linalg.inv(matrix[:, :2]) * (detection.corners[1] - detection.corners[0]) / 2
    half_size = np.linalg.norm(semi_axes, axis=1)
    corners = np.array([center - half_size, center + half_size])
    return Detection(corners, apply_inverse_affine(matrix, detection.landmarks), detection.score)


def _get_roll(landmarks: Floats) -> float:
    """Return the rotation from the template to `landmarks` (5, 2), in radians."""
    cosine, sine = estimate_similarity_transform(LANDMARK_TEMPLATE, landmarks)[:, 0].tolist()
    return math.atan2(sine, cosine)


def _get_roll_difference(first: Detection, second: Detection) -> float:
    return abs(math.remainder(_get_roll(first.landmarks) - _get_roll(second.landmarks), math.tau))


def _rotate_points(points: Floats, angle: float, center: Floats) -> Floats:
    rotated = (points - center) @ [1, 1j] * cmath.exp(1j * angle)
    return np.asarray(np.column_stack([rotated.real, rotated.imag]) + center)
