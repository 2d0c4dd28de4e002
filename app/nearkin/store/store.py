"""The entry point to the stored data."""

from pathlib import Path

from nearkin.store.api_key import KEY_FILENAME, load_key_from_database, load_key_from_directory
from nearkin.store.backends import SqliteBackend, create_backend
from nearkin.store.database import Database
from nearkin.store.digit_examples import DigitExampleRepository
from nearkin.store.galleries import GalleryRepository

SQLITE_FILE_SUFFIXES = ("", "-wal", "-shm", "-journal", ".lock")


class Store:
    """Galleries and digit examples in SQLite or PostgreSQL. Nothing is created before the first write."""

    def __init__(
        self, data_directory: Path, database_url: str | None = None, *, migrate_on_read: bool = False
    ) -> None:
        self._data_directory = data_directory
        self.database = Database(
            create_backend(data_directory, database_url), migrate_on_read=migrate_on_read
        )
        self.galleries = GalleryRepository(self.database)
        self.digit_examples = DigitExampleRepository(self.database)

    def load_generated_key(self) -> str:
        if isinstance(self.database.backend, SqliteBackend):
            return load_key_from_directory(self._data_directory)
        return load_key_from_database(self.database)

    def owns_file(self, path: Path) -> bool:
        """Return whether `path` is the key file, the SQLite database or one of its journals, under any name."""
        own_paths = [self._data_directory / KEY_FILENAME]
        if isinstance(backend := self.database.backend, SqliteBackend):
            own_paths += [Path(f"{backend.path.resolve()}{suffix}") for suffix in SQLITE_FILE_SUFFIXES]
        return any(
            path.resolve() == own_path.resolve()
            or (path.exists() and own_path.exists() and path.samefile(own_path))
            for own_path in own_paths
        )

    def close(self) -> None:
        self.database.close()
