"""Merging faces and digit examples from another source into the stored data, inside the caller's transaction."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

import sqlalchemy as sa

from nearkin.store.encryption import decrypt_value
from nearkin.store.gallery_rows import append_faces, get_or_create_gallery
from nearkin.store.people import FACES_WITH_PEOPLE
from nearkin.store.records import FIRST_USER_EXAMPLE_ID, Added, FeatureType, NewFace
from nearkin.store.schema import digit_examples, faces, keys, people, state

INCREMENT_EXAMPLES_REVISION = state.update().values(lessons_revision=state.c.lessons_revision + 1)
EXAMPLE_BY_DIGEST_QUERY = sa.select(digit_examples.c.id).filter_by(digest=sa.bindparam("digest"))


def merge_faces(
    connection: sa.Connection,
    gallery_name: str,
    feature_type: FeatureType,
    iter_faces: Callable[[], Iterable[NewFace]],
) -> int:
    """Add the faces that the gallery lacks, and return their number. `iter_faces` may be called twice.

    A crop that is stored under any name is skipped, so a person who was renamed or merged is not duplicated.
    """
    gallery = get_or_create_gallery(connection, gallery_name, feature_type)
    stored_names = _index_names_by_crop(connection, gallery.uid)
    current_names = _match_renamed_people(iter_faces(), stored_names) if stored_names else {}
    missing_faces = (
        replace(face, name=current_names.get(face.name, face.name))
        for face in iter_faces()
        if _hash_bytes(face.crop) not in stored_names
    )
    return append_faces(connection, gallery, missing_faces).new


def merge_digit_examples(
    connection: sa.Connection, examples: Iterable[tuple[int, bytes]], *, update_labels: bool
) -> Added:
    """Store (label, tile) pairs. With `update_labels`, a tile that is already stored takes the new label."""
    revision = connection.execute(
        INCREMENT_EXAMPLES_REVISION.returning(state.c.lessons_revision)
    ).scalar_one()
    example_ids, new_count = [], 0
    for label, tile in examples:
        digest, values = {"digest": _hash_bytes(tile)}, {"label": label, "revision": revision}
        if (row_id := connection.scalar(EXAMPLE_BY_DIGEST_QUERY, digest)) is None:
            insertion = digit_examples.insert().returning(digit_examples.c.id)
            row_id = connection.scalar(insertion, digest | values | {"tile": tile})
            new_count += 1
        elif update_labels:
            connection.execute(digit_examples.update().filter_by(id=row_id).values(values))
        example_ids.append(row_id + FIRST_USER_EXAMPLE_ID)
    return Added(example_ids, new_count)


def _index_names_by_crop(connection: sa.Connection, gallery_uid: str) -> dict[bytes, set[str]]:
    """Map the hash of each stored crop to the names that it is stored under."""
    query = sa.select(keys.c.secret, people.c.name, faces.c.crop).select_from(FACES_WITH_PEOPLE)
    query = query.where(faces.c.id == sa.bindparam("id"))
    names = defaultdict(set)
    for face_id in connection.scalars(sa.select(faces.c.id).filter_by(gallery=gallery_uid)).all():
        key, name, crop = connection.execute(query, {"id": face_id}).one()
        names[_hash_bytes(decrypt_value(key, crop))].add(decrypt_value(key, name).decode())
    return dict(names)


def _match_renamed_people(incoming: Iterable[NewFace], stored_names: dict[bytes, set[str]]) -> dict[str, str]:
    """Map an incoming name to the stored name that now holds that person's crops, where the two differ.

    A stored name that the source also has may just have received a misfiled photo, so it counts as the same person
    only if it holds most of the crops.
    """
    crop_counts: Counter[str] = Counter()
    matches: dict[str, Counter[str]] = defaultdict(Counter)
    for face in incoming:
        crop_counts[face.name] += 1
        matches[face.name].update(sorted(stored_names.get(_hash_bytes(face.crop), ())))
    return {
        name: stored_name
        for name, match_counts in matches.items()
        if name not in match_counts
        for stored_name, match_count in match_counts.most_common(1)
        if stored_name not in crop_counts or 2 * match_count > crop_counts[name]
    }


def _hash_bytes(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
