"""Face detection in ordinary photos: choosing the decoding size, generating candidates and refining them."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.errors import BadInput
from nearkin.faces.backend import AlignedFace
from nearkin.faces.networks.alignment import CROP_SIZE_PX, align_face
from nearkin.faces.networks.multiscale import (
    MIN_FACE_SCORE,
    MIN_UPRIGHT_SCORE,
    detect_at_scale,
    get_fine_scales,
    get_level_scale,
    merge_candidates,
    scan_pyramid,
    scan_quarter_turns,
)
from nearkin.faces.networks.refinement import DetectionRefiner
from nearkin.faces.networks.yunet import Detection, apply_nms
from nearkin.imaging.types import DecodedImage, ImageSource
from nearkin.runtime.scheduler import iter_with_checkpoints, run_checkpoint

# The minimum longer side to decode at, and the finest pyramid level: for the main face, and for all faces.
PORTRAIT_DECODE_PX, PORTRAIT_LEVEL_PX = 960, 1152
MAX_DECODE_PX, MAX_LEVEL_PX = 3000, 3500  # 12 megapixels are searched at full resolution
MIN_SHARP_FACE_PX = 64  # a smaller face is decoded again at a higher resolution, if the file has one


@dataclass(frozen=True, slots=True)
class Scene:
    """A decoded image, its `pixels` as opaque RGB (h, w, 3), and face candidates in their coordinates."""

    image: DecodedImage
    pixels: Pixels
    candidates: list[Detection]

    @classmethod
    def decode(cls, source: ImageSource, min_side: int) -> Self:
        image = source.decode(side=min_side)
        opaque = image.composite_alpha()
        return cls(
            image, opaque if opaque.ndim == 3 else as_pixels(cv2.cvtColor(opaque, cv2.COLOR_GRAY2RGB)), []
        )

    @property
    def reduction(self) -> float:
        """Source pixels per decoded pixel, along one axis."""
        return self.image.width / int(self.pixels.shape[1])

    def sharpen_face(self, source: ImageSource, face_size: float) -> Self:
        """Decode again if a face of `face_size` pixels needs more and the source has them. Keeps the candidates."""
        longer_side = max(self.pixels.shape[:2])
        if face_size >= MIN_SHARP_FACE_PX or self.reduction == 1 or longer_side >= MAX_DECODE_PX:
            return self
        scene = self.decode(
            source, min(math.ceil(longer_side * CROP_SIZE_PX / max(face_size, 1)), MAX_DECODE_PX)
        )
        scale = np.divide(scene.pixels.shape[1::-1], self.pixels.shape[1::-1])
        scene.candidates.extend(candidate.scale_and_shift(scale) for candidate in self.candidates)
        return scene

    def align_detection(self, face: Detection) -> AlignedFace:
        box = self.image.map_box(*face.corners.ravel().tolist())
        crop = align_face(self.pixels, face.landmarks)
        return AlignedFace(box, crop, round(face.score, 4), face.landmarks * self.reduction, face.embedding)


class PhotoDetector:
    """Thread-safe."""

    no_face_hint = "Send a photo in which a face is well lit and at least 20 pixels wide."

    def __init__(self, refiner: DetectionRefiner, *, max_faces: int) -> None:
        self._refiner = refiner
        self._network = refiner.network
        self._max_faces = max_faces

    def detect_main_face(self, source: ImageSource) -> tuple[AlignedFace | None, int]:
        scene = self._search_portrait(source)
        was_downscaled = scene.reduction > 1 or get_level_scale(scene.pixels, PORTRAIT_LEVEL_PX) < 1
        face, face_count = self._select_main_face(source, scene)
        if face is None and was_downscaled:
            return self._select_main_face(source, self._search_group(source))
        return face, face_count

    def detect_all_faces(self, source: ImageSource) -> list[AlignedFace]:
        scene = self._search_group(source)
        faces: list[Detection] = []
        for candidate in iter_with_checkpoints(scene.candidates):
            if face := self._refiner.refine_detection(scene.pixels, candidate):
                faces.append(face)
            if len(faces) > self._max_faces:
                raise BadInput(
                    "too_many_faces",
                    f"{source.name} shows more than {self._max_faces} faces, the limit (NEARKIN_MAX_FACES). "
                    "Split it into parts.",
                    source=source.name,
                    limit=self._max_faces,
                )
        # Two candidates can converge to the same rolled face.
        return [
            scene.align_detection(face)
            for face in sorted(apply_nms(faces), key=lambda face: face.corners[0, 0])
        ]

    def _select_main_face(self, source: ImageSource, scene: Scene) -> tuple[AlignedFace | None, int]:
        while scene.candidates:
            run_checkpoint()
            scene = scene.sharpen_face(source, scene.candidates[0].size)
            if face := self._refiner.refine_detection(scene.pixels, scene.candidates.pop(0)):
                other_count = sum(
                    other.score >= MIN_FACE_SCORE
                    or self._refiner.refine_landmarks(scene.pixels, other)[0] is not None
                    for other in scene.candidates
                )
                return scene.align_detection(face), 1 + other_count
        return None, 0

    def _search_portrait(self, source: ImageSource) -> Scene:
        """Search only until a foreground face is found, and at other rolls only if none is clearly upright."""
        scene = Scene.decode(source, PORTRAIT_DECODE_PX)
        candidates = scan_pyramid(self._network, scene.pixels, PORTRAIT_LEVEL_PX, stop_early=True)
        if not _has_upright_face(candidates):
            for rotated in scan_quarter_turns(self._network, scene.pixels).values():
                candidates = merge_candidates(candidates, rotated)
        return self._rank_candidates(scene, candidates)

    def _search_group(self, source: ImageSource) -> Scene:
        """Search at every roll, and up to full resolution upright and at each quarter turn that shows a face."""
        scene = Scene.decode(source, MAX_DECODE_PX)
        candidates = scan_pyramid(self._network, scene.pixels, MAX_LEVEL_PX, stop_early=False)
        for quarter_turns, rotated in scan_quarter_turns(self._network, scene.pixels).items():
            if _has_upright_face(rotated):
                for scale in get_fine_scales(scene.pixels, MAX_LEVEL_PX):
                    rotated += detect_at_scale(self._network, scene.pixels, scale, quarter_turns)
            candidates = merge_candidates(candidates, rotated)
        return self._rank_candidates(scene, candidates)

    def _rank_candidates(self, scene: Scene, candidates: list[Detection]) -> Scene:
        """Put the largest and most central candidates first, and bound the number of doubtful ones to refine."""
        center = np.array(scene.pixels.shape[1::-1]) / 2

        def compute_prominence(candidate: Detection) -> float:
            offset = (candidate.corners.mean(axis=0) - center) / center
            return candidate.size * float(np.exp(-1.5 * offset @ offset))

        retained = [
            candidate
            for rank, candidate in enumerate(candidates)  # in order of score
            if candidate.score >= MIN_FACE_SCORE or rank < 2 * self._max_faces
        ]
        return Scene(scene.image, scene.pixels, sorted(retained, key=compute_prominence, reverse=True))


def _has_upright_face(candidates: list[Detection]) -> bool:
    return any(candidate.score >= MIN_UPRIGHT_SCORE for candidate in candidates)
