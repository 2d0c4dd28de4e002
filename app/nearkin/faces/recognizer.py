"""Identification and verification of detected faces."""

from contextlib import suppress
from dataclasses import replace
from typing import Literal

from nearkin.core.arrays import Floats
from nearkin.errors import Unavailable
from nearkin.faces.backend import AlignedFace, FaceBackend, Quality
from nearkin.faces.classic_model import FaceModel
from nearkin.faces.galleries.calibration import THRESHOLD_CONFIDENCE
from nearkin.faces.galleries.config import MatchingConfig, build_photo_config
from nearkin.faces.galleries.index import Gallery, GalleryIndex
from nearkin.faces.galleries.matching import MatchResult, match_probe
from nearkin.faces.hog_backend import CroppedFaceDetector, compute_face_hog
from nearkin.faces.networks.loader import create_photo_backend
from nearkin.faces.parameters import validate_feature_type
from nearkin.faces.results import EmbeddedFace, FaceReading, FacesReading, SequencePerson, Verification
from nearkin.imaging.types import ImageSource
from nearkin.runtime.scheduler import iter_with_checkpoints
from nearkin.settings import Settings
from nearkin.store.records import FaceRows, FeatureType

UNCLEAR_FACE_HINT = "Send a sharper photo that shows the face from the front."


class FaceRecognizer:
    """Holds the backend and the matching config of each feature type. Thread-safe.

    A call that starts the download of the networks waits up to `download_timeout` seconds, or indefinitely if None.
    """

    def __init__(self, settings: Settings, *, download_timeout: float | None = None) -> None:
        self.model = FaceModel.load(settings.models_dir, settings.stranger_rate)
        self.networks = create_photo_backend(settings, download_timeout)
        self._classic_backend = FaceBackend(CroppedFaceDetector(self.model.whitening.mean), compute_face_hog)
        self.configs: dict[FeatureType, MatchingConfig] = {
            "photo": build_photo_config(settings.stranger_rate),
            "classic": self.model.build_user_config(settings.stranger_rate),
        }

    def warm_up(self) -> None:
        """Load the JIT kernels, and the networks if they are on disk. Never downloads."""
        self.model.demo.search(compute_face_hog(self.model.crops[0]), 1)
        with suppress(Unavailable):
            self.networks.load_model()

    def get_backend(self, feature_type: FeatureType) -> FaceBackend:
        validate_feature_type(feature_type)
        return self._classic_backend if feature_type == "classic" else self.networks.get_model()

    def embed_face(self, face: AlignedFace, feature_type: FeatureType) -> tuple[Floats, Quality]:
        """Return the unit embedding that is stored for `face`, and its quality."""
        backend = self.get_backend(feature_type)
        embedding = _embed_crop(backend, face)
        quality = backend.assess_quality(face.crop, embedding)
        return backend.augment_embedding(face, embedding) if backend.augment_embedding else embedding, quality

    def embed_all_faces(self, source: ImageSource) -> list[EmbeddedFace]:
        faces = self.get_backend("photo").detector.detect_all_faces(source)
        results = []
        for position, face in enumerate(iter_with_checkpoints(faces), 1):
            embedding, quality = self.embed_face(face, "photo")
            reason: Literal["unclear"] | None = "unclear" if quality.is_unusable else None
            results.append(EmbeddedFace(position, face.box, reason, face.crop, embedding))
        return results

    def identify_main_face(self, source: ImageSource, gallery: Gallery, k: int) -> FaceReading:
        face, face_count = self.get_backend(gallery.feature_type).detector.detect_main_face(source)
        return self.identify_face(face, gallery, k=k, face_count=face_count)

    def identify_all_faces(self, source: ImageSource, gallery: Gallery, k: int) -> FacesReading:
        faces = self.get_backend(gallery.feature_type).detector.detect_all_faces(source)
        readings = [
            self.identify_face(face, gallery, k=k, face_count=len(faces))
            for face in iter_with_checkpoints(faces)
        ]
        return FacesReading(gallery.name, reject_duplicate_identities(readings))

    def identify_face(
        self, face: AlignedFace | None, gallery: Gallery, *, k: int, face_count: int
    ) -> FaceReading:
        """Identify `face` in `gallery`. None means that no face was detected."""
        index = gallery.index
        if face is None or index is None:
            threshold = (
                index.compute_threshold() if index else self._compute_pair_threshold(gallery.feature_type)
            )
            rejection = FaceReading(
                gallery.name, None, None, "no_face", 0.0, None, threshold, [], [], None, face_count
            )
            if face:
                return replace(rejection, reason="empty_gallery", box=face.box)
            return replace(rejection, hint=self.get_backend(gallery.feature_type).detector.no_face_hint)
        match = self._match_face(face, gallery.feature_type, index, k)
        nearest = match.classes[0]
        return FaceReading(
            gallery=gallery.name,
            identity=None if match.reason else nearest.identity,
            guess=nearest.identity,
            reason=match.reason,
            confidence=match.confidence,
            distance=nearest.distance,
            threshold=match.threshold,
            classes=match.classes,
            neighbors=match.neighbors,
            box=face.box,
            face_count=face_count,
            hint=UNCLEAR_FACE_HINT if match.reason == "unclear" else None,
        )

    def verify_faces(
        self, first: AlignedFace | None, second: AlignedFace | None, feature_type: FeatureType
    ) -> Verification:
        """Match `second` against a gallery that holds only `first`, at the lower quality of the two."""
        boxes = [face.box if face else None for face in (first, second)]
        if first is None or second is None:
            return Verification(
                False, 0.0, None, self._compute_pair_threshold(feature_type), "no_face", boxes
            )
        first_embedding, first_quality = self.embed_face(first, feature_type)
        second_embedding, second_quality = self.embed_face(second, feature_type)
        quality = Quality(
            first_quality.is_unusable or second_quality.is_unusable,
            first_quality.is_blurry or second_quality.is_blurry,
            min(first_quality.threshold_scale, second_quality.threshold_scale),
        )
        index = GalleryIndex.fit(self.configs[feature_type], FaceRows([1], [""], first_embedding[None]))
        match = match_probe(index, second_embedding, quality, 1)
        return Verification(
            same=match.reason is None,
            confidence=match.confidence,
            distance=match.classes[0].distance,
            threshold=match.threshold,
            reason=None if match.reason is None else "unclear" if match.reason == "unclear" else "different",
            boxes=boxes,
        )

    def _match_face(
        self, face: AlignedFace, feature_type: FeatureType, index: GalleryIndex, k: int
    ) -> MatchResult:
        backend = self.get_backend(feature_type)
        embedding = _embed_crop(backend, face)
        quality = backend.assess_quality(face.crop, embedding)
        match = match_probe(index, embedding, quality, k)
        if (
            backend.augment_embedding
            and match.is_borderline(quality.augmentation_range)
            and not quality.is_unusable
        ):
            return match_probe(index, backend.augment_embedding(face, embedding), quality, k)
        return match

    def _compute_pair_threshold(self, feature_type: FeatureType) -> float:
        return self.configs[feature_type].impostors.compute_threshold(1)


def reject_duplicate_identities[Result: (FaceReading, SequencePerson)](results: list[Result]) -> list[Result]:
    """Keep a name only on its nearest match. The `results` are different people, so the others are ambiguous."""
    results, assigned_names = list(results), set()
    for index, result in sorted(enumerate(results), key=lambda item: item[1].distance or 0):
        if result.identity in assigned_names:
            results[index] = replace(
                result, identity=None, reason="ambiguous", confidence=THRESHOLD_CONFIDENCE
            )
        elif result.identity is not None:
            assigned_names.add(result.identity)
    return results


def _embed_crop(backend: FaceBackend, face: AlignedFace) -> Floats:
    return backend.extract_embedding(face.crop) if face.cached_embedding is None else face.cached_embedding
