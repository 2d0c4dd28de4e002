"""OpenCV 4's HOG with FAISS or scikit-learn. PEER_SEARCH selects one; PEER_DATA holds `mnist.npz`.

Run as a script, it times scikit-learn's batch predict on the test digits.
"""

import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import faiss
import numpy as np
from fastapi import FastAPI, UploadFile
from sklearn.neighbors import KNeighborsClassifier

K = 10
mnist = np.load(Path(os.environ["PEER_DATA"], "mnist.npz"))
labels = mnist["train_labels"]
opencv4: Any = cv2
hog = opencv4.HOGDescriptor((28, 28), (14, 14), (7, 7), (7, 7), 9, 1, 4.0, 0, 0.2, True)
matrix = np.array([hog.compute(tile) for tile in mnist["train_tiles"]])

if use_faiss := os.environ.get("PEER_SEARCH") == "faiss":
    index = faiss.IndexHNSWFlat(matrix.shape[1], 16)
    index.add(matrix)
else:
    classifier = KNeighborsClassifier(K).fit(matrix, labels)

app = FastAPI()


@app.get("/status")
async def get_status() -> str:
    return "ok"


def extract_features(data: bytes) -> Any:
    gray: Any = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE)
    tile: Any = cv2.resize(gray, (28, 28), interpolation=cv2.INTER_AREA)
    return hog.compute(255 - tile if tile.mean() > 127 else tile)


def classify_features(queries: Any) -> Iterator[dict[str, Any]]:
    for distances, ids in zip(
        *(index.search(queries, K) if use_faiss else classifier.kneighbors(queries)), strict=True
    ):
        neighbor_labels = labels[ids]
        neighbors = zip(ids.tolist(), neighbor_labels.tolist(), distances.tolist(), strict=True)
        yield {
            "digit": int(np.bincount(neighbor_labels).argmax()),
            "neighbors": [
                {"id": row, "label": label, "distance": distance} for row, label, distance in neighbors
            ],
        }


@app.post("/predict/digit")
async def predict_digit(file: UploadFile) -> dict[str, Any]:
    return next(classify_features(extract_features(await file.read())[None]))


@app.post("/predict/digit/batch")
async def predict_digit_batch(file: list[UploadFile]) -> dict[str, Any]:
    return {
        "results": list(
            classify_features(np.array([extract_features(await upload.read()) for upload in file]))
        )
    }


if __name__ == "__main__":
    tiles, ground_truth = mnist["test_tiles"], mnist["test_labels"]
    start_time, start_cpu_time = time.perf_counter(), time.process_time()
    predicted = classifier.predict(np.array([hog.compute(tile) for tile in tiles]))
    measurement = {
        "rate": len(tiles) / (time.perf_counter() - start_time),
        "cpu_seconds": (time.process_time() - start_cpu_time) / len(tiles),
        "accuracy": float((predicted == ground_truth).mean()),
    }
    print(json.dumps(measurement))
