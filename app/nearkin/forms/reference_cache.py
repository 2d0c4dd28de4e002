"""A least-recently-used cache of prepared references, by the content of their templates."""

import hashlib
import threading
from collections.abc import Callable

import orjson

from nearkin.forms.reference import MAX_PATCH_AREA_PX, Reference
from nearkin.forms.template import Template

MAX_ENTRY_COUNT = 4  # each holds about 5 MB, and 9 bytes per pixel of its patches


class ReferenceCache:
    """Thread-safe. All entries together have at most the patch area of one largest template."""

    def __init__(self) -> None:
        self._references: dict[bytes, Reference] = {}
        self._lock = threading.Lock()

    def get_reference(
        self, template: Template, prepare_reference: Callable[[Template], Reference]
    ) -> Reference:
        key = (
            hashlib.sha256(template.image.data).digest()
            + hashlib.sha256(orjson.dumps(template.layout)).digest()
        )
        reference = self._references.get(key) or prepare_reference(template)
        with self._lock:
            self._references.pop(key, None)
            self._references[key] = reference
            while (
                len(self._references) > MAX_ENTRY_COUNT
                or sum(entry.patch_area for entry in self._references.values()) > MAX_PATCH_AREA_PX
            ):
                del self._references[next(iter(self._references))]
        return reference
