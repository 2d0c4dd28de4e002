"""Connections, transactions and the purging of deleted keys. Every driver error leaves here as Unavailable."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa

from nearkin.errors import Unavailable
from nearkin.runtime.scheduler import release_cpu_slot
from nearkin.store.backends import LOCK_TIMEOUT_S, Backend, run_transaction
from nearkin.store.database_errors import build_busy_error, build_unreachable_error, translate_driver_error
from nearkin.store.fork_safety import fork_guard
from nearkin.store.migrations.runner import get_version, is_readable, log_migration, migrate_database
from nearkin.store.migrations.snapshot import MigratedSnapshot
from nearkin.store.schema import SCHEMA_VERSION, state

PURGE_TIMEOUT_S = (
    3.0  # how long an erasure waits for readers of the old keys before it reports itself pending
)
PURGE_POLL_INTERVAL_S = 0.01
MIN_SLOW_CONNECT_S = 1  # a failed connection that took longer starts a backoff, to keep threads free
MAX_BACKOFF_S = 10


class Database:
    """Connects on first use and again after an error, so the service recovers when the database does.

    The first write creates or migrates the schema. A read changes nothing, unless `migrate_on_read` is set.
    """

    def __init__(self, backend: Backend, *, migrate_on_read: bool = False) -> None:
        self.backend = backend
        self._migrate_on_read = migrate_on_read
        self._is_readable = self._is_writable = False
        self._retry_time = 0.0
        self._write_lock = threading.Lock()
        self._snapshot = MigratedSnapshot(backend)
        fork_guard.register_engine(backend.engine)

    def check_exists(self) -> bool:
        """Return False if the SQLite file has not been created yet."""
        with self._translate_errors():
            return self.backend.check_exists()

    def fetch_rows(self, query: sa.Executable, **parameters: object) -> Sequence[sa.Row[*tuple[Any, ...]]]:
        """Return the rows of one statement, or no rows if the database does not exist."""
        if not self.check_exists():
            return []
        with self.connect() as connection:
            return connection.execute(query, parameters).all()

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """Yield an autocommit connection for reading the current schema of an existing database."""
        with self._translate_errors(), fork_guard.defer_fork():
            if self._migrate_on_read and not self._is_readable:
                self._migrate_if_outdated()
            with self.backend.engine.connect() as connection:
                self._is_readable = self._is_readable or is_readable(connection)
                if self._is_readable:
                    self._snapshot.discard_copy()
                    yield connection
                else:
                    with self._snapshot.connect(connection) as snapshot_connection:
                        yield snapshot_connection

    @contextmanager
    def begin_write(self) -> Iterator[sa.Connection]:
        """Yield a serialized, durable write transaction. Row ids therefore increase in commit order."""
        with (
            self._acquire_write_lock() as connection,
            run_transaction(connection, self.backend.begin_write_statements),
        ):
            yield connection
        self.check_exists()  # a write to a file that was just removed is lost

    @contextmanager
    def begin_erasure(self) -> Iterator[sa.Connection]:
        """Yield a write transaction that deletes data, and record it for `purge_deleted_keys`."""
        with self.begin_write() as connection:
            yield connection
            connection.execute(state.update().values(erasures=state.c.erasures + 1))

    def purge_deleted_keys(self, timeout: float | None = None) -> bool:
        """Destroy the remaining copies of deleted keys.

        Return False if a long reader or a full disk prevents that for `timeout` seconds; a later call finishes it.
        """
        deadline = time.monotonic() + (PURGE_TIMEOUT_S if timeout is None else timeout)
        with release_cpu_slot(), suppress(Unavailable):
            counts = self.fetch_rows(sa.select(state.c.erasures, state.c.erasures_wiped))
            erasure_count, purged_count = counts[0] if counts else (0, 0)
            is_pending = state.c.erasures_wiped < erasure_count
            is_rewritten = False
            while purged_count < erasure_count:
                with self._acquire_write_lock() as connection:
                    with run_transaction(connection, self.backend.begin_write_statements):
                        is_rewritten = is_rewritten or self.backend.rewrite_keys(connection)
                    if is_rewritten and self.backend.checkpoint_wal(connection):
                        with run_transaction(connection, self.backend.begin_write_statements):
                            connection.execute(
                                state.update().where(is_pending).values(erasures_wiped=erasure_count)
                            )
                        break
                if time.monotonic() > deadline:
                    return False
                time.sleep(PURGE_POLL_INTERVAL_S)
            return True
        return False

    def close(self) -> None:
        self._snapshot.discard_copy()
        self.backend.engine.dispose()

    def _migrate_if_outdated(self) -> None:
        # Checking takes no lock, so that reads do not queue behind a writer or behind a server that is down.
        with self.backend.engine.connect() as connection:
            is_outdated = get_version(connection) < SCHEMA_VERSION
        if is_outdated:
            with self._acquire_write_lock():
                pass

    @contextmanager
    def _acquire_write_lock(self) -> Iterator[sa.Connection]:
        """Yield a connection to the migrated database. Waiting writers hold neither a connection nor a CPU slot."""
        with release_cpu_slot(), fork_guard.defer_fork():
            if not self._write_lock.acquire(timeout=LOCK_TIMEOUT_S):
                raise build_busy_error()
            try:
                with (
                    self._translate_errors(),
                    self.backend.lock_writers(),
                    self.backend.engine.connect() as connection,
                ):
                    if not self._is_writable:
                        self._prepare_schema(connection)
                    yield connection
            finally:
                self._write_lock.release()

    def _prepare_schema(self, connection: sa.Connection) -> None:
        is_outdated = get_version(connection) < SCHEMA_VERSION
        self.backend.prepare_for_writes(connection)
        if is_outdated:
            with run_transaction(connection, self.backend.begin_write_statements):
                changes = migrate_database(connection)
            log_migration(changes)
            self.backend.checkpoint_wal(connection)
        self._is_readable = self._is_writable = True

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        if (start_time := time.monotonic()) < self._retry_time:
            raise build_unreachable_error()
        try:
            yield
        except (
            sa.exc.DBAPIError,
            sa.exc.TimeoutError,
            self.backend.engine.dialect.loaded_dbapi.Error,
            OSError,
        ) as error:
            if not self._is_readable and (elapsed := time.monotonic() - start_time) > MIN_SLOW_CONNECT_S:
                self._retry_time = time.monotonic() + min(2 * elapsed, MAX_BACKOFF_S)
            self._is_readable = self._is_writable = False
            raise translate_driver_error(error) from None
