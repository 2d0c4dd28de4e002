"""Format version 2, of release 0.2.0: prefixed tables, with each person encrypted under their own key.

Versions 2 and 3 have the tables of `store/schema.py`. Before those change, copy their definitions here.
"""

import sqlalchemy as sa

from nearkin.store.migrations import version_1
from nearkin.store.people import PersonRecord, create_person, insert_face
from nearkin.store.schema import digit_examples, faces, galleries, metadata, state


def upgrade_schema(connection: sa.Connection) -> list[str]:
    """Encrypt version 1's data into the new tables. Every id is kept, and revision counters keep increasing."""
    metadata.create_all(connection)
    execute_sql = connection.exec_driver_sql
    revision, api_key = execute_sql("SELECT examples_revision + 1, api_key FROM state").one()
    connection.execute(
        state.insert().values(
            id=1,
            version=2,
            lessons_revision=revision,
            lessons_forgotten=revision,
            erasures=1,
            api_key=api_key,
        )
    )
    execute_sql(
        f"INSERT INTO {galleries.name} SELECT uid, name, features, revision, erasures, 0 FROM galleries"
    )
    execute_sql(
        f"INSERT INTO {digit_examples.name} SELECT id, label, {int(revision)}, digest, tile FROM examples"
    )
    for gallery_uid in connection.scalars(sa.select(galleries.c.uid)).all():
        people_by_name: dict[str, PersonRecord] = {}
        for face_id, face in version_1.iter_faces(connection, gallery_uid):
            if face.name not in people_by_name:
                people_by_name[face.name] = create_person(connection, gallery_uid, face.name)
            insert_face(connection, people_by_name[face.name], face, face_id)
    _continue_id_sequence(connection, faces, "faces")
    _continue_id_sequence(connection, digit_examples, "examples")
    version_1.drop_tables(connection)
    return ["encrypted each person's name and faces"]


def _continue_id_sequence(connection: sa.Connection, table: sa.Table, previous_table_name: str) -> None:
    """Make `table` assign ids after the last one of the previous table, so that no erased id is reused."""
    if connection.dialect.name == "sqlite":
        names = {"table": table.name, "previous": previous_table_name}
        connection.execute(sa.text("DELETE FROM sqlite_sequence WHERE name = :table"), names)
        connection.execute(sa.text("UPDATE sqlite_sequence SET name = :table WHERE name = :previous"), names)
    else:
        sequence, previous = (
            sa.func.pg_get_serial_sequence(name, "id") for name in (table.name, previous_table_name)
        )
        connection.execute(sa.select(sa.func.setval(sequence, sa.func.nextval(previous), False)))
