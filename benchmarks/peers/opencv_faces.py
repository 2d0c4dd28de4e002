"""OpenCV's FaceDetectorYN and FaceRecognizerSF. PEER_DATA holds the two networks with float weights."""

import os
from typing import Any

import cv2
import numpy as np

from benchmarks.peers.gallery import create_face_app

# About nearkin's threshold for 200 people. The published 1.128 is for verification, and accepts many impostors.
MAX_DISTANCE = 1.02
MAX_SIDE_PX = 640

cv2.setNumThreads(1)
detector = cv2.FaceDetectorYN.create(f"{os.environ['PEER_DATA']}/yunet.onnx", "", (320, 320), 0.8)
recognizer = cv2.FaceRecognizerSF.create(f"{os.environ['PEER_DATA']}/sface.onnx", "")


def extract_embedding(data: bytes) -> Any:
    image: Any = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    if (scale := MAX_SIDE_PX / max(image.shape)) < 1:
        image = cv2.resize(image, None, fx=scale, fy=scale)
    detector.setInputSize(image.shape[1::-1])
    faces: Any = detector.detect(image)[1]
    if faces is None:
        return None
    central_face = min(faces, key=lambda face: np.hypot(*(2 * face[:2] + face[2:4] - image.shape[1::-1])))
    embedding = recognizer.feature(recognizer.alignCrop(image, central_face))[0]
    return embedding / np.linalg.norm(embedding)


app = create_face_app(extract_embedding, MAX_DISTANCE)
