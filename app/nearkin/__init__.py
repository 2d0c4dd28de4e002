"""nearclient: recognition of handwritten digits, numbers, tables and forms, and face identification.

nearkin.read_digit("seven.png").digit
with nearkin.open() as client:
    client.enroll("Ada", "ada.jpg")
    client.identify("door.jpg").identity
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nearkin.errors import BadInput, Conflict, NearkinError, NotFound, Unavailable

if TYPE_CHECKING:
    from nearkin.library.client import Nearkin
    from nearkin.library.default_reader import (
        open,
        read_digit,
        read_digits,
        read_forms,
        read_number,
        read_numbers,
        read_pages,
    )

__version__ = "0.3.0"
__all__ = [
    "BadInput",
    "Conflict",
    "Nearkin",
    "NearkinError",
    "NotFound",
    "Unavailable",
    "open",
    "read_digit",
    "read_digits",
    "read_forms",
    "read_number",
    "read_numbers",
    "read_pages",
]


def __getattr__(name: str) -> Any:
    """Import the library on first use, so that `import nearkin` does not load NumPy or OpenCV."""
    if name not in __all__:
        raise AttributeError(f"module 'nearkin' has no attribute {name!r}")
    return getattr(
        import_module(f"nearkin.library.{'client' if name == 'Nearkin' else 'default_reader'}"), name
    )


def __dir__() -> list[str]:
    return __all__
