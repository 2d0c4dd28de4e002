"""The library client: recognition with a user's stored digit examples and galleries."""

import hmac
import os
from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from numpy.typing import ArrayLike

from nearkin.errors import BadInput, Conflict, catch_bad_input
from nearkin.faces.backend import AlignedFace
from nearkin.faces.clustering import cluster_embeddings
from nearkin.faces.galleries.audit import audit_gallery
from nearkin.faces.galleries.enrollment import EnrollmentService
from nearkin.faces.galleries.names import DEFAULT_GALLERY
from nearkin.faces.galleries.service import GalleryService
from nearkin.faces.parameters import Pick, validate_k
from nearkin.faces.recognizer import FaceRecognizer
from nearkin.faces.results import (
    Audit,
    EmbeddedFace,
    Enrolment,
    FaceReading,
    FacesReading,
    SequenceReading,
    Verification,
)
from nearkin.faces.sequences import identify_sequence
from nearkin.imaging.decoder import ImageInput
from nearkin.imaging.frames import iter_frames
from nearkin.imaging.png import encode_png
from nearkin.library.attendance import Attendance, build_attendance, identify_photos
from nearkin.library.example_cache import UserExampleCache
from nearkin.library.face_clusters import FaceClusters, cluster_photos
from nearkin.library.face_reports import ImageInputs, iter_images
from nearkin.library.reader import Reader
from nearkin.ocr.digits.recognizer import DigitRecognizer
from nearkin.runtime.scheduler import iter_with_checkpoints
from nearkin.settings import Settings
from nearkin.store import Store
from nearkin.store.backups.export import export_backup
from nearkin.store.backups.index import Counts
from nearkin.store.backups.restore import restore_backup
from nearkin.store.records import FIRST_USER_EXAMPLE_ID, Added, FeatureType, GallerySummary, Lesson, Person


class Nearkin(Reader):
    """The client that `nearkin.open` returns. Its digit recognition includes the taught examples.

    An erasure returns True if the database's stale copies are already purged, and False if that must wait for
    another program's transaction. A call that starts a weights download waits for at most `download_timeout`
    seconds. An outdated database is migrated by the first write, or by the first read with `migrate_on_read`.
    """

    def __init__(
        self, settings: Settings, *, download_timeout: float | None = None, migrate_on_read: bool = False
    ) -> None:
        super().__init__(settings, download_timeout=download_timeout)
        url = settings.database_url
        self.store = Store(
            settings.data_dir, url.get_secret_value() if url else None, migrate_on_read=migrate_on_read
        )
        self.faces = FaceRecognizer(settings, download_timeout=download_timeout)
        self.gallery_service = GalleryService(
            self.faces, self.store, max_name_length=settings.max_name_length
        )
        self.enrollment_service = EnrollmentService(self.gallery_service, self.decoder.open)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.gallery_service.close()
        self.store.close()

    def teach(self, label: int, *images: ImageInput, force: bool = False) -> Added:
        """Add examples of one digit atomically. An image that clearly shows another digit needs `force`."""
        sources = [self.decoder.open(image) for image in images]
        return self._example_cache.add_examples(
            label, sources, force=force, max_count=self.settings.max_lessons
        )

    def lessons(self) -> list[Lesson]:
        """List the taught digits, oldest first."""
        return self.store.digit_examples.list_examples()

    def forget(self, id: int) -> bool:
        """Erase a taught digit."""
        return self.store.digit_examples.delete_example(id)

    def example_image(self, id: int) -> bytes:
        """Return the tile of a bundled or taught example as PNG."""
        return encode_png(
            self._base_digit_recognizer.get_tile(id)
            if id < FIRST_USER_EXAMPLE_ID
            else self.store.digit_examples.load_tile(id)
        )

    def identify(self, image: ImageInput, *, gallery: str | None = None, k: int = 5) -> FaceReading:
        """Identify the main face. Without a `gallery`, `default` is used if it exists, and `demo` otherwise."""
        validate_k(k)
        opened = self.gallery_service.open_gallery(gallery)
        return self.faces.identify_main_face(self.decoder.open(image), opened, k)

    def identify_each(
        self, images: Iterable[ImageInput], *, gallery: str | None = None, k: int = 5
    ) -> list[FaceReading | BadInput]:
        """Identify the main face of each image. An unreadable image gives its error."""
        validate_k(k)
        name = self.gallery_service.open_gallery(gallery).name
        return [
            catch_bad_input(self.identify, image, gallery=name, k=k)
            for image in iter_with_checkpoints(images)
        ]

    def identify_all(self, image: ImageInput, *, gallery: str | None = None, k: int = 5) -> FacesReading:
        """Identify every face in one image, from left to right."""
        validate_k(k)
        opened = self.gallery_service.open_gallery(gallery)
        return self.faces.identify_all_faces(self.decoder.open(image), opened, k)

    def identify_sequence(self, *frames: ImageInputs, gallery: str | None = None) -> SequenceReading:
        """Identify each person in one event once: from its frames in order, an animated image or a video's path."""
        opened = self.gallery_service.open_gallery(gallery)
        return identify_sequence(
            self.faces, opened, iter_frames(self.decoder, iter_images(frames), self.settings.max_files)
        )

    def take_attendance(self, *photos: ImageInputs, gallery: str = DEFAULT_GALLERY) -> Attendance:
        """List each enrolled person as present in the photos or absent, and each unidentified face."""
        names = [person.name for person in self.people(gallery=gallery)]
        identified = identify_photos(partial(self.identify_all, gallery=gallery, k=1), iter_images(photos))
        return build_attendance(gallery, names, identified)

    def embed_faces(self, image: ImageInput) -> list[EmbeddedFace]:
        """Return the box and the unit embedding of every face, from left to right."""
        return self.faces.embed_all_faces(self.decoder.open(image))

    def cluster_faces(self, *photos: ImageInputs) -> FaceClusters:
        """Group the faces of unlabeled photos, or of a directory, by person."""
        return cluster_photos(self.faces, self.decoder, list(iter_images(photos)), self.settings.threads)

    def cluster_embeddings(self, embeddings: ArrayLike) -> list[int | None]:
        """Group embeddings (n, 128) from `embed_faces` by person. None stands for a face that matches no other."""
        return cluster_embeddings(embeddings)

    def detect(self, image: ImageInput, *, features: FeatureType = "photo") -> list[AlignedFace]:
        """Detect every face, from left to right."""
        return self.faces.get_backend(features).detector.detect_all_faces(self.decoder.open(image))

    def verify(
        self, first: ImageInput, second: ImageInput, *, features: FeatureType = "photo"
    ) -> Verification:
        """Decide whether the main faces of two images show the same person."""
        detector = self.faces.get_backend(features).detector
        first_face, second_face = (
            detector.detect_main_face(self.decoder.open(image))[0] for image in (first, second)
        )
        return self.faces.verify_faces(first_face, second_face, features)

    def enroll(
        self,
        name: str,
        *images: ImageInput,
        gallery: str = DEFAULT_GALLERY,
        pick: Pick | None = None,
        face: int | None = None,
        force: bool = False,
        create: FeatureType | None = None,
    ) -> Enrolment:
        """Add photos of one person atomically. A new gallery gets the feature type `create`, or `photo`.

        Of several faces, `pick="main"` selects the main one and `face=N` the Nth from the left. `force` stores a
        face that matches another person, or that is unlike this person's other faces.
        """
        return self.enrollment_service.enroll_photos(
            gallery, name, images, pick=pick, position=face, force=force, create=create
        )

    def enroll_album(
        self,
        name: str,
        images: Iterable[ImageInput],
        *,
        gallery: str = DEFAULT_GALLERY,
        pick: Pick | None = None,
        force: bool = False,
    ) -> list[Enrolment | BadInput | Conflict]:
        """Enroll each of one person's photos that passes the checks, and return the error of each that does not.

        If the person was renamed since an earlier call with some of these photos, the new name is used.
        """
        return self.enrollment_service.enroll_album(gallery, name, images, pick=pick, force=force)

    def audit(self, *, gallery: str = DEFAULT_GALLERY) -> Audit:
        """Find duplicate identities, misfiled faces and unusable faces."""
        return audit_gallery(self.gallery_service, gallery)

    def people(self, *, gallery: str = DEFAULT_GALLERY, search: str = "") -> list[Person]:
        """List the people whose names match `search`, in natural order, each with their face ids."""
        return self.gallery_service.list_people(gallery, search)

    def face_image(self, id: int, *, gallery: str = DEFAULT_GALLERY) -> bytes:
        """Return an enrolled face's crop as PNG."""
        return self.gallery_service.get_crop_png(gallery, id)

    def rename(
        self, name: str, new_name: str, *, gallery: str = DEFAULT_GALLERY, merge: bool = False
    ) -> Person:
        """Rename a person. If `new_name` is in use, `merge` combines the two people."""
        return self.gallery_service.rename_person(gallery, name, new_name, merge=merge)

    def move_face(self, id: int, name: str, *, gallery: str = DEFAULT_GALLERY) -> Person:
        """Move an enrolled face to the person `name`, who is created if necessary."""
        return self.gallery_service.move_face(gallery, id, name)

    def erase(self, name: str, *, gallery: str = DEFAULT_GALLERY) -> bool:
        """Erase a person."""
        return self.gallery_service.erase_person(gallery, name)

    def erase_face(self, id: int, *, gallery: str = DEFAULT_GALLERY) -> bool:
        """Erase one enrolled face."""
        return self.gallery_service.erase_face(gallery, id)

    def galleries(self) -> list[GallerySummary]:
        """List `demo`, then the user's galleries."""
        return self.gallery_service.list_galleries()

    def create_gallery(self, name: str, *, features: FeatureType = "photo") -> bool:
        """Create an empty gallery. Return False if it already exists."""
        return self.gallery_service.create_gallery(name, features)

    def erase_gallery(self, name: str, *, confirm: str | None = None) -> bool:
        """Erase a gallery. If it holds people, `confirm` must repeat its name."""
        return self.gallery_service.erase_gallery(name, confirm)

    def export(self, path: str | os.PathLike[str]) -> Counts:
        """Back up all galleries and taught digits to a ZIP file."""
        return export_backup(self.store, Path(path))

    def restore(self, path: str | os.PathLike[str]) -> Counts:
        """Add a backup's content atomically."""
        return restore_backup(self.store, Path(path), validate_gallery=self.gallery_service.validate_import)

    @cached_property
    def key(self) -> str:
        """The service's API key."""
        configured = self.settings.api_key
        return configured.get_secret_value() if configured else self.store.load_generated_key()

    @cached_property
    def predict_key(self) -> str:
        """The API key that can only predict. By default it is an HMAC of `key`, which it does not reveal."""
        if configured := self.settings.predict_key:
            return configured.get_secret_value()
        return hmac.digest(self.key.encode(), b"predict", "sha256").hex()[:48]

    def get_digit_recognizer(self) -> DigitRecognizer:
        return self._example_cache.get_recognizer()

    def get_cached_digit_recognizer(self) -> DigitRecognizer | None:
        """Return what `get_digit_recognizer` would, or None if that needs a database query."""
        return self._example_cache.get_cached_recognizer()

    @cached_property
    def _example_cache(self) -> UserExampleCache:
        return UserExampleCache(self._base_digit_recognizer, self.store)
