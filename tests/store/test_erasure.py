from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from nearkin.store.backends import SqliteBackend
from nearkin.store.backups.export import export_backup
from nearkin.store.schema import keys, metadata
from tests.support.databases import read_raw_bytes
from tests.support.store_records import make_face


def load_keys(store):
    return {row[0] for row in store.database.fetch_rows(sa.select(keys.c.secret))}


def test_names_and_faces_are_never_stored_in_plaintext(store):
    store.galleries.add_faces("g", "photo", [new_faces := make_face("Ada Lovelace", 1)])
    stored = read_raw_bytes(store)
    assert load_keys(store).pop() in stored
    assert not [
        part
        for part in (b"Lovelace", new_faces.features.tobytes()[:16], new_faces.crop[-16:])
        if part in stored
    ]


@pytest.mark.parametrize(
    "erase",
    [
        lambda galleries: galleries.erase_person("g", "p7"),
        lambda galleries: galleries.erase_face("g", 8),
        lambda galleries: galleries.move_face("g", 8, "p9"),
        lambda galleries: galleries.rename_person("g", "p7", "q", merge=False),
        lambda galleries: galleries.erase_gallery("g", with_people=True),
    ],
    ids=["person", "face", "move", "rename", "gallery"],
)
def test_erasure_destroys_every_copy_of_key(store, erase):
    store.galleries.add_faces("g", "photo", [make_face(f"p{seed % 300}", seed) for seed in range(320)])
    before = load_keys(store)
    read_raw_bytes(store)
    assert erase(store.galleries) is True
    deleted_keys, raw_bytes = before - load_keys(store), read_raw_bytes(store)
    assert deleted_keys
    assert not [secret for secret in deleted_keys if secret in raw_bytes]


def test_long_reader_delays_purge_but_not_erasure(store, monkeypatch):
    monkeypatch.setattr("nearkin.store.database.PURGE_TIMEOUT_S", 0.05)
    store.galleries.add_faces("g", "photo", [make_face("Ada", 1)])
    (secret,) = load_keys(store)
    with store.database.connect() as backup:
        backup.exec_driver_sql("BEGIN")
        backup.execute(sa.select(keys)).all()
        assert store.galleries.erase_person("g", "Ada") is False
        assert store.galleries.list_people("g") == []
        backup.exec_driver_sql("ROLLBACK")
    assert store.database.purge_deleted_keys() is True
    assert secret not in read_raw_bytes(store)


def test_older_postgres_transaction_sees_only_remaining_keys(store):
    if isinstance(store.database.backend, SqliteBackend):
        pytest.skip("SQLite's readers hold the whole file")
    store.galleries.add_faces("g", "photo", [make_face("Ada", 1), make_face("Bo", 2)])
    before = load_keys(store)
    with store.database.connect() as older:
        older.exec_driver_sql("BEGIN ISOLATION LEVEL REPEATABLE READ")
        older.execute(sa.select(metadata.tables["nearkin_faces"].c.id)).all()
        assert store.galleries.erase_person("g", "Ada") is True
        assert set(older.scalars(sa.select(keys.c.secret))) == load_keys(store) < before
        assert (before - load_keys(store)).pop() not in read_raw_bytes(store)
        older.exec_driver_sql("ROLLBACK")


def test_erasures_finish_during_concurrent_enrollments_and_exports(store, tmp_path):
    store.galleries.add_faces("g", "photo", [make_face(f"old{seed}", seed) for seed in range(60)])
    before = load_keys(store)
    with ThreadPoolExecutor(6) as pool:
        erasures, others = [], []
        for seed in range(40):
            erasures.append(pool.submit(store.galleries.erase_person, "g", f"old{seed}"))
            others.append(
                pool.submit(store.galleries.add_faces, "g", "photo", [make_face(f"new{seed}", seed)])
            )
            if seed % 10 == 0:
                others.append(pool.submit(export_backup, store, tmp_path / f"{seed}.zip"))
        assert all(job.result() for job in erasures + others)
    deleted_keys, raw_bytes = before - load_keys(store), read_raw_bytes(store)
    assert (len(deleted_keys), store.galleries.list_summaries()[0].people) == (40, 60)
    assert not [secret for secret in deleted_keys if secret in raw_bytes]
