"""The databases and exports of each release open with all of their content."""

import base64
import json
import logging
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa

from nearkin.cli.main import main
from nearkin.settings import BUNDLED_DIRECTORY
from nearkin.store import Store
from nearkin.store.backends import create_backend
from nearkin.store.migrations import runner
from nearkin.store.records import FIRST_USER_EXAMPLE_ID
from nearkin.store.schema import SCHEMA_VERSION, state
from tests.support.databases import read_raw_bytes
from tests.support.store_records import make_face

RELEASED_DIRECTORY = Path(__file__).with_name("released")
RELEASES = ["0.1.0", "0.2.0"]


def open_released_database(release):
    return closing(
        sqlite3.connect(f"{(RELEASED_DIRECTORY / release / 'nearkin.db').as_uri()}?immutable=1", uri=True)
    )


def read_export(path):
    """Return the faces and the digit examples of an export, read without nearkin."""
    with zipfile.ZipFile(path) as archive:
        index = json.loads(archive.read("index.json"))
        faces = [
            (
                gallery["name"],
                gallery["features"],
                face["name"],
                base64.urlsafe_b64decode(face["features"]),
                archive.read(face["crop"]),
            )
            for gallery in index["galleries"]
            for face in gallery["faces"]
        ]
    return sorted(faces), [
        (example["label"], base64.urlsafe_b64decode(example["tile"])) for example in index["examples"]
    ]


@pytest.fixture
def install_release(tmp_path, database_url, monkeypatch):
    """Return a function that adds a release's tables and rows to the test's database."""
    if database_url:
        monkeypatch.setenv("NEARKIN_DATABASE_URL", database_url)

    def install(release):
        path = tmp_path / "data/nearkin.db"
        path.parent.mkdir(exist_ok=True)
        with open_released_database(release) as source:
            if database_url:
                copy_to_postgres(
                    source, (RELEASED_DIRECTORY / release / "postgres.sql").read_text(), database_url
                )
            elif path.exists():
                with closing(sqlite3.connect(path)) as target:
                    target.executescript(
                        "\n".join(line for line in source.iterdump() if "sqlite_sequence" not in line)
                    )
            else:
                shutil.copy(RELEASED_DIRECTORY / release / "nearkin.db", path)

    return install


def copy_to_postgres(source, schema_sql, url):
    with psycopg.connect(url) as server:
        server.execute(schema_sql)
        server.execute("SET session_replication_role = replica")  # defers to the source's foreign keys
        for (table,) in source.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        ):
            for row in source.execute(f"SELECT * FROM {table}"):
                server.execute(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(row))})", row)
        for table, last_id in source.execute("SELECT name, seq FROM sqlite_sequence"):
            server.execute(f"SELECT setval('{table}_id_seq', {last_id})")


@pytest.fixture
def execute_sql(tmp_path, database_url):
    """Return a function that runs one statement on the test's database, bypassing the store."""
    engine = create_backend(tmp_path / "data", database_url).engine

    def execute(statement):
        with engine.connect() as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else None

    execute.list_tables = lambda: sorted(sa.inspect(engine).get_table_names())
    yield execute
    engine.dispose()


def dump_database(execute_sql):
    return {table: set(execute_sql(f"SELECT * FROM {table}")) for table in execute_sql.list_tables()}


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("source", ["unmigrated database", "migrated database", "export"])
def test_all_released_content_opens(install_release, open_client, tmp_path, release, source):
    if source != "export":
        install_release(release)
    client = open_client()
    if source == "export":
        client.restore(RELEASED_DIRECTORY / release / "export.zip")
    elif source == "migrated database":
        client.create_gallery("new", features="classic")
        assert b"O'Neil" not in read_raw_bytes(client.store)
    client.export(tmp_path / "export.zip")
    assert read_export(tmp_path / "export.zip") == read_export(RELEASED_DIRECTORY / release / "export.zip")
    for person in client.people(gallery="crops"):
        crop = client.face_image(person.faces[0], gallery="crops")
        assert client.identify(crop, gallery="crops").identity == person.name


def test_names_that_differ_by_a_space_are_erased_separately(install_release, open_client):
    install_release("0.1.0")
    client = open_client()
    client.erase("Grace ")
    assert [person.name for person in client.people(search="grace")] == ["Grace"]


@pytest.mark.parametrize("release", [None, *RELEASES])
def test_read_only_commands_leave_database_unchanged(install_release, execute_sql, tmp_path, release):
    if release:
        install_release(release)
    (tmp_path / "data").mkdir(exist_ok=True)
    before = dump_database(execute_sql)
    assert main(["digit", str(BUNDLED_DIRECTORY / "samples/digit.png")]) == 0
    assert main(["audit", "--gallery", "crops"]) == (0 if release else 1)
    assert main(["export", str(tmp_path / "export.zip")]) == (0 if release else 1)
    assert dump_database(execute_sql) == before


def test_unmigrated_database_shows_later_writes_of_its_release(install_release, execute_sql, open_client):
    install_release("0.1.0")
    client = open_client()
    name = client.people(gallery="crops")[0].name
    execute_sql(f"DELETE FROM faces WHERE name = '{name}'")
    execute_sql("UPDATE galleries SET revision = revision + 1, erasures = erasures + 1")
    assert name not in [person.name for person in client.people(gallery="crops")]


def test_migration_keeps_ids_and_continues_sequence(install_release, store):
    install_release("0.1.0")
    (new_id,) = store.galleries.add_faces("g", "photo", [make_face("New", 1)]).ids
    with open_released_database("0.1.0") as released:
        expected_face_ids = [row[0] for row in released.execute("SELECT id FROM faces ORDER BY id")]
        expected_example_ids = [row[0] for row in released.execute("SELECT id FROM examples ORDER BY id")]
    people = [person for name in ("default", "crops") for person in store.galleries.list_people(name)]
    assert sorted(face_id for person in people for face_id in person.faces) == expected_face_ids
    assert [
        example.id - FIRST_USER_EXAMPLE_ID for example in store.digit_examples.list_examples()
    ] == expected_example_ids
    assert new_id == expected_face_ids[-1] + 1


@pytest.mark.parametrize("release", [None, *RELEASES])
def test_migration_is_logged_and_blocks_earlier_releases(
    install_release, execute_sql, store, monkeypatch, release
):
    records, handler = [], logging.Handler()
    handler.emit = records.append
    monkeypatch.setattr(runner.logger, "handlers", [handler])
    if release:
        install_release(release)
    store.galleries.create_gallery("g", "photo")
    assert len(records) == (1 if release else 0)
    assert execute_sql("SELECT version FROM nearkin_state")[0][0] > 2  # 0.2.0 rejects any later version
    with pytest.raises(sa.exc.DBAPIError, match="faces_in_order"):  # a statement of 0.1.0's setup
        execute_sql("CREATE INDEX faces_in_order ON nearkin_faces (gallery, id)")


@pytest.mark.parametrize("is_migrated", [False, True])
def test_enrollments_by_0_1_0_after_a_migration_are_imported(
    install_release, execute_sql, store, is_migrated
):
    install_release("0.2.0")
    install_release("0.1.0")
    execute_sql("DELETE FROM faces WHERE id NOT IN (SELECT min(id) FROM faces GROUP BY gallery)")
    execute_sql("UPDATE faces SET name = 'Late Arrival', crop = digest")
    execute_sql("UPDATE galleries SET features = 'photo'")
    if is_migrated:
        store.galleries.create_gallery("g", "photo")
        assert "faces" not in execute_sql.list_tables()
        assert b"Late Arrival" not in read_raw_bytes(store)
    assert {"Late Arrival", "Grace"} <= {person.name for person in store.galleries.list_people("default")}
    assert [person.name for person in store.galleries.list_people("crops-photo-1")] == ["Late Arrival"]


def test_misspelled_feature_types_are_repaired(install_release, execute_sql, open_client, tmp_path):
    install_release("0.2.0")
    execute_sql("INSERT INTO nearkin_galleries VALUES ('1', 'typo', 'Classic', 0, 0, 0)")
    execute_sql("UPDATE nearkin_galleries SET kind = 'Classic' WHERE name = 'default'")
    client = open_client()
    assert client.export(tmp_path / "export.zip").faces > 0
    assert client.enroll("Ada", BUNDLED_DIRECTORY / "samples/face.png", gallery="typo").added == 1
    feature_types = dict(execute_sql("SELECT name, kind FROM nearkin_galleries"))
    assert (feature_types["typo"], feature_types["default"]) == ("classic", "photo")


def test_every_version_has_a_step_that_runs_once(install_release, tmp_path, database_url, monkeypatch):
    assert sorted(runner.STEPS) == list(range(2, SCHEMA_VERSION + 1))
    install_release("0.1.0")
    calls = []
    monkeypatch.setitem(runner.STEPS, SCHEMA_VERSION + 1, lambda connection: calls.append(1) or [])
    for module in ("migrations.runner", "database"):
        monkeypatch.setattr(f"nearkin.store.{module}.SCHEMA_VERSION", SCHEMA_VERSION + 1)
    for _ in range(2):
        with closing(Store(tmp_path / "data", database_url, migrate_on_read=True)) as store:
            assert store.database.fetch_rows(sa.select(state.c.version)) == [(SCHEMA_VERSION + 1,)]
    assert calls == [1]
