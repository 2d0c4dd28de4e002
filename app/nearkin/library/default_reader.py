"""The module-level functions of `import nearkin`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nearkin.library.reader import Reader
from nearkin.settings import Settings, load_settings

if TYPE_CHECKING:
    from nearkin.library.client import Nearkin


class DefaultReader(Reader):
    """A reader that pickles as a reference, so that its methods can be sent to a process pool."""

    def __reduce__(self) -> str:
        return "DEFAULT_READER"


# It uses the bundled models, stores nothing, and ignores every NEARKIN_* variable but the weights directory.
DEFAULT_READER = DefaultReader(
    Settings.model_construct(
        weights_dir=Path(path) if (path := os.environ.get("NEARKIN_WEIGHTS_DIR")) else None
    )
)
read_digit, read_digits = DEFAULT_READER.read_digit, DEFAULT_READER.read_digits
read_number, read_numbers = DEFAULT_READER.read_number, DEFAULT_READER.read_numbers
read_pages, read_forms = DEFAULT_READER.read_pages, DEFAULT_READER.read_forms


def open(data_dir: str | os.PathLike[str] | None = None, **settings: Any) -> Nearkin:
    """Open the data that the service uses: in `data_dir`, or else where the NEARKIN_* variables specify.

    `settings` override those variables, as in `weights_dir="weights"`. Nothing is created before the first write.
    Use the client in a `with` block, or close it.
    """
    from nearkin.library.client import Nearkin  # the functions above need no database

    location = {} if data_dir is None else {"data_dir": data_dir, "database_url": None}
    return Nearkin(load_settings(**location | settings))
