"""Writing a backup. Only a complete, non-empty backup replaces an earlier file."""

import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from tqdm import trange

from nearkin.errors import BadInput, Damaged, NotFound
from nearkin.runtime.atomic_file import PendingFile
from nearkin.store.backups.index import (
    INDEX_FILENAME,
    BackupIndex,
    Counts,
    ExampleEntry,
    FaceEntry,
    GalleryEntry,
)
from nearkin.store.database import Database
from nearkin.store.encryption import decrypt_value
from nearkin.store.people import FACES_WITH_KEYS, FACES_WITH_PEOPLE
from nearkin.store.schema import digit_examples, faces, galleries, keys, people
from nearkin.store.store import Store

FACE_BATCH_SIZE = 64  # keeps each read short, so that no erasure waits for an export
GALLERIES_QUERY = sa.select(galleries.c.uid, galleries.c.name, galleries.c.kind).order_by(galleries.c.name)
NAMES_QUERY = sa.select(faces.c.id, faces.c.gallery, keys.c.secret, people.c.name).select_from(
    FACES_WITH_PEOPLE
)
CONTENT_QUERY = sa.select(faces.c.id, keys.c.secret, faces.c.features, faces.c.crop).select_from(
    FACES_WITH_KEYS
)
EXAMPLES_QUERY = sa.select(digit_examples.c.id, digit_examples.c.label, digit_examples.c.tile)


class CorruptionTolerantReader:
    """Reads id ranges, bisecting around corrupt rows. `lost_rows` collects their table names and ids."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.lost_rows: set[tuple[str, int]] = set()

    def get_last_id(self, table: sa.Table) -> int:
        try:
            rows = self._database.fetch_rows(sa.select(sa.func.max(table.c.id)))
        except Damaged:  # the table's last page is corrupt; SQLite also records the last id that it assigned
            rows = self._database.fetch_rows(
                sa.text("SELECT seq FROM sqlite_sequence WHERE name = :name"), name=table.name
            )
        return sum(row[0] or 0 for row in rows)

    def read_range[Row](
        self, query: sa.Select[*tuple[Any, ...]], first_id: int, last_id: int, convert_row: Callable[..., Row]
    ) -> list[Row]:
        """Return `convert_row(*row)` of each row whose id, the query's first column, is in the inclusive range."""
        id_column = query.selected_columns[0]
        try:
            rows = self._database.fetch_rows(
                query.where(id_column.between(first_id, last_id)).order_by(id_column)
            )
            return [convert_row(*row) for row in rows]
        except Damaged:
            if first_id >= last_id:
                self.lost_rows.add((id_column.table.name, first_id))
                return []
        middle_id = (first_id + last_id) // 2
        return [
            *self.read_range(query, first_id, middle_id, convert_row),
            *self.read_range(query, middle_id + 1, last_id, convert_row),
        ]


def export_backup(store: Store, path: Path) -> Counts:
    """Write the data as of the start, except what is erased meanwhile, to a file that only its owner can read."""
    if store.owns_file(path):
        raise BadInput(
            "invalid_parameter", f"{path} is one of nearkin's own data files. Export to another path."
        )
    gallery_rows = store.database.fetch_rows(GALLERIES_QUERY)
    reader = CorruptionTolerantReader(store.database)
    if not reader.get_last_id(faces) and not reader.get_last_id(digit_examples):
        raise NotFound(
            "nothing_to_export",
            f"There are no faces or taught digits in {store.database.backend.engine.url.database}, so {path} was "
            "not written. Check NEARKIN_DATA_DIR and NEARKIN_DATABASE_URL.",
        )
    with PendingFile(path, is_private=True) as pending:
        with zipfile.ZipFile(pending.file, "w") as archive:
            index = _write_archive(archive, reader, gallery_rows)
        face_count = sum(len(gallery.faces) for gallery in index.galleries)
        counts = Counts(len(index.galleries), face_count, len(index.examples))
        if not reader.lost_rows:
            pending.commit()
            return counts
        pending.commit(rescued_path := pending.path.with_stem(f"{pending.path.stem}-rescued"))
    raise Damaged(
        "database_damaged",
        f"Up to {len(reader.lost_rows)} faces or taught digits are corrupt, so {path} was not written. "
        f"The rest, {counts}, is in {rescued_path}.",
    )


def _write_archive(
    archive: zipfile.ZipFile, reader: CorruptionTolerantReader, gallery_rows: Sequence[Sequence[Any]]
) -> BackupIndex:
    entries = {
        uid: GalleryEntry(name=name, features=feature_type, faces=[])
        for uid, name, feature_type in gallery_rows
    }

    def decrypt_name(face_id: int, gallery_uid: str, key: bytes, name: bytes) -> tuple[int, str, str]:
        return face_id, gallery_uid, decrypt_value(key, name).decode()

    def decrypt_content(face_id: int, key: bytes, features: bytes, crop: bytes) -> tuple[int, bytes, bytes]:
        return face_id, decrypt_value(key, features), decrypt_value(key, crop)

    owners = {
        face_id: (entries[gallery_uid], name)
        for face_id, gallery_uid, name in reader.read_range(
            NAMES_QUERY, 1, reader.get_last_id(faces), decrypt_name
        )
        if gallery_uid in entries
    }
    face_ids = list(owners)
    for start in trange(
        0,
        len(face_ids),
        FACE_BATCH_SIZE,
        desc="Exporting",
        unit="face",
        unit_scale=FACE_BATCH_SIZE,
        disable=None,
        delay=1,
    ):
        batch_ids = face_ids[start : start + FACE_BATCH_SIZE]
        for face_id, features, crop in reader.read_range(
            CONTENT_QUERY, batch_ids[0], batch_ids[-1], decrypt_content
        ):
            if face_id in owners:
                gallery, name = owners[face_id]
                archive.writestr(member_name := f"faces/{face_id}.png", crop)
                gallery.faces.append(FaceEntry(name=name, features=features, crop=member_name))
    examples = reader.read_range(
        EXAMPLES_QUERY,
        1,
        reader.get_last_id(digit_examples),
        lambda _, label, tile: ExampleEntry(label=label, tile=tile),
    )
    index = BackupIndex(version=1, galleries=list(entries.values()), examples=examples)
    archive.writestr(INDEX_FILENAME, index.model_dump_json(), zipfile.ZIP_DEFLATED)
    return index
