import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import psycopg
import pytest
import sqlalchemy as sa
from filelock import FileLock, Timeout

from nearkin.settings import BUNDLED_DIRECTORY
from nearkin.store import Store
from nearkin.store.database import Database
from nearkin.store.fork_safety import ForkGuard
from nearkin.store.schema import metadata, state
from tests.support.databases import postgres_database
from tests.support.errors import raises_code
from tests.support.proxies import pgbouncer
from tests.support.store_records import make_face


@pytest.fixture
def sqlite(tmp_path):
    with closing(Store(tmp_path / "data")) as opened_store:
        yield opened_store


def test_concurrent_replicas_create_one_schema_and_key(tmp_path, database_url):
    def start_replica(number):
        with closing(Store(tmp_path, database_url)) as replica:
            replica.galleries.add_faces("g", "photo", [make_face("Ada", number)])
            return replica.load_generated_key()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(start_replica, range(4)))) == 1
    with closing(Store(tmp_path, database_url)) as store:
        assert store.galleries.list_summaries()[0].faces == 4


def test_newer_format_version_is_rejected(store, tmp_path, database_url):
    with store.database.begin_write() as connection:
        connection.exec_driver_sql("UPDATE nearkin_state SET version = 9999")
    with closing(Store(tmp_path / "data", database_url)) as older, raises_code("database_too_new"):
        older.galleries.list_summaries()


def test_files_are_readable_by_owner_only(sqlite, tmp_path):
    sqlite.galleries.add_faces("g", "photo", [make_face("Ada", 1)])
    sqlite.load_generated_key()
    paths = [tmp_path / "data", *(tmp_path / "data").iterdir()]
    assert len(paths) > 3
    assert [path.name for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_removed_data_directory_fails_until_restored(sqlite, tmp_path):
    sqlite.galleries.add_faces("g", "photo", [make_face("Ada", 1)])
    (tmp_path / "data").rename(tmp_path / "away")
    for call in (
        lambda: sqlite.galleries.get_state("g"),
        lambda: sqlite.galleries.add_faces("g", "photo", [make_face("Bo", 2)]),
    ):
        with raises_code("database_missing"):
            call()
    assert not (tmp_path / "data").exists()
    (tmp_path / "away").rename(tmp_path / "data")
    assert sqlite.galleries.add_faces("g", "photo", [make_face("Bo", 2)]).new == 1


def test_tables_of_other_programs_are_unchanged(store):
    store.galleries.create_gallery("made", "photo")
    with store.database.begin_write() as connection:
        metadata.drop_all(connection)
        for table in ("alembic_version", "state", "faces", "people"):
            connection.exec_driver_sql(f"CREATE TABLE {table} AS SELECT 'f00d' AS version_num")
    reopened = Database(store.database.backend, migrate_on_read=True)
    reopened.fetch_rows(sa.select(state))
    assert store.galleries.add_faces("g", "photo", [make_face("Ada", 1)]).new == 1
    assert reopened.fetch_rows(sa.text("SELECT * FROM alembic_version, state, faces, people")) == [
        ("f00d",) * 4
    ]


def test_store_works_through_pgbouncer_in_transaction_mode(tmp_path):
    with postgres_database() as url, pgbouncer(url) as pooled, closing(Store(tmp_path, pooled)) as store:

        def enroll_and_erase(number):
            store.galleries.add_faces("g", "photo", [make_face(f"p{number}", number)])
            assert all(store.galleries.get_state("g") for _ in range(10))
            return store.galleries.erase_person("g", f"p{number}") if number % 2 else True

        with ThreadPoolExecutor(6) as pool:
            assert all(pool.map(enroll_and_erase, range(24)))
        assert store.galleries.list_summaries()[0].people == 12


def test_full_disk_rolls_back_and_recovers(sqlite):
    sqlite.galleries.add_faces("g", "photo", [make_face("Ada", 1)])
    with sqlite.database.connect() as connection:
        connection.exec_driver_sql(
            "PRAGMA max_page_count = 1"
        )  # SQLite's own quota, on the pooled connection
    with raises_code("disk_full"):
        sqlite.galleries.add_faces("g", "photo", [make_face("Bo", seed) for seed in range(20)])
    assert sqlite.galleries.list_summaries()[0].faces == 1
    sqlite.database.backend.engine.dispose()
    assert sqlite.galleries.add_faces("g", "photo", [make_face("Bo", 2)]).new == 1


@pytest.mark.parametrize("url", ["mysql://user:hunter2@host/db", "hunter2", "sqlite://"])
def test_invalid_url_error_omits_password(tmp_path, url):
    with raises_code("bad_database_url") as raised:
        Store(tmp_path, url)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("isolation", ["repeatable read", "serializable"])
def test_concurrent_writes_succeed_at_strict_default_isolation(tmp_path, isolation):
    with postgres_database() as url, ExitStack() as stack:
        with psycopg.connect(url, autocommit=True) as admin:
            admin.execute(
                f"ALTER DATABASE {admin.info.dbname} SET default_transaction_isolation = '{isolation}'"
            )
        replicas = [stack.enter_context(closing(Store(tmp_path, url))) for _ in range(4)]

        def enroll(index):
            return replicas[index % 4].galleries.add_faces("g", "photo", [make_face(f"p{index}", index)]).new

        with ThreadPoolExecutor(4) as pool:
            assert sum(pool.map(enroll, range(50))) == 50


def test_sql_ascii_database_is_supported(tmp_path):
    with (
        postgres_database("TEMPLATE template0 ENCODING 'SQL_ASCII'") as url,
        closing(Store(tmp_path, url)) as store,
    ):
        store.galleries.add_faces("g", "photo", [make_face("李", 1), make_face("Bo", 2)])
        assert store.galleries.erase_person("g", "Bo")
        assert [person.name for person in store.galleries.list_people("g")] == ["李"]


def test_sqlite_writes_and_checkpoints_hold_cross_process_lock(sqlite, tmp_path):
    sqlite.galleries.add_faces("g", "photo", [make_face("Ada", 1)])
    unlocked_statements, checked_statements = [], []

    @sa.event.listens_for(sqlite.database.backend.engine, "before_cursor_execute")
    def check_lock(connection, cursor, statement, *_):
        if statement.startswith(("COMMIT", "UPDATE", "PRAGMA wal_checkpoint")):
            checked_statements.append(statement)
            with suppress(Timeout), FileLock(tmp_path / "data/nearkin.db.lock", mode=0o600, blocking=False):
                unlocked_statements.append(statement)

    sqlite.galleries.erase_person("g", "Ada")
    assert "PRAGMA wal_checkpoint(TRUNCATE)" in checked_statements
    assert unlocked_statements == []


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_write_in_forked_child_survives_parent_close(tmp_path, database_url):
    script = f"""
import os, pathlib
from nearkin.store import Store
from tests.support.store_records import make_face
store = Store(pathlib.Path({str(tmp_path)!r}), {database_url!r})
store.galleries.add_faces("g", "photo", [make_face("parent", 1)])
(child_ready, ready_writer), (parent_closed, closed_writer) = os.pipe(), os.pipe()
if os.fork() == 0:
    store.galleries.add_faces("g", "photo", [make_face("before close", 2)])
    os.write(ready_writer, b".")
    os.read(parent_closed, 1)
    store.galleries.add_faces("g", "photo", [make_face("after close", 3)])
    os._exit(0)
os.close(ready_writer)
os.read(child_ready, 1)
store.close()
os.write(closed_writer, b".")
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=BUNDLED_DIRECTORY, timeout=120)
    with closing(Store(tmp_path, database_url)) as store:
        assert [person.name for person in store.galleries.list_people("g")] == [
            "parent",
            "before close",
            "after close",
        ]


def test_child_that_inherits_active_connection_raises(monkeypatch):
    monkeypatch.setattr("nearkin.store.fork_safety.DRAIN_TIMEOUT_S", 0)
    guard = ForkGuard()
    with guard.defer_fork():
        guard.prepare_fork()
        guard.resume_child()
    with raises_code("database_forked"), guard.defer_fork():
        pass
