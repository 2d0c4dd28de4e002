"""The HTTP service of a face peer: enroll PEER_GALLERY's people at startup, then return the nearest identity."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from fastapi import FastAPI, UploadFile


def create_face_app(extract_embedding: Callable[[bytes], Any], threshold: float) -> FastAPI:
    """Create the application. `extract_embedding` returns the embedding of a photo's main face, or None."""
    photos = sorted(Path(os.environ["PEER_GALLERY"]).glob("*/*"))
    enrolled = [(path.parent.name, extract_embedding(path.read_bytes())) for path in photos]
    names = [name for name, embedding in enrolled if embedding is not None]
    matrix = np.array([embedding for _, embedding in enrolled if embedding is not None])
    app = FastAPI()

    @app.get("/status")
    async def get_status() -> str:
        return "ok"

    @app.post("/predict/face")
    async def predict_face(file: UploadFile) -> dict[str, Any]:
        if (embedding := extract_embedding(await file.read())) is None:
            return {"identity": None}
        distances = np.linalg.norm(matrix - embedding, axis=1)
        nearest_index = int(distances.argmin())
        return {
            "identity": names[nearest_index] if distances[nearest_index] <= threshold else None,
            "distance": float(distances[nearest_index]),
        }

    return app
