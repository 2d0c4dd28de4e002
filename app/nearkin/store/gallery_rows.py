"""Rows of galleries. Each function runs inside the caller's transaction."""

import uuid
from collections.abc import Iterable

import sqlalchemy as sa

from nearkin.errors import Conflict
from nearkin.store.people import PersonRecord, get_or_create_person, insert_face
from nearkin.store.records import Added, FeatureType, GalleryState, NewFace
from nearkin.store.schema import galleries

GALLERY_BY_NAME_QUERY = sa.select(galleries).where(galleries.c.name == sa.bindparam("name"))


def find_gallery(connection: sa.Connection, name: str) -> GalleryState | None:
    row = connection.execute(GALLERY_BY_NAME_QUERY, {"name": name}).first()
    return GalleryState(*row) if row else None


def get_or_create_gallery(connection: sa.Connection, name: str, feature_type: FeatureType) -> GalleryState:
    """Return the gallery. Raises Conflict if it exists with another feature type."""
    if (gallery := find_gallery(connection, name)) is None:
        gallery = GalleryState(uuid.uuid4().hex, name, feature_type, 0, 0, 0)
        connection.execute(galleries.insert(), {"uid": gallery.uid, "name": name, "kind": feature_type})
    if gallery.feature_type != feature_type:
        raise Conflict(
            "features_differ",
            f"Gallery {name!r} has {gallery.feature_type} features, not {feature_type}, and they cannot change. "
            "Use another name, or erase that gallery first.",
            gallery=name,
        )
    return gallery


def append_faces(connection: sa.Connection, gallery: GalleryState, new_faces: Iterable[NewFace]) -> Added:
    people_by_name: dict[str, PersonRecord] = {}
    face_ids, new_count = [], 0
    for face in new_faces:
        if face.name not in people_by_name:
            people_by_name[face.name] = get_or_create_person(connection, gallery.uid, face.name)
        face_id, is_new = insert_face(connection, people_by_name[face.name], face)
        face_ids.append(face_id)
        new_count += is_new
    if new_count:
        increment_counter(connection, gallery, galleries.c.additions)
    return Added(face_ids, new_count)


def increment_counter(connection: sa.Connection, gallery: GalleryState, counter: sa.Column[int]) -> None:
    connection.execute(galleries.update().filter_by(uid=gallery.uid).values({counter: counter + 1}))
