"""Enrollment: from a person's photos to stored faces."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from nearkin.errors import BadInput, Conflict, catch_bad_input
from nearkin.faces.galleries.config import drop_unusable_faces
from nearkin.faces.galleries.enrollment_checks import (
    FaceTemplate,
    check_not_another_person,
    check_same_person,
    compute_leave_one_out_similarity,
)
from nearkin.faces.galleries.face_selection import select_face
from nearkin.faces.galleries.index import Gallery
from nearkin.faces.galleries.service import GalleryService
from nearkin.faces.parameters import Pick, validate_face_selection, validate_feature_type
from nearkin.faces.recognizer import UNCLEAR_FACE_HINT
from nearkin.faces.results import Enrolment
from nearkin.imaging.decoder import ImageInput
from nearkin.imaging.png import encode_png
from nearkin.imaging.types import ImageSource
from nearkin.runtime.scheduler import iter_with_checkpoints
from nearkin.store.records import FaceRows, FeatureType, NewFace

# A photo's embedding is far nearer to its stored one, with or without augmentation.
MAX_SAME_PHOTO_DISTANCE = 0.6


class EnrollmentService:
    """Thread-safe. `open_image` checks an image against the size limits."""

    def __init__(self, galleries: GalleryService, open_image: Callable[[ImageInput], ImageSource]) -> None:
        self._galleries = galleries
        self._recognizer = galleries.recognizer
        self._repository = galleries.repository
        self._open_image = open_image

    def enroll_photos(
        self,
        gallery: str,
        name: str,
        images: Sequence[ImageInput],
        *,
        pick: Pick | None,
        position: int | None,
        force: bool,
        create: FeatureType | None,
    ) -> Enrolment:
        """Store one face from each image under `name`, atomically."""
        validate_face_selection(pick, position)
        if create is not None:
            validate_feature_type(create, "create")
        if not images:
            raise BadInput("no_image", "Enrollment needs at least one photo of the person.")
        existing_type = self._galleries.get_feature_type(gallery)
        feature_type = create or existing_type or "photo"
        sources = [self._open_image(image) for image in images]
        templates = [
            self._build_template(source, feature_type, pick, position)
            for source in iter_with_checkpoints(sources)
        ]
        return self._store_templates(gallery, feature_type, name, templates, force=force)

    def enroll_album(
        self, gallery: str, name: str, images: Iterable[ImageInput], *, pick: Pick | None, force: bool
    ) -> list[Enrolment | BadInput | Conflict]:
        """Store each image separately, and return its result or its error.

        The most typical photo is stored first, so that an outlier is the one that fails the checks.
        """
        validate_face_selection(pick, None)
        feature_type = self._galleries.get_feature_type(gallery) or "photo"
        results: dict[int, Enrolment | BadInput | Conflict] = {}
        templates: dict[int, FaceTemplate] = {}
        for index, image in enumerate(iter_with_checkpoints(images)):
            template = catch_bad_input(
                lambda image: self._build_template(self._open_image(image), feature_type, pick), image
            )
            if isinstance(template, BadInput):
                results[index] = template
            else:
                templates[index] = template
        order = self._sort_by_typicality(templates, feature_type)
        if not force and self._galleries.get_feature_type(gallery):
            # If a typical photo is already stored, this person was renamed since; keep their current name.
            opened, typical_half = self._galleries.open_gallery(gallery), order[: (len(order) + 1) // 2]
            stored_names = (self._find_identity_by_crop(opened, templates[index]) for index in typical_half)
            name = next(filter(None, stored_names), name)
        for index in order:
            try:
                results[index] = self._store_templates(
                    gallery, feature_type, name, [templates[index]], force=force
                )
            except (BadInput, Conflict) as error:
                results[index] = error
        return [results[index] for index in sorted(results)]

    def is_enrolled_photo(self, gallery: str, image: ImageInput) -> bool:
        """Return whether the main face of this exact image is stored in `gallery`."""
        opened = self._galleries.open_gallery(gallery)
        template = catch_bad_input(self._build_template, self._open_image(image), opened.feature_type, "main")
        return (
            isinstance(template, FaceTemplate) and self._find_identity_by_crop(opened, template) is not None
        )

    def _build_template(
        self, source: ImageSource, feature_type: FeatureType, pick: Pick | None, position: int | None = None
    ) -> FaceTemplate:
        face = select_face(self._recognizer.get_backend(feature_type).detector, source, pick, position)
        return FaceTemplate(
            source.name, encode_png(face.crop), *self._recognizer.embed_face(face, feature_type)
        )

    def _sort_by_typicality(self, templates: dict[int, FaceTemplate], feature_type: FeatureType) -> list[int]:
        """Return the keys of `templates`, starting with the one most similar to the others."""
        if not templates:
            return []
        embeddings = np.array([template.embedding for template in templates.values()])
        similarities = compute_leave_one_out_similarity(self._recognizer.configs[feature_type], embeddings)
        keys = list(templates)
        return [keys[row] for row in np.argsort(-similarities, kind="stable")]

    def _store_templates(
        self,
        gallery: str,
        feature_type: FeatureType,
        name: str,
        templates: Sequence[FaceTemplate],
        *,
        force: bool,
    ) -> Enrolment:
        name = self._galleries.resolve_target_name(gallery, name)
        for template in templates:
            if template.quality.is_unusable:
                raise BadInput(
                    "unclear_face",
                    f"{template.source_name} shows no face that is clear enough to enroll. {UNCLEAR_FACE_HINT}",
                    source=template.source_name,
                )
        if not force:
            self._check_consistency(gallery, feature_type, name, templates)
        new_faces = [NewFace(name, template.crop_png, template.embedding) for template in templates]
        added = self._repository.add_faces(gallery, feature_type, new_faces)
        self._galleries.cache.request_refresh()
        return Enrolment(gallery, name, added.ids, added.new)

    def _check_consistency(
        self, gallery: str, feature_type: FeatureType, name: str, templates: Sequence[FaceTemplate]
    ) -> None:
        existing_type = self._galleries.get_feature_type(gallery)
        if existing_type not in (feature_type, None):
            return  # the store reports the mismatch
        stored_faces = self._repository.load_person_faces(gallery, name)
        # A photo that is already stored has passed these checks, or was forced.
        templates = [
            template for template in templates if not self._is_duplicate(gallery, stored_faces, template)
        ]
        if not templates:
            return
        if existing_type and (index := self._galleries.open_gallery(gallery).index):
            check_not_another_person(index, name, templates)
        config = self._recognizer.configs[feature_type]
        check_same_person(config, drop_unusable_faces(config, stored_faces).features, templates)

    def _find_identity_by_crop(self, gallery: Gallery, template: FaceTemplate) -> str | None:
        """Return the name under which exactly this crop is stored, if any."""
        for neighbor in gallery.index.search(template.embedding, 3)[1] if gallery.index else ():
            if (
                neighbor.distance < MAX_SAME_PHOTO_DISTANCE
                and self._galleries.get_crop_png(gallery.name, neighbor.id) == template.crop_png
            ):
                return neighbor.identity
        return None

    def _is_duplicate(self, gallery: str, stored_faces: FaceRows, template: FaceTemplate) -> bool:
        if not stored_faces.ids:
            return False
        distances = np.linalg.norm(stored_faces.features - template.embedding, axis=1)
        return (
            bool(distances.min() < MAX_SAME_PHOTO_DISTANCE)
            and self._repository.load_crop(gallery, stored_faces.ids[distances.argmin()]) == template.crop_png
        )
