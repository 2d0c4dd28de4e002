"""Loading a pretrained network on first use, with a background download if its files are missing."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from nearkin.errors import Unavailable
from nearkin.runtime.process import release_free_memory
from nearkin.runtime.scheduler import release_cpu_slot
from nearkin.runtime.weights import WeightsSet
from nearkin.settings import Settings

RETRY_INTERVAL_S = 60.0  # a failed download is not repeated sooner, so that each request fails quickly


class LazyModel[Model]:
    """Thread-safe holder of `build_model(paths)`, where `paths` are the verified files of `weights`.

    The caller that starts a download waits for at most `download_timeout` seconds, and other callers do not wait.
    With None, every caller waits until it ends. Nothing is downloaded into a configured `weights_dir`.
    """

    def __init__(
        self,
        settings: Settings,
        weights: WeightsSet,
        build_model: Callable[[list[Path]], Model],
        download_timeout: float | None,
    ) -> None:
        self._settings = settings
        self._weights = weights
        self._build_model = build_model
        self._download_timeout = download_timeout
        self._model: Model | None = None
        self._load_lock, self._download_lock = threading.Lock(), threading.Lock()
        self._download_thread: threading.Thread | None = None
        self._download_error: Unavailable | None = None
        self._retry_time = 0.0
        self._is_corrupt = False

    @property
    def is_available(self) -> bool:
        """Whether the model is loaded, or on disk and not known to be corrupt."""
        return self._model is not None or (not self._is_corrupt and self._weights.is_present(self._settings))

    def get_model(self) -> Model:
        """Return the model from memory, from disk or from the hub. Raises Unavailable with the remedy."""
        if self._model is not None:
            return self._model
        try:
            return self.load_model()
        except Unavailable:
            if self._settings.weights_dir:
                raise
        self._wait_for_download()
        return self.load_model()

    def load_model(self) -> Model:
        """Return the model from memory or from disk. Never downloads."""
        with self._load_lock:
            if self._model is None:
                try:
                    paths = self._weights.locate_files(self._settings)
                except Unavailable as error:
                    self._is_corrupt = error.code == "weights_damaged"
                    raise
                self._model = self._build_model(paths)
                release_free_memory()  # parsing the weights leaves tens of megabytes of free heap
            return self._model

    def _wait_for_download(self) -> None:
        with self._download_lock:
            thread, timeout = self._download_thread, self._download_timeout
            if thread is None or (not thread.is_alive() and time.monotonic() >= self._retry_time):
                self._download_error = None
                thread = self._download_thread = threading.Thread(target=self._pull_weights, daemon=True)
                thread.start()
            elif timeout is not None:
                timeout = 0
        with release_cpu_slot():
            thread.join(timeout)
        if thread.is_alive():
            raise self._weights.build_error(
                "weights_downloading", "the download is in progress; retry shortly"
            )
        if error := self._download_error:
            raise Unavailable(error.code, error.detail)  # raising the same object would grow its traceback

    def _pull_weights(self) -> None:
        try:
            self._weights.pull_files(self._settings)
        except Unavailable as error:
            self._download_error, self._retry_time = error, time.monotonic() + RETRY_INTERVAL_S
