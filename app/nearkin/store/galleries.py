"""The repository of users' galleries and their faces."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import sqlalchemy as sa

from nearkin.errors import Conflict, NotFound
from nearkin.store.database import Database
from nearkin.store.encryption import decrypt_value
from nearkin.store.gallery_rows import (
    GALLERY_BY_NAME_QUERY,
    append_faces,
    find_gallery,
    get_or_create_gallery,
    increment_counter,
)
from nearkin.store.people import (
    FACES_WITH_KEYS,
    FACES_WITH_PEOPLE,
    FEATURE_DTYPE,
    PersonRecord,
    delete_people,
    find_person,
    find_person_by_face,
    get_or_create_person,
    rotate_person_key,
    transfer_face,
)
from nearkin.store.records import Added, FaceRows, FeatureType, GalleryState, GallerySummary, NewFace, Person
from nearkin.store.schema import faces, galleries, keys, people

FACE_NAMES_QUERY = (
    sa.select(faces.c.id, keys.c.secret, people.c.name).select_from(FACES_WITH_PEOPLE).order_by(faces.c.id)
)


class GalleryRepository:
    """Each change is one transaction. A change that deletes a key returns whether its copies are already purged."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get_state(self, gallery_name: str) -> GalleryState | None:
        rows = self._database.fetch_rows(GALLERY_BY_NAME_QUERY, name=gallery_name)
        return GalleryState(*rows[0]) if rows else None

    def require_state(self, gallery_name: str) -> GalleryState:
        return _require_gallery(self.get_state(gallery_name), gallery_name)

    def list_summaries(self) -> list[GallerySummary]:
        counts = (
            sa.select(sa.func.count()).where(table.c.gallery == galleries.c.uid).scalar_subquery()
            for table in (people, faces)
        )
        query = sa.select(galleries.c.name, galleries.c.kind, *counts).order_by(galleries.c.name)
        return [GallerySummary(*row) for row in self._database.fetch_rows(query)]

    def list_face_ids(self, gallery_uid: str) -> list[int]:
        query = sa.select(faces.c.id).filter_by(gallery=gallery_uid).order_by(faces.c.id)
        return [row.id for row in self._database.fetch_rows(query)]

    def list_people(self, gallery_name: str) -> list[Person]:
        """Return the people in the order of their first faces."""
        gallery_uid = self.require_state(gallery_name).uid
        rows = self._database.fetch_rows(FACE_NAMES_QUERY.where(faces.c.gallery == gallery_uid))
        face_ids_by_name: dict[str, list[int]] = {}
        for row, name in zip(rows, _decrypt_names(rows), strict=True):
            face_ids_by_name.setdefault(name, []).append(row.id)
        return [Person(name, face_ids) for name, face_ids in face_ids_by_name.items()]

    def load_faces(self, gallery_uid: str, after_id: int = 0) -> FaceRows:
        """Return the faces whose ids are greater than `after_id`."""
        return self._load_face_rows((faces.c.gallery == gallery_uid) & (faces.c.id > after_id))

    def load_person_faces(self, gallery_name: str, name: str) -> FaceRows:
        """Return one person's faces, or no rows if the person or the gallery does not exist."""
        person = None
        if gallery := self.get_state(gallery_name):
            with self._database.connect() as connection:
                person = find_person(connection, gallery.uid, name)
        return self._load_face_rows(faces.c.person == person.id if person else sa.false())

    def load_crops(self, gallery_uid: str, first_id: int, last_id: int) -> dict[int, bytes]:
        """Return the PNG of each face in an inclusive range of ids."""
        query = sa.select(faces.c.id, keys.c.secret, faces.c.crop).select_from(FACES_WITH_KEYS)
        query = query.where(faces.c.gallery == gallery_uid, faces.c.id.between(first_id, last_id))
        return {face_id: decrypt_value(key, crop) for face_id, key, crop in self._database.fetch_rows(query)}

    def load_crop(self, gallery_name: str, face_id: int) -> bytes:
        crops = self.load_crops(self.require_state(gallery_name).uid, face_id, face_id)
        if face_id not in crops:
            raise _build_face_not_found_error(face_id)
        return crops[face_id]

    def create_gallery(self, gallery_name: str, feature_type: FeatureType) -> bool:
        """Return False if the gallery already exists."""
        with self._database.begin_write() as connection:
            is_new = find_gallery(connection, gallery_name) is None
            get_or_create_gallery(connection, gallery_name, feature_type)
            return is_new

    def add_faces(self, gallery_name: str, feature_type: FeatureType, new_faces: Iterable[NewFace]) -> Added:
        """Append faces, creating the gallery if necessary."""
        with self._database.begin_write() as connection:
            return append_faces(
                connection, get_or_create_gallery(connection, gallery_name, feature_type), new_faces
            )

    def rename_person(self, gallery_name: str, name: str, new_name: str, *, merge: bool) -> bool:
        with self._database.begin_erasure() as connection:
            gallery = _require_gallery(find_gallery(connection, gallery_name), gallery_name)
            sources = [_require_person(connection, gallery, name)]
            if new_name != name and (existing_person := find_person(connection, gallery.uid, new_name)):
                if not merge:
                    raise Conflict(
                        "name_in_use",
                        "Another person in this gallery has that name. To combine the two, merge them.",
                    )
                sources.insert(0, existing_person)
            rotate_person_key(connection, sources, new_name)
            increment_counter(connection, gallery, galleries.c.renames)
        return self._database.purge_deleted_keys()

    def move_face(self, gallery_name: str, face_id: int, name: str) -> bool:
        """Move a face, with its id, to the person `name`, who is created if necessary.

        The previous person's key is rotated, or it would still decrypt stale copies after `name` is erased.
        """
        with self._database.begin_erasure() as connection:
            gallery = _require_gallery(find_gallery(connection, gallery_name), gallery_name)
            source = _require_person_by_face(connection, gallery, face_id)
            if source.name != name:
                transfer_face(
                    connection, face_id, source, get_or_create_person(connection, gallery.uid, name)
                )
                rotate_person_key(connection, [source], source.name)
                increment_counter(connection, gallery, galleries.c.renames)
        return self._database.purge_deleted_keys()

    def erase_gallery(self, gallery_name: str, *, with_people: bool) -> bool:
        with self._database.begin_erasure() as connection:
            uid = _require_gallery(find_gallery(connection, gallery_name), gallery_name).uid
            if not with_people and connection.scalar(sa.select(people.c.id).filter_by(gallery=uid).limit(1)):
                raise Conflict(
                    "confirm_required",
                    f"Gallery {gallery_name} has people in it, so nothing was erased. "
                    f"To erase them all, add confirm={gallery_name}.",
                    gallery=gallery_name,
                )
            delete_people(connection, people.c.gallery == uid)
            connection.execute(galleries.delete().filter_by(uid=uid))
        return self._database.purge_deleted_keys()

    def erase_person(self, gallery_name: str, name: str) -> bool:
        with self._database.begin_erasure() as connection:
            gallery = _require_gallery(find_gallery(connection, gallery_name), gallery_name)
            delete_people(connection, people.c.id == _require_person(connection, gallery, name).id)
            increment_counter(connection, gallery, galleries.c.erasures)
        return self._database.purge_deleted_keys()

    def erase_face(self, gallery_name: str, face_id: int) -> bool:
        with self._database.begin_erasure() as connection:
            gallery = _require_gallery(find_gallery(connection, gallery_name), gallery_name)
            person = _require_person_by_face(connection, gallery, face_id)
            connection.execute(faces.delete().filter_by(id=face_id))
            rotate_person_key(connection, [person], person.name)
            increment_counter(connection, gallery, galleries.c.erasures)
        return self._database.purge_deleted_keys()

    def _load_face_rows(self, condition: sa.ColumnElement[bool]) -> FaceRows:
        rows = self._database.fetch_rows(FACE_NAMES_QUERY.add_columns(faces.c.features).where(condition))
        buffer = bytearray().join(decrypt_value(key, features) for _, key, _, features in rows)
        features = np.frombuffer(buffer, FEATURE_DTYPE).reshape(len(rows), -1 if rows else 0)
        return FaceRows([row[0] for row in rows], _decrypt_names(rows), features)


def _decrypt_names(rows: Iterable[sa.Row[*tuple[Any, ...]]]) -> list[str]:
    """Return the name in each row of FACE_NAMES_QUERY, decrypting each person's name once."""
    names_by_key: dict[bytes, str] = {}
    return [
        names_by_key.get(key) or names_by_key.setdefault(key, decrypt_value(key, encrypted_name).decode())
        for key, encrypted_name in (row[1:3] for row in rows)
    ]


def _require_gallery(gallery: GalleryState | None, name: str) -> GalleryState:
    if gallery is None:
        raise NotFound(
            "gallery_not_found", f"There is no gallery {name!r}. Enroll someone to create it.", gallery=name
        )
    return gallery


def _require_person(connection: sa.Connection, gallery: GalleryState, name: str) -> PersonRecord:
    if (person := find_person(connection, gallery.uid, name)) is None:
        raise NotFound(
            "person_not_found", "No person in this gallery has that name. List its people to check."
        )
    return person


def _require_person_by_face(connection: sa.Connection, gallery: GalleryState, face_id: int) -> PersonRecord:
    if (person := find_person_by_face(connection, gallery.uid, face_id)) is None:
        raise _build_face_not_found_error(face_id)
    return person


def _build_face_not_found_error(face_id: int) -> NotFound:
    return NotFound(
        "face_not_found", f"This gallery has no face {face_id}. The list of its people has the ids."
    )
