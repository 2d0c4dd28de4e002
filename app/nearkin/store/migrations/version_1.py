"""Format version 1, of release 0.1.0: plaintext names and faces, in tables without a prefix."""

from collections.abc import Iterator

import numpy as np
import sqlalchemy as sa

from nearkin.store.people import FEATURE_DTYPE
from nearkin.store.records import NewFace

TABLE_NAMES = ("galleries", "faces", "examples", "state")  # referenced tables first
ALEMBIC_REVISION = "0001"
# 0.1.0 creates its tables wherever it finds none. One of its indexes has this name, so a table of the same name
# makes that fail, and does not conflict with another program that shares the database.
GUARD_TABLE_NAME = "faces_in_order"


def has_tables(connection: sa.Connection) -> bool:
    inspector = sa.inspect(connection)
    return inspector.has_table("state") and any(
        column["name"] == "erasures_scrubbed" for column in inspector.get_columns("state")
    )


def iter_faces(connection: sa.Connection, gallery_uid: str) -> Iterator[tuple[int, NewFace]]:
    """Yield the id and content of a gallery's faces, holding one in memory at a time."""
    id_query = sa.text("SELECT id FROM faces WHERE gallery = :uid ORDER BY id")
    face_query = sa.text("SELECT name, features, crop FROM faces WHERE id = :id")
    for face_id in connection.scalars(id_query, {"uid": gallery_uid}).all():
        name, features, crop = connection.execute(face_query, {"id": face_id}).one()
        yield face_id, NewFace(name, crop, np.frombuffer(features, FEATURE_DTYPE))


def drop_tables(connection: sa.Connection) -> None:
    """Drop the plaintext tables, and set a revision at which 0.1.0 reports that the database is too new."""
    for name in reversed(TABLE_NAMES):
        connection.exec_driver_sql(f"DROP TABLE {name}")
    if sa.inspect(connection).has_table("alembic_version"):
        update = sa.text("UPDATE alembic_version SET version_num = 'nearkin' WHERE version_num = :revision")
        connection.execute(update, {"revision": ALEMBIC_REVISION})


def block_release(connection: sa.Connection) -> None:
    """Make 0.1.0 fail on this database, instead of opening it as empty."""
    connection.exec_driver_sql(
        f"CREATE TABLE IF NOT EXISTS {GUARD_TABLE_NAME} (blocks_nearkin_0_1_0 INTEGER)"
    )
