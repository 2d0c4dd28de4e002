"""Rows of people and their faces, encrypted per person. Each function runs inside the caller's transaction."""

import hashlib
import hmac
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from nearkin.store.encryption import decrypt_value, encrypt_value, generate_key
from nearkin.store.records import NewFace
from nearkin.store.schema import faces, keys, people

FEATURE_DTYPE = np.dtype("<f4")
PEOPLE_WITH_KEYS = people.join(keys, keys.c.person == people.c.id)
FACES_WITH_KEYS = faces.join(keys, keys.c.person == faces.c.person)
FACES_WITH_PEOPLE = PEOPLE_WITH_KEYS.join(faces, faces.c.person == people.c.id)
PEOPLE_IN_BUCKET_QUERY = (
    sa.select(people.c.id, keys.c.secret, people.c.name)
    .select_from(PEOPLE_WITH_KEYS)
    .where(people.c.gallery == sa.bindparam("gallery"), people.c.bucket == sa.bindparam("bucket"))
)
DUPLICATE_FACE_QUERY = sa.select(faces.c.id).filter_by(
    person=sa.bindparam("person"), digest=sa.bindparam("digest")
)


class PersonRecord(NamedTuple):
    """A row of `people`, with its encryption key and decrypted name."""

    id: int
    gallery_uid: str
    key: bytes
    name: str


def find_person(connection: sa.Connection, gallery_uid: str, name: str) -> PersonRecord | None:
    rows = connection.execute(
        PEOPLE_IN_BUCKET_QUERY, {"gallery": gallery_uid, "bucket": _compute_bucket(name)}
    )
    for person_id, key, encrypted_name in rows.all():
        if decrypt_value(key, encrypted_name) == name.encode():
            return PersonRecord(person_id, gallery_uid, key, name)
    return None


def find_person_by_face(connection: sa.Connection, gallery_uid: str, face_id: int) -> PersonRecord | None:
    query = sa.select(people.c.id, keys.c.secret, people.c.name).select_from(FACES_WITH_PEOPLE)
    row = connection.execute(query.where(faces.c.gallery == gallery_uid, faces.c.id == face_id)).first()
    if row is None:
        return None
    return PersonRecord(row.id, gallery_uid, row.secret, decrypt_value(row.secret, row.name).decode())


def create_person(connection: sa.Connection, gallery_uid: str, name: str) -> PersonRecord:
    key = generate_key()
    row = {"gallery": gallery_uid, "bucket": _compute_bucket(name), "name": encrypt_value(key, name.encode())}
    person_id = connection.execute(people.insert().returning(people.c.id), row).scalar_one()
    connection.execute(keys.insert(), {"person": person_id, "secret": key})
    return PersonRecord(person_id, gallery_uid, key, name)


def get_or_create_person(connection: sa.Connection, gallery_uid: str, name: str) -> PersonRecord:
    return find_person(connection, gallery_uid, name) or create_person(connection, gallery_uid, name)


def delete_people(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> None:
    """Delete the people who match `condition`, with their faces and keys."""
    connection.execute(keys.delete().where(keys.c.person.in_(sa.select(people.c.id).where(condition))))
    connection.execute(people.delete().where(condition))


def insert_face(
    connection: sa.Connection, person: PersonRecord, face: NewFace, face_id: int | None = None
) -> tuple[int, bool]:
    """Return the face's id, and False if the person already has this crop."""
    row = {"person": person.id, "digest": hmac.digest(person.key, face.crop, "sha256")[:16]}
    if (duplicate_id := connection.scalar(DUPLICATE_FACE_QUERY, row)) is not None:
        return duplicate_id, False
    row |= {"id": face_id} if face_id else {}
    row |= {
        "gallery": person.gallery_uid,
        "features": encrypt_value(person.key, face.features.astype(FEATURE_DTYPE).tobytes()),
        "crop": encrypt_value(person.key, face.crop),
    }
    return connection.execute(faces.insert().returning(faces.c.id), row).scalar_one(), True


def transfer_face(
    connection: sa.Connection, face_id: int, source: PersonRecord, target: PersonRecord
) -> None:
    """Re-encrypt a face of `source` for `target`, under the same id."""
    deletion = faces.delete().filter_by(id=face_id).returning(faces.c.features, faces.c.crop)
    features, crop = (decrypt_value(source.key, value) for value in connection.execute(deletion).one())
    insert_face(
        connection, target, NewFace(target.name, crop, np.frombuffer(features, FEATURE_DTYPE)), face_id
    )


def rotate_person_key(connection: sa.Connection, sources: Sequence[PersonRecord], name: str) -> None:
    """Move the faces of `sources` to a new person with a new key, and delete `sources` and their keys."""
    new_person = None
    for source in sources:
        for face_id in connection.scalars(
            sa.select(faces.c.id).filter_by(person=source.id).order_by(faces.c.id)
        ).all():
            new_person = new_person or create_person(connection, source.gallery_uid, name)
            transfer_face(connection, face_id, source, new_person)
        delete_people(connection, people.c.id == source.id)


def _compute_bucket(name: str) -> int:
    """Return one byte of the name's hash: enough to narrow a lookup, too little to confirm an erased name."""
    return hashlib.sha256(name.encode()).digest()[0]
