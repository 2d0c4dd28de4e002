"""Translation of database driver errors into nearkin's errors."""

import logging

from nearkin.errors import Damaged, Unavailable

logger = logging.getLogger(__name__)

# SQLite error names, and PostgreSQL SQLSTATE codes.
CORRUPTION_CODES = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "XX001", "XX002")
DISK_FULL_CODES = ("SQLITE_FULL", "53100")
BUSY_CODES = ("SQLITE_BUSY", "55P03")


def translate_driver_error(error: BaseException) -> Unavailable:
    """Log the cause of a driver or file system error, and return the error to raise in its place."""
    cause = getattr(error, "orig", error)
    message = str(cause).partition("\n")[0]  # PostgreSQL's later lines can quote a row
    code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""
    logger.warning("database error: %s: %s", type(cause).__name__, message)
    if code.startswith(CORRUPTION_CODES):
        return build_corruption_error()
    if code in DISK_FULL_CODES or "No space left" in message:
        return Unavailable("disk_full", "The database's disk is full. Free some space, then retry.")
    return build_busy_error() if code.startswith(BUSY_CODES) else build_unreachable_error()


def build_corruption_error() -> Damaged:
    return Damaged(
        "database_damaged",
        "Part of the database is corrupt. `nearkin export FILE` recovers what is readable; "
        "import that file and your last backup into an empty data directory.",
    )


def build_busy_error() -> Unavailable:
    return Unavailable("database_busy", "Timed out waiting for the database's write lock. Retry shortly.")


def build_unreachable_error() -> Unavailable:
    return Unavailable(
        "database_unavailable",
        "The database is unreachable or not writable; the log has the cause. Check NEARKIN_DATABASE_URL, "
        "or that NEARKIN_DATA_DIR is writable and has space, then retry.",
    )
