"""Atomic replacement of output files."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Self


class PendingFile:
    """A temporary `file` beside `path` that replaces it on `commit`, and is discarded otherwise.

    An existing file keeps its permissions, unless `is_private` restricts them to the owner, and a symbolic link
    keeps pointing at it. On Linux the file has no name before `commit`, so a killed process leaves nothing behind.
    """

    def __init__(self, path: str | os.PathLike[str], *, is_private: bool = False) -> None:
        self.path = Path(path).resolve()
        self._is_private = is_private
        self._temp_path = self.path.with_name(f".nearkin-{secrets.token_hex(8)}.part")
        mode = 0o600 if is_private else 0o666
        try:
            descriptor, self._is_unnamed = os.open(self.path.parent, os.O_TMPFILE | os.O_WRONLY, mode), True
        except AttributeError, OSError:
            flags = os.O_CREAT | os.O_EXCL | os.O_WRONLY | getattr(os, "O_BINARY", 0)
            with _report_errors_for(path):
                descriptor, self._is_unnamed = os.open(self._temp_path, flags, mode), False
        self.file: BinaryIO = os.fdopen(descriptor, "wb")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # flushing discarded data can fail again
            self.file.close()
        self._temp_path.unlink(missing_ok=True)

    def commit(self, path: Path | None = None) -> None:
        """Flush the file to disk, and rename it to `path` in the same directory, by default the original path."""
        path, descriptor = path or self.path, self.file.fileno()
        with _report_errors_for(path):
            self.file.flush()
            os.fsync(descriptor)
            if self._is_unnamed:  # with a directory descriptor, `link` follows the symbolic link in /proc
                os.link(f"/proc/self/fd/{descriptor}", self._temp_path, src_dir_fd=descriptor)
            self.file.close()
            if not self._is_private:
                with suppress(OSError):  # the path is new, or its file system has no permissions
                    shutil.copymode(path, self._temp_path)
            self._temp_path.replace(path)


@contextmanager
def open_atomically(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` only if the block succeeds.

    A device or a pipe, such as /dev/stdout, cannot be replaced and is written directly.
    """
    if Path(path).exists() and not Path(path).is_file():
        with Path(path).open("wb") as file:
            yield file
    else:
        with PendingFile(path) as pending:
            yield pending.file
            pending.commit()


def write_atomically(path: str | os.PathLike[str], content: bytes | str) -> None:
    """Replace `path` with `content` (text as UTF-8). After a failure the previous file is intact."""
    with _report_errors_for(path), open_atomically(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def _report_errors_for(path: str | os.PathLike[str]) -> Iterator[None]:
    """Make an OSError name the user's path instead of the temporary file."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
