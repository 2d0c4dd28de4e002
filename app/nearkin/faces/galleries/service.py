"""Gallery management: opening, listing, renaming and erasing, for `demo` and the user's galleries."""

from collections.abc import Sequence

import numpy as np

from nearkin.errors import BadInput, NotFound
from nearkin.faces.galleries.cache import GalleryCache
from nearkin.faces.galleries.config import PHOTO_EMBEDDING_SIZE
from nearkin.faces.galleries.index import Gallery
from nearkin.faces.galleries.names import (
    DEFAULT_GALLERY,
    DEMO_GALLERY,
    fold_name,
    get_natural_sort_key,
    normalize_name,
    split_search_terms,
    validate_gallery_name,
    validate_person_name,
    validate_writable_gallery,
)
from nearkin.faces.recognizer import FaceRecognizer
from nearkin.imaging.png import encode_png
from nearkin.store import Store
from nearkin.store.records import FeatureType, GallerySummary, NewFace, Person


class GalleryService:
    """Thread-safe. Each erase method returns whether the erased data is already purged from storage."""

    def __init__(self, recognizer: FaceRecognizer, store: Store, *, max_name_length: int) -> None:
        self.recognizer = recognizer
        self.repository = store.galleries
        self.cache = GalleryCache(store, recognizer.configs)
        self._model = recognizer.model
        self._max_name_length = max_name_length

    def close(self) -> None:
        self.cache.close()

    def has_default(self) -> bool:
        return self.repository.get_state(DEFAULT_GALLERY) is not None

    def open_gallery(self, name: str | None) -> Gallery:
        """Open the gallery `name`. None selects `default` if it exists, and `demo` otherwise."""
        if name is None:
            state = self.repository.get_state(DEFAULT_GALLERY)
        else:
            validate_gallery_name(name)
            state = None if name == DEMO_GALLERY else self.repository.require_state(name)
        if state is None:
            return Gallery(DEMO_GALLERY, "classic", self._model.demo)
        return Gallery(state.name, state.feature_type, self.cache.get_index(state))

    def get_feature_type(self, name: str) -> FeatureType | None:
        """Return the feature type of a writable gallery, or None if it does not exist."""
        validate_writable_gallery(name)
        return state.feature_type if (state := self.repository.get_state(name)) else None

    def list_galleries(self) -> list[GallerySummary]:
        demo = self._model.demo
        demo_summary = GallerySummary(DEMO_GALLERY, "classic", len(demo.names), len(demo.ids), read_only=True)
        return [demo_summary, *self.repository.list_summaries()]

    def list_people(self, gallery: str, search: str = "") -> list[Person]:
        """List the people whose names match `search`, in natural order."""
        validate_gallery_name(gallery)
        people = (
            self._model.list_demo_people()
            if gallery == DEMO_GALLERY
            else self.repository.list_people(gallery)
        )
        terms = split_search_terms(search)
        matches = (person for person in people if all(term in fold_name(person.name) for term in terms))
        return sorted(matches, key=lambda person: get_natural_sort_key(person.name))

    def get_crop_png(self, gallery: str, face_id: int) -> bytes:
        validate_gallery_name(gallery)
        if gallery != DEMO_GALLERY:
            return self.repository.load_crop(gallery, face_id)
        if not 1 <= face_id <= len(self._model.crops):
            raise NotFound(
                "face_not_found", f"The face ids of demo are 1 to {len(self._model.crops)}, got {face_id}."
            )
        return encode_png(self._model.crops[face_id - 1])

    def create_gallery(self, name: str, feature_type: FeatureType) -> bool:
        """Create an empty gallery. Return False if it already exists."""
        validate_writable_gallery(name)
        self.recognizer.get_backend(
            feature_type
        )  # fails now if the type is invalid or its networks are missing
        return self.repository.create_gallery(name, feature_type)

    def rename_person(self, gallery: str, name: str, new_name: str, *, merge: bool) -> Person:
        name = self._resolve_name(gallery, name)
        new_name = self._resolve_name(gallery, new_name) if merge else normalize_name(new_name)
        validate_person_name(new_name, self._max_name_length)
        self.repository.rename_person(gallery, name, new_name, merge=merge)
        self.cache.request_refresh()
        return Person(new_name, self.repository.load_person_faces(gallery, new_name).ids)

    def move_face(self, gallery: str, face_id: int, name: str) -> Person:
        """File a stored face under `name`, and return that person."""
        name = self.resolve_target_name(gallery, name)
        self.repository.move_face(gallery, face_id, name)
        self.cache.request_refresh()
        return Person(name, self.repository.load_person_faces(gallery, name).ids)

    def erase_gallery(self, name: str, confirm: str | None) -> bool:
        validate_writable_gallery(name)
        if confirm not in (None, name):
            raise BadInput(
                "invalid_parameter",
                f"confirm must be the gallery name {name!r}, got {confirm!r}. Nothing was erased.",
                parameter="confirm",
            )
        is_purged = self.repository.erase_gallery(name, with_people=confirm == name)
        self.cache.request_refresh()
        return is_purged

    def erase_person(self, gallery: str, name: str) -> bool:
        is_purged = self.repository.erase_person(gallery, self._resolve_name(gallery, name))
        self.cache.request_refresh()
        return is_purged

    def erase_face(self, gallery: str, face_id: int) -> bool:
        validate_writable_gallery(gallery)
        is_purged = self.repository.erase_face(gallery, face_id)
        self.cache.request_refresh()
        return is_purged

    def validate_import(self, gallery: str, feature_type: FeatureType, faces: Sequence[NewFace]) -> None:
        """Reject a gallery from a backup that enrollment could not have produced."""
        validate_writable_gallery(gallery)
        embedding_size = (
            len(self._model.whitening.mean) if feature_type == "classic" else PHOTO_EMBEDDING_SIZE
        )
        for face in faces:
            validate_person_name(face.name)
            if face.features.shape != (embedding_size,) or not abs(np.linalg.norm(face.features) - 1) < 0.01:
                raise BadInput(
                    "damaged_archive",
                    f"The archive's gallery {gallery} has damaged faces. Nothing was changed.",
                )

    def resolve_target_name(self, gallery: str, name: str) -> str:
        """Return the validated name under which a face for `name` is stored."""
        name = self._resolve_name(gallery, name)
        validate_person_name(name, self._max_name_length)
        return name

    def _resolve_name(self, gallery: str, name: str) -> str:
        """Normalize `name`, unless a person is stored under that exact, unnormalized spelling."""
        validate_writable_gallery(gallery)
        validate_person_name(name)
        normalized = normalize_name(name)
        return (
            name if name == normalized or self.repository.load_person_faces(gallery, name).ids else normalized
        )
