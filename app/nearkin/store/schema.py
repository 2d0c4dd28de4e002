"""The current schema. Table names start with `nearkin_`, so that other programs can share the database."""

import sqlalchemy as sa

SCHEMA_VERSION = 3  # raising it requires a step in migrations/runner.py

metadata = sa.MetaData()
ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

galleries = sa.Table(
    "nearkin_galleries",
    metadata,
    sa.Column("uid", sa.String(32), primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("additions", sa.BigInteger, nullable=False, default=0),
    sa.Column("erasures", sa.BigInteger, nullable=False, default=0),
    sa.Column("renames", sa.BigInteger, nullable=False, default=0),
)

# A person's `name`, and the `features` and `crop` of their faces, are encrypted with their key in `keys`.
people = sa.Table(
    "nearkin_people",
    metadata,
    sa.Column("id", ROW_ID, primary_key=True),
    sa.Column("gallery", sa.ForeignKey(galleries.c.uid, ondelete="CASCADE"), nullable=False),
    sa.Column("bucket", sa.SmallInteger, nullable=False),
    sa.Column("name", sa.LargeBinary, nullable=False),
    sa.Index("nearkin_people_by_name", "gallery", "bucket"),
    sqlite_autoincrement=True,
)

# A separate table, small enough to be rewritten after each erasure.
keys = sa.Table(
    "nearkin_keys",
    metadata,
    sa.Column("person", ROW_ID, primary_key=True, autoincrement=False),
    sa.Column("secret", sa.LargeBinary, nullable=False),
)

faces = sa.Table(
    "nearkin_faces",
    metadata,
    sa.Column("id", ROW_ID, primary_key=True),
    sa.Column("gallery", sa.String(32), nullable=False),
    sa.Column("person", sa.ForeignKey(people.c.id, ondelete="CASCADE"), nullable=False),
    sa.Column("digest", sa.LargeBinary, nullable=False),
    sa.Column("features", sa.LargeBinary, nullable=False),
    sa.Column("crop", sa.LargeBinary, nullable=False),  # last, so that reading features can skip it
    sa.Index("nearkin_faces_by_person", "person", "digest"),
    sa.Index("nearkin_faces_in_order", "gallery", "id"),
    sqlite_autoincrement=True,  # an erased id is never reused
)

digit_examples = sa.Table(
    "nearkin_lessons",
    metadata,
    sa.Column("id", ROW_ID, primary_key=True),
    sa.Column("label", sa.Integer, nullable=False),
    sa.Column("revision", sa.BigInteger, nullable=False, index=True),  # `lessons_revision` at its last change
    sa.Column("digest", sa.LargeBinary, nullable=False, unique=True),
    sa.Column("tile", sa.LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

# A single row.
state = sa.Table(
    "nearkin_state",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("lessons_revision", sa.BigInteger, nullable=False, default=0),
    sa.Column("lessons_forgotten", sa.BigInteger, nullable=False, default=0),
    sa.Column("erasures", sa.BigInteger, nullable=False, default=0),
    sa.Column("erasures_wiped", sa.BigInteger, nullable=False, default=0),
    sa.Column("api_key", sa.Text),
)

# PostgreSQL's statistics would keep samples of these columns after their rows are gone.
for column in (keys.c.secret, galleries.c.name, digit_examples.c.tile):
    disable_statistics = sa.DDL(f"ALTER TABLE %(table)s ALTER {column.name} SET STATISTICS 0")  # type: ignore[no-untyped-call]
    sa.event.listen(column.table, "after_create", disable_statistics.execute_if(dialect="postgresql"))
