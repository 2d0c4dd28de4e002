"""The state of one server process: the library client, the pools and the maintenance thread."""

import asyncio
import threading
from functools import partial

from starlette.types import Receive

from nearkin.api.transport.metrics import Metrics
from nearkin.api.transport.micro_batcher import MicroBatcher
from nearkin.api.transport.request_body import RequestBodyReader
from nearkin.api.transport.worker_pool import WorkerPool
from nearkin.errors import BadInput
from nearkin.imaging.decoder import EncodedFile
from nearkin.imaging.formats import is_small_image
from nearkin.library.client import Nearkin
from nearkin.library.warmup import warm_up
from nearkin.ocr.digits.recognizer import DigitOptions
from nearkin.ocr.digits.results import DigitReading
from nearkin.runtime.model_registry import check_models
from nearkin.runtime.process import configure_process, release_free_memory
from nearkin.settings import Settings

STORAGE_THREAD_COUNT = 4
DOWNLOAD_WAIT_SECONDS = 2  # after this, a request that started a weights download gets `weights_downloading`
MAINTENANCE_INTERVAL_SECONDS = 2
MAX_INLINE_BATCH_BYTES = 256 * 1024  # the worst-case decoding time is proportional to the file size


class WorkerState:
    """Images use `compute_pool`. Database calls use `storage_pool`, so that a slow query delays no prediction."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        configure_process(settings.threads)
        self.metrics = metrics
        self.model_files = check_models(settings.models_dir)
        self.library = Nearkin(settings, download_timeout=DOWNLOAD_WAIT_SECONDS, migrate_on_read=True)
        warm_up(self.library)
        self.body_reader = RequestBodyReader(settings)
        self.compute_pool = WorkerPool("compute", settings.threads, settings.max_queue, metrics.queue_depth)
        self.storage_pool = WorkerPool(
            "storage", STORAGE_THREAD_COUNT, settings.max_queue, metrics.queue_depth
        )
        self.digit_batcher: MicroBatcher[DigitOptions, EncodedFile, DigitReading] = MicroBatcher(
            self._read_digit_batch,
            self._try_read_digit_batch_inline,
            self.compute_pool,
            capacity=2 * (settings.threads + settings.max_queue),
            queue_depth=metrics.queue_depth.labels("drawings"),
        )
        self._api_keys: tuple[str, str] | None = None
        self._stop_event = threading.Event()
        self._maintenance_thread = threading.Thread(
            target=self._run_maintenance_loop, name="maintenance", daemon=True
        )
        self._maintenance_thread.start()

    async def load_api_keys(self) -> tuple[str, str]:
        """Return the full key and the predict-only key. The first call may read a file or the database."""
        if self._api_keys is None:
            self._api_keys = await asyncio.to_thread(lambda: (self.library.key, self.library.predict_key))
        return self._api_keys

    async def read_digit(self, options: DigitOptions, image: EncodedFile, receive: Receive) -> DigitReading:
        """Read one digit, batched with those of concurrent requests if the image is small."""
        if is_small_image(image.data):
            reading = await self.digit_batcher.process_item(options, image)
        else:
            job = partial(self.library.read_digit, image, k=options.k, model=options.model, tile=options.tile)
            reading = await self.compute_pool.run_job(job, receive)
        self.metrics.count_rejection(reading.reason)
        return reading

    async def close(self) -> None:
        self._stop_event.set()
        await self.compute_pool.close()
        await self.storage_pool.close()
        self._maintenance_thread.join()
        self.library.close()

    def _read_digit_batch(
        self, options: DigitOptions, files: list[EncodedFile]
    ) -> list[DigitReading | BadInput]:
        return self.library.read_digits_with(self.library.get_digit_recognizer(), options, files)

    def _try_read_digit_batch_inline(
        self, options: DigitOptions, files: list[EncodedFile]
    ) -> list[DigitReading | BadInput] | None:
        """Read the batch, unless its size or a database query could block the event loop."""
        if sum(len(file.data) for file in files) > MAX_INLINE_BATCH_BYTES:
            return None
        recognizer = self.library.get_cached_digit_recognizer()
        return self.library.read_digits_with(recognizer, options, files) if recognizer else None

    def _run_maintenance_loop(self) -> None:
        """Load other workers' digit examples, finish pending purges, and return freed memory to the OS."""
        while not self._stop_event.is_set():
            self.library.get_digit_recognizer()
            self.library.store.database.purge_deleted_keys(timeout=0)
            release_free_memory()
            self._stop_event.wait(MAINTENANCE_INTERVAL_SECONDS)
