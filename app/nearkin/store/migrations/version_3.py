"""Format version 3, of release 0.3.0: version 2's tables, repaired, and closed to release 0.1.0."""

import itertools
from typing import get_args

import sqlalchemy as sa

from nearkin.errors import suggest_name
from nearkin.store.merging import merge_digit_examples, merge_faces
from nearkin.store.migrations import version_1
from nearkin.store.records import FeatureType
from nearkin.store.schema import faces, galleries, state

INVALID_GALLERIES_QUERY = sa.select(galleries.c.uid, galleries.c.name, galleries.c.kind).where(
    galleries.c.kind.not_in(get_args(FeatureType))
)
MAX_NAME_PREFIX_LENGTH = 50  # leaves space for a suffix within a gallery name's 64 characters


def needs_repair(connection: sa.Connection) -> bool:
    return version_1.has_tables(connection) or connection.execute(INVALID_GALLERIES_QUERY).first() is not None


def upgrade_schema(connection: sa.Connection) -> list[str]:
    changes = _repair_feature_types(connection)
    if version_1.has_tables(connection):
        changes += _import_version_1_tables(connection)
    version_1.block_release(connection)
    return [*changes, "added a guard against writes by release 0.1.0"]


def _repair_feature_types(connection: sa.Connection) -> list[str]:
    """Replace misspelled feature types. 0.2.0 computed photo features for any such gallery that has faces."""
    changes = []
    for uid, name, stored_type in connection.execute(INVALID_GALLERIES_QUERY).all():
        has_faces = connection.scalar(sa.select(faces.c.id).filter_by(gallery=uid).limit(1)) is not None
        feature_type = (not has_faces and suggest_name(stored_type.lower(), get_args(FeatureType))) or "photo"
        connection.execute(galleries.update().filter_by(uid=uid).values(kind=feature_type))
        changes.append(f"changed the features of gallery {name} from {stored_type!r} to {feature_type}")
    return changes


def _import_version_1_tables(connection: sa.Connection) -> list[str]:
    """Import the tables that 0.1.0 created and filled after 0.2.0 had migrated the database."""
    execute_sql, changes = connection.exec_driver_sql, []
    for uid, name, feature_type in execute_sql(
        "SELECT uid, name, features FROM galleries ORDER BY name"
    ).all():
        name = _choose_gallery_name(connection, name, feature_type)
        face_count = merge_faces(
            connection,
            name,
            feature_type,
            lambda uid=uid: (face for _, face in version_1.iter_faces(connection, uid)),  # type: ignore[misc]
        )
        changes.append(f"imported {face_count} faces that 0.1.0 had enrolled into gallery {name}")
    examples = [(label, tile) for label, tile in execute_sql("SELECT label, tile FROM examples ORDER BY id")]
    if example_count := merge_digit_examples(connection, examples, update_labels=True).new:
        changes.append(f"imported {example_count} digits that 0.1.0 had been taught")
    version_1.drop_tables(connection)
    connection.execute(state.update().values(erasures=state.c.erasures + 1))
    return changes


def _choose_gallery_name(connection: sa.Connection, name: str, feature_type: str) -> str:
    """Return `name`, with a suffix if a gallery of another feature type has it."""
    taken_names = set(connection.scalars(sa.select(galleries.c.name).where(galleries.c.kind != feature_type)))
    alternatives = (f"{name[:MAX_NAME_PREFIX_LENGTH]}-{feature_type}-{index}" for index in itertools.count(1))
    return next(
        candidate for candidate in itertools.chain([name], alternatives) if candidate not in taken_names
    )
