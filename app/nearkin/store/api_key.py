"""The API key that is generated when none is configured."""

import secrets
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from nearkin.errors import Unavailable
from nearkin.store.database import Database
from nearkin.store.schema import state

KEY_FILENAME = "api-key"
KEY_BYTES = 24


def load_key_from_directory(directory: Path) -> str:
    """Return the key in the data directory, generating it on first use."""
    path = directory / KEY_FILENAME
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(f"{path}.lock", mode=0o600):
            if not path.exists() or not path.read_bytes().strip():
                path.touch(mode=0o600)
                path.write_text(secrets.token_hex(KEY_BYTES) + "\n", encoding="utf-8")
            return path.read_text(encoding="utf-8").strip()
    except OSError as error:
        raise Unavailable(
            "key_unavailable",
            f"Cannot store the API key in the data directory ({error.strerror}). "
            "Set NEARKIN_API_KEY, or make NEARKIN_DATA_DIR writable.",
        ) from error


def load_key_from_database(database: Database) -> str:
    """Return the key that all replicas on one database share, generating it on first use."""
    query = sa.select(state.c.api_key).where(state.c.api_key.is_not(None))
    if rows := database.fetch_rows(query):
        return str(rows[0].api_key)
    with database.begin_write() as connection:
        connection.execute(
            state.update().filter_by(api_key=None).values(api_key=secrets.token_hex(KEY_BYTES))
        )
        return str(connection.scalar(query))
