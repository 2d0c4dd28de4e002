"""Detecting a database's format version, and applying the steps that bring it up to date."""

import logging
from collections.abc import Callable

import sqlalchemy as sa

from nearkin.errors import Unavailable
from nearkin.store.migrations import version_1, version_2, version_3
from nearkin.store.schema import SCHEMA_VERSION, metadata, state

logger = logging.getLogger(__name__)

# STEPS[n] upgrades version n - 1 to version n, and returns a description of each change.
STEPS: dict[int, Callable[[sa.Connection], list[str]]] = {
    2: version_2.upgrade_schema,
    3: version_3.upgrade_schema,
}


def get_version(connection: sa.Connection) -> int:
    """Return the format version, or 0 if nearkin has no tables here. Raises if a later release wrote it."""
    if not sa.inspect(connection).has_table(state.name):
        return 1 if version_1.has_tables(connection) else 0
    version: int = connection.execute(sa.select(state.c.version)).scalar_one()
    if version > SCHEMA_VERSION:
        raise Unavailable(
            "database_too_new",
            f"The database has format version {version}, and this release reads up to {SCHEMA_VERSION}. "
            "Upgrade nearkin to open it.",
        )
    return version


def is_readable(connection: sa.Connection) -> bool:
    """Return whether the current queries give correct results on this database without a migration."""
    version = get_version(connection)
    return version == SCHEMA_VERSION or (
        (version, SCHEMA_VERSION) == (2, 3) and not version_3.needs_repair(connection)
    )


def migrate_database(connection: sa.Connection) -> list[str]:
    """Create or upgrade the schema inside a write transaction. Return the changes made to existing data."""
    version, changes = get_version(connection), []
    if version == 0:
        metadata.create_all(connection)
        connection.execute(state.insert().values(id=1, version=SCHEMA_VERSION))
        version_1.block_release(connection)
        return []
    for next_version in range(version + 1, SCHEMA_VERSION + 1):
        changes += [f"version {next_version}: {change}" for change in STEPS[next_version](connection)]
        connection.execute(state.update().values(version=next_version))
    return changes


def log_migration(changes: list[str]) -> None:
    if changes:
        logger.warning(
            "Migrated the database; earlier releases can no longer open it (%s).", "; ".join(changes)
        )
