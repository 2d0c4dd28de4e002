"""The two pretrained face networks: their pinned files, and the backend that is built from them."""

from functools import partial
from pathlib import Path

from nearkin.faces.backend import FaceBackend
from nearkin.faces.networks.augmentation import average_views
from nearkin.faces.networks.quality import assess_quality
from nearkin.runtime.lazy_model import LazyModel
from nearkin.runtime.weights import HubFile, WeightsSet
from nearkin.settings import Settings

FACE_WEIGHTS = WeightsSet(
    description="the face networks, which photo galleries need",
    files=(
        HubFile(
            filename="face_detection_yunet_2023mar_int8bq.onnx",
            sha256="49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
            repository="opencv/face_detection_yunet",
            revision="3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
        ),
        HubFile(
            filename="face_recognition_sface_2021dec_int8bq.onnx",
            sha256="fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
            repository="opencv/face_recognition_sface",
            revision="3d7082438a6e4551e840c9b2bb60b71e8da4b524",
        ),
    ),
    workaround="features=classic takes cropped faces and needs no networks.",
)


def create_photo_backend(settings: Settings, download_timeout: float | None) -> LazyModel[FaceBackend]:
    """Create the backend of `photo` galleries, which loads on first use."""

    def build_backend(paths: list[Path]) -> FaceBackend:
        # ONNX is slow to import.
        from nearkin.faces.networks.photo_detector import PhotoDetector
        from nearkin.faces.networks.refinement import DetectionRefiner
        from nearkin.faces.networks.sface import SFace
        from nearkin.faces.networks.yunet import YuNet

        detector_path, embedder_path = paths
        extract_embedding = SFace(embedder_path).extract_embedding
        detector = PhotoDetector(
            DetectionRefiner(YuNet(detector_path), extract_embedding), max_faces=settings.max_faces
        )
        return FaceBackend(
            detector, extract_embedding, assess_quality, partial(average_views, extract_embedding)
        )

    return LazyModel(settings, FACE_WEIGHTS, build_backend, download_timeout)
