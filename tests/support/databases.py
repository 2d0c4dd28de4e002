"""Empty databases for tests, and raw access to their files."""

import os
import subprocess
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa

from nearkin.store.backends import SqliteBackend


@contextmanager
def postgres_database(options=""):
    """Yield the URL of a new database, created with these CREATE DATABASE options."""
    server = os.environ.get("TEST_POSTGRES_URL")
    if not server:
        pytest.skip("needs a PostgreSQL server: set TEST_POSTGRES_URL")
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} {options}")
        try:
            yield sa.make_url(server).set(database=name).render_as_string(hide_password=False)
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def read_raw_bytes(store):
    """Return every byte of the database's files, including PostgreSQL's statistics."""
    backend = store.database.backend
    if isinstance(backend, SqliteBackend):
        # Another process reads them, since closing a file in this one would drop SQLite's locks.
        return subprocess.run(["cat", *backend.path.parent.iterdir()], capture_output=True).stdout
    with store.database.connect() as connection:
        execute_sql = connection.exec_driver_sql
        execute_sql("ANALYZE; CHECKPOINT")
        directory = Path(execute_sql("SELECT pg_relation_filepath('nearkin_keys')").scalar()).parent
        query = f"SELECT pg_read_binary_file('{directory}/' || f, 0, 1e9::int, true) FROM pg_ls_dir('{directory}') f"
        return b"".join(content or b"" for content in execute_sql(query).scalars())
