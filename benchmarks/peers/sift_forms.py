"""The script that one would write instead: OpenCV's SIFT and a homography, then PP-OCRv6 on each field's box."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from nearkin.core.arrays import Floats, Pixels, as_pixels
from nearkin.forms.layout import TemplateField

REGISTRATION_SIDE_PX, KEYPOINT_COUNT = 1200, 3000
LINE_HEIGHT_PX = 48
INSET = 0.08  # of a box's height; it leaves out the border


class SiftFormReader:
    """It caches the reference's features, and warps only the fields."""

    def __init__(self, reference: Pixels, fields: Sequence[TemplateField], network_path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(network_path, options)
        characters = self._session.get_modelmeta().custom_metadata_map["character"]
        self._alphabet = ["", *characters.split("\n"), " "]
        self._fields = fields
        self._points, descriptors = self._detect_features(reference)
        self._matcher = cv2.FlannBasedMatcher()
        self._matcher.add([descriptors])
        self._matcher.train()

    def read_form(self, content: bytes) -> dict[str, str]:
        page = as_pixels(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE))  # type: ignore[arg-type]
        points, descriptors = self._detect_features(page)
        pairs = self._matcher.knnMatch(descriptors, k=2)
        matches = np.array(
            [
                (best.trainIdx, best.queryIdx)
                for best, second in pairs
                if best.distance < 0.75 * second.distance
            ]
        )
        homography = cv2.findHomography(
            self._points[matches[:, 0]], points[matches[:, 1]], cv2.USAC_MAGSAC, 10
        )[0]
        return {
            field.name: self._read_field(page, np.asarray(homography, float), field) for field in self._fields
        }

    def _detect_features(self, gray: Pixels) -> tuple[Floats, Floats]:
        scale = REGISTRATION_SIDE_PX / max(gray.shape)
        reduced = cv2.resize(gray, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        keypoints, descriptors = cv2.SIFT.create(KEYPOINT_COUNT).detectAndCompute(reduced, None)
        return np.array([keypoint.pt for keypoint in keypoints]) / scale, np.asarray(descriptors, np.float32)

    def _read_field(self, page: Pixels, homography: Floats, field: TemplateField) -> str:
        box, inset = field.box, field.box.height * (0.25 if field.type == "checkbox" else INSET)
        step = (box.height - 2 * inset) / LINE_HEIGHT_PX
        matrix = homography @ np.array([[step, 0, box.x + inset], [0, step, box.y + inset], [0, 0, 1]])
        size = round((box.width - 2 * inset) / step), LINE_HEIGHT_PX
        crop = as_pixels(
            cv2.warpPerspective(page, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        )
        if field.type == "checkbox":
            return "true" if crop.std() > 0.1 * crop.mean() else "false"
        values = np.stack([crop.astype(np.float32) / 127.5 - 1] * 3)[None]
        path = self._session.run(None, {self._session.get_inputs()[0].name: values})[0][0].argmax(1)
        return "".join(self._alphabet[label] for label in path[np.diff(path, prepend=0) != 0])
