"""A per-process cache of gallery indexes that stays consistent with the store."""

import logging
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field

from nearkin.errors import Unavailable
from nearkin.faces.galleries.config import MatchingConfig, drop_unusable_faces
from nearkin.faces.galleries.index import GalleryIndex
from nearkin.store import Store
from nearkin.store.records import FaceRows, FeatureType, GalleryState

REFRESH_INTERVAL_S = 5.0  # so that an idle worker also drops erased people from memory

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class GallerySnapshot:
    """An index that includes at least the changes up to `state`. It is None for a gallery without faces."""

    state: GalleryState
    index: GalleryIndex | None


@dataclass(slots=True)
class CacheEntry:
    """Holds one gallery's latest snapshot. Only replacing the snapshot requires the lock."""

    name: str
    snapshot: GallerySnapshot | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class GalleryCache:
    """Updates an index incrementally on access, and refits large indexes on a background thread."""

    def __init__(self, store: Store, configs: Mapping[FeatureType, MatchingConfig]) -> None:
        self._repository = store.galleries
        self._configs = configs
        self._entries: dict[str, CacheEntry] = {}
        self._lock = threading.Lock()
        self._refresh_thread: threading.Thread | None = None
        self._refresh_requested = threading.Event()
        self._is_closed = False

    def get_index(self, state: GalleryState) -> GalleryIndex | None:
        """Return the index with every change up to `state`, or None if the gallery has no usable faces."""
        entry = self._entries.get(state.uid) or self._create_entry(state)
        if (snapshot := entry.snapshot) is None or snapshot.state.revision < state.revision:
            with entry.lock:
                if (snapshot := entry.snapshot) is None or snapshot.state.revision < state.revision:
                    snapshot = entry.snapshot = GallerySnapshot(state, self._update_index(snapshot, state))
                    self.request_refresh()
        return snapshot.index

    def request_refresh(self) -> None:
        """Wake the background thread to check for changes."""
        self._refresh_requested.set()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        self.request_refresh()
        if self._refresh_thread:
            self._refresh_thread.join()

    def _create_entry(self, state: GalleryState) -> CacheEntry:
        with self._lock:
            if self._refresh_thread is None and not self._is_closed:
                self._refresh_thread = threading.Thread(
                    target=self._run_refresh_loop, name="galleries", daemon=True
                )
                self._refresh_thread.start()
            return self._entries.setdefault(state.uid, CacheEntry(state.name))

    def _update_index(self, snapshot: GallerySnapshot | None, state: GalleryState) -> GalleryIndex | None:
        if snapshot is None or (index := snapshot.index) is None or snapshot.state.renames != state.renames:
            return self._fit_index(state)
        # While every face is a representative, a fit takes milliseconds and a new face needs its own component.
        if index.fitted_face_count == len(index.representative_ids):
            return self._fit_index(state)
        if snapshot.state.additions != state.additions:
            index = index.add_faces(self._load_usable_faces(state, int(index.ids[-1])))
        if snapshot.state.erasures != state.erasures:
            index = index.retain_faces(self._repository.list_face_ids(state.uid))
        return index if len(index.ids) > len(index.representative_ids) else self._fit_index(state)

    def _fit_index(self, state: GalleryState) -> GalleryIndex | None:
        rows = self._load_usable_faces(state)
        return GalleryIndex.fit(self._configs[state.feature_type], rows) if rows.ids else None

    def _load_usable_faces(self, state: GalleryState, after_id: int = 0) -> FaceRows:
        return drop_unusable_faces(
            self._configs[state.feature_type], self._repository.load_faces(state.uid, after_id)
        )

    def _refresh_entries(self) -> None:
        """Evict erased galleries, update the others, and refit those that need it."""
        for uid, entry in self._entries.copy().items():
            state = self._repository.get_state(entry.name)
            if state is None or state.uid != uid:
                self._entries.pop(uid, None)
            elif (index := self.get_index(state)) and index.needs_refit:
                refitted = GallerySnapshot(state, self._fit_index(state))
                with entry.lock:
                    entry.snapshot = refitted  # the next request applies any changes made during the fit

    def _run_refresh_loop(self) -> None:
        while True:
            self._refresh_requested.wait(REFRESH_INTERVAL_S)
            self._refresh_requested.clear()
            if self._is_closed:
                return
            try:
                self._refresh_entries()
            except Unavailable:
                pass  # requests report a lost database connection; the next iteration retries
            except Exception:
                log.exception("Refitting a gallery failed.")
