"""models/faces.joblib: the whitening and calibration of `classic` features, and the fitted `demo` gallery."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from nearkin.core.arrays import Pixels
from nearkin.core.kernel import KernelProjection
from nearkin.faces.galleries.config import UNSEEN_IDENTITY_STD_FACTOR, MatchingConfig, build_classic_config
from nearkin.faces.galleries.index import GalleryIndex
from nearkin.faces.galleries.projection import GalleryProjection
from nearkin.faces.hog_backend import WithinClassWhitening
from nearkin.runtime.model_registry import load_model, save_model
from nearkin.store.records import Person

MODEL_FILENAME, FORMAT_VERSION = "faces.joblib", 1
# The model file's key for each stored field of GalleryIndex.
GALLERY_KEYS = {
    "representative_ids": "representatives",
    "fitted_face_count": "fitted",
    "ids": "ids",
    "identity_indices": "owners",
    "points": "points",
    "names": "names",
    "means": "means",
}


@dataclass(frozen=True, slots=True)
class FaceModel:
    """`crops` (n, 80, 64) are the faces of `demo`, whose ids start at 1."""

    whitening: WithinClassWhitening
    demo: GalleryIndex
    crops: Pixels

    def build_user_config(self, stranger_rate: float) -> MatchingConfig:
        """Build the matching config of `classic` galleries other than `demo`."""
        impostor_std = UNSEEN_IDENTITY_STD_FACTOR * self.demo.config.impostors.std
        return build_classic_config(self.whitening, impostor_std, stranger_rate)

    def list_demo_people(self) -> list[Person]:
        return [Person(name, self.demo.get_face_ids(index)) for index, name in enumerate(self.demo.names)]

    def save(self, directory: Path) -> None:
        kpca = self.demo.projection.kpca
        state = {
            "whitening": asdict(self.whitening),
            "spread": self.demo.config.impostors.std,
            "shared": self.demo.projection.common_component,
            "landmarks": kpca.landmarks.astype(np.float32),
            "projection": (kpca.gamma, kpca.weights, kpca.offset),
            "gallery": {key: getattr(self.demo, field) for field, key in GALLERY_KEYS.items()},
            "crops": self.crops,
        }
        save_model(directory, MODEL_FILENAME, state, version=FORMAT_VERSION)

    @classmethod
    def load(cls, directory: Path, stranger_rate: float) -> Self:
        state = load_model(directory, MODEL_FILENAME, version=FORMAT_VERSION)
        whitening = WithinClassWhitening(**state["whitening"])
        config = build_classic_config(whitening, state["spread"], stranger_rate)
        kpca = KernelProjection(state["landmarks"].astype(np.float64), *state["projection"])
        demo = GalleryIndex(
            GalleryProjection(config, state["shared"], kpca),
            config.impostors,
            **{field: state["gallery"][key] for field, key in GALLERY_KEYS.items()},
        )
        return cls(whitening, demo, state["crops"])
