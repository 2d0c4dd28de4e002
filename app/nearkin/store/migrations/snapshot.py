"""Reading an outdated database without changing it, through a migrated copy in memory."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from nearkin.store.backends import Backend, run_transaction
from nearkin.store.migrations import version_1
from nearkin.store.migrations.runner import get_version, migrate_database
from nearkin.store.schema import galleries, metadata, state

# Every write of any release changes a row in one of these tables.
REVISION_TABLE_NAMES = ("state", "galleries", state.name, galleries.name)
COPY_BATCH_SIZE = 256  # rows


class MigratedSnapshot:
    """An in-memory SQLite copy at the current version, rebuilt whenever the source database changes."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._engine: sa.Engine | None = None
        self._source_revision: object = None
        self._lock = threading.RLock()

    @contextmanager
    def connect(self, source: sa.Connection) -> Iterator[sa.Connection]:
        """Yield an exclusive connection to an up-to-date copy of `source`."""
        with self._lock:
            with run_transaction(source, self._backend.begin_read_statements):
                table_names = _list_table_names(source)
                revision = {
                    name: set(source.exec_driver_sql(f"SELECT * FROM {name}"))
                    for name in table_names
                    if name in REVISION_TABLE_NAMES
                }
                if self._engine is None or revision != self._source_revision:
                    self.discard_copy()
                    self._engine, self._source_revision = _create_migrated_copy(source, table_names), revision
            with self._engine.connect() as connection:
                yield connection

    def discard_copy(self) -> None:
        if self._engine is not None:
            with self._lock:
                engine, self._engine = self._engine, None
                if engine is not None:
                    engine.dispose()


def _list_table_names(source: sa.Connection) -> list[str]:
    names = list(version_1.TABLE_NAMES) if version_1.has_tables(source) else []
    return names + ([table.name for table in metadata.sorted_tables] if get_version(source) > 1 else [])


def _create_migrated_copy(source: sa.Connection, table_names: list[str]) -> sa.Engine:
    engine = sa.create_engine(
        "sqlite://", poolclass=sa.StaticPool, hide_parameters=True, connect_args={"check_same_thread": False}
    )
    inspector = sa.inspect(source)
    with engine.begin() as copy:
        for name in table_names:
            table = metadata.tables.get(name)
            if table is None:
                columns = [
                    sa.Column(column["name"], column["type"].as_generic())
                    for column in inspector.get_columns(name)
                ]
                table = sa.Table(name, sa.MetaData(), *columns)
            table.create(copy)
            for rows in source.execute(sa.select(table)).mappings().partitions(COPY_BATCH_SIZE):
                copy.execute(table.insert(), [dict(row) for row in rows])
            if "id" in table.c and name not in metadata.tables:
                sa.Index(f"{name}_by_id", table.c.id).create(copy)
        migrate_database(copy)
    return engine
