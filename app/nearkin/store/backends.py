"""The operations that differ between SQLite and PostgreSQL."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock, Timeout

from nearkin.errors import BadInput, Unavailable
from nearkin.store.database_errors import build_busy_error
from nearkin.store.schema import keys

# Transactions are begun explicitly, so that a write takes its lock first. Errors never quote users' data.
ENGINE_OPTIONS = {
    "isolation_level": "AUTOCOMMIT",
    "hide_parameters": True,
    "pool_size": 4,
    "max_overflow": 16,
}
LOCK_TIMEOUT_S = 30
LOCK_POLL_INTERVAL_S = 0.002  # about the duration of one small commit
CHECKPOINT_TIMEOUT_MS = 20  # writers queue behind a checkpoint, so it does not wait out a long reader
SQLITE_PRAGMAS = (
    "wal_autocheckpoint=256",  # pages; an erasure must first checkpoint the whole log
    "synchronous=FULL",
    "secure_delete=ON",
    "temp_store=MEMORY",  # no data spills into the system's temporary directory
    "foreign_keys=ON",
)


class SqliteBackend:
    """A database file that only its owner can read. Replacing the file while it is open is an error."""

    begin_write_statements: tuple[str, ...] = ("BEGIN IMMEDIATE",)
    begin_read_statements: tuple[str, ...] = ("BEGIN",)

    def __init__(self, path: Path) -> None:
        self.path = path
        url = sa.URL.create("sqlite", database=str(path))
        self.engine = sa.create_engine(url, connect_args={"timeout": LOCK_TIMEOUT_S}, **ENGINE_OPTIONS)
        sa.event.listen(self.engine, "connect", self._configure_connection)
        self._first_stat: os.stat_result | None = None

    @staticmethod
    def _configure_connection(connection: sqlite3.Connection, _: object) -> None:
        for pragma in SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    def check_exists(self) -> bool:
        """Return whether the file exists. Raises if it was removed or replaced, which SQLite does not detect."""
        try:
            stat = self.path.stat()
        except FileNotFoundError, NotADirectoryError:
            stat = None
        self._first_stat = self._first_stat or stat
        if self._first_stat and not (stat and os.path.samestat(stat, self._first_stat)):
            raise Unavailable(
                "database_missing",
                "The database was removed or replaced while nearkin was running. "
                "Restore it, or restart nearkin to use the current file.",
            )
        return stat is not None

    @contextmanager
    def lock_writers(self) -> Iterator[None]:
        """Create the file if necessary, and exclude other processes' writes and checkpoints.

        Before SQLite 3.51.3, a checkpoint that races another connection's write can corrupt the database (the
        WAL-reset bug). An automatic checkpoint runs inside COMMIT, so this lock covers it too.
        """
        if not self.check_exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            lock = FileLock(f"{self.path}.lock", mode=0o600).acquire(LOCK_TIMEOUT_S, LOCK_POLL_INTERVAL_S)
        except Timeout:
            raise build_busy_error() from None
        with lock:
            if not self.check_exists():
                self.path.touch(mode=0o600)  # SQLite gives its journals the same mode
            yield

    def prepare_for_writes(self, connection: sa.Connection) -> None:
        """Enable write-ahead logging, so that reads never wait for writes. The file keeps this setting."""
        connection.exec_driver_sql("PRAGMA journal_mode=WAL")

    def rewrite_keys(self, connection: sa.Connection) -> bool:
        """Empty and refill the key table, which zeroes its pages. A row's DELETE misses copies from page splits."""
        driver: Any = connection.connection.driver_connection
        rows = driver.execute(f"SELECT person, secret FROM {keys.name}").fetchall()
        driver.execute(f"DELETE FROM {keys.name}")
        driver.executemany(f"INSERT INTO {keys.name} VALUES (?, ?)", rows)
        return True

    def checkpoint_wal(self, connection: sa.Connection) -> bool:
        """Truncate the write-ahead log. Return False if a reader still needs its pages."""
        connection.exec_driver_sql(f"PRAGMA busy_timeout={CHECKPOINT_TIMEOUT_MS}")
        try:
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
        finally:
            connection.exec_driver_sql(f"PRAGMA busy_timeout={LOCK_TIMEOUT_S * 1000}")


class PostgresBackend:
    """A server that replicas share. Writers queue on one advisory lock.

    No state outlives a transaction, so a connection pooler may run each one on another connection.
    """

    begin_write_statements: tuple[str, ...] = (
        # At a stricter server default, the snapshot would predate the lock and concurrent writes would fail.
        "BEGIN ISOLATION LEVEL READ COMMITTED",
        f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT_S}s'",
        "SELECT pg_advisory_xact_lock(hashtext('nearkin'))",
    )
    begin_read_statements: tuple[str, ...] = ("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",)

    def __init__(self, url: sa.URL) -> None:
        # Without these, a server that disappears blocks a thread for as long as TCP retries.
        timeouts = {"connect_timeout": "3", "tcp_user_timeout": "5000", "keepalives_idle": "5"}
        url = url.set(drivername="postgresql+psycopg", query=timeouts | dict(url.query))
        # With the client encoding of a SQL_ASCII database, psycopg returns text as bytes.
        connect_args = {"prepare_threshold": None, "client_encoding": "utf8"}
        try:
            self.engine = sa.create_engine(
                url, connect_args=connect_args, pool_pre_ping=True, **ENGINE_OPTIONS
            )
        except ImportError as error:
            raise Unavailable(
                "extra_missing",
                "PostgreSQL needs the `postgres` extra. In the checkout, run: pip install '.[postgres]'",
            ) from error

    def check_exists(self) -> bool:
        return True

    def lock_writers(self) -> AbstractContextManager[None]:
        """Do nothing: each write transaction takes the advisory lock."""
        return nullcontext()

    def prepare_for_writes(self, connection: sa.Connection) -> None:
        """Do nothing: the server needs no setup."""

    def rewrite_keys(self, connection: sa.Connection) -> bool:
        """Move the keys to a new file. Return False if another transaction, such as a backup, holds the table.

        VACUUM FULL would keep deleted rows for older transactions. FREEZE makes the new rows visible to those.
        """
        import psycopg

        driver: Any = connection.connection.driver_connection
        try:
            driver.execute(f"SAVEPOINT unlocked; LOCK TABLE {keys.name} NOWAIT")
        except psycopg.errors.LockNotAvailable:
            driver.execute("ROLLBACK TO unlocked")
            return False
        with driver.cursor() as cursor:
            copy_text = "string_agg(person || E'\\t\\\\\\\\x' || encode(secret, 'hex') || E'\\n', '')"
            rows = cursor.execute(f"SELECT {copy_text} FROM {keys.name}").fetchone()[0]
            cursor.execute(f"TRUNCATE {keys.name}")
            with cursor.copy(f"COPY {keys.name} FROM STDIN (FREEZE)") as copy:
                copy.write(rows or "")
        return True

    def checkpoint_wal(self, connection: sa.Connection) -> bool:
        """Do nothing: the server recycles its own log."""
        return True


type Backend = SqliteBackend | PostgresBackend


def create_backend(data_directory: Path, database_url: str | None) -> Backend:
    """Create the backend for `database_url`, or for the default SQLite file in `data_directory`."""
    if database_url is None:
        return SqliteBackend(data_directory.absolute() / "nearkin.db")
    with suppress(sa.exc.ArgumentError, ValueError):  # these messages would quote the password
        url = sa.make_url(database_url)
        if url.get_backend_name() in ("postgresql", "postgres"):
            return PostgresBackend(url)
        if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
            return SqliteBackend(Path(url.database).absolute())
    raise BadInput(
        "bad_database_url",
        "NEARKIN_DATABASE_URL must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH.",
    )


@contextmanager
def run_transaction(connection: sa.Connection, begin_statements: tuple[str, ...]) -> Iterator[None]:
    """Commit if the block succeeds, and roll back otherwise."""
    try:
        for statement in begin_statements:
            connection.exec_driver_sql(statement)
        yield
        connection.exec_driver_sql("COMMIT")
    except BaseException:
        with suppress(
            sa.exc.SQLAlchemyError
        ):  # after a full disk or a lost server, it has already rolled back
            connection.exec_driver_sql("ROLLBACK")
        raise
