"""Dynamic batching of small items from concurrent requests.

There is no batching delay: a batch is whatever has already arrived. A thread hand-off costs more than reading a
small digit, so small batches run on the event loop, and only large ones in the pool.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence

from prometheus_client import Gauge

from nearkin.api.transport.worker_pool import WorkerPool, resolve_future

MAX_BATCH_SIZE = 64
MAX_INLINE_BATCH_SIZE = 16
# A circuit breaker for items that are slower than they look, such as a PNG with a compressed text bomb.
MAX_INLINE_CPU_SECONDS = 0.1
INLINE_COOLDOWN_FACTOR = (
    100  # times the slow batch's duration, so that such batches take 1% of the loop's time
)


class MicroBatcher[Options: Hashable, Item, Result]:
    """Queues up to `capacity` items and batches those with equal options. Call it from the event loop only.

    `process_batch` runs in `pool`. `try_process_inline` runs on the event loop, and returns None if it would block.
    """

    def __init__(
        self,
        process_batch: Callable[[Options, list[Item]], Sequence[Result | Exception]],
        try_process_inline: Callable[[Options, list[Item]], Sequence[Result | Exception] | None],
        pool: WorkerPool,
        capacity: int,
        queue_depth: Gauge,
    ) -> None:
        self._process_batch = process_batch
        self._try_process_inline = try_process_inline
        self._pool = pool
        self._capacity = capacity
        self._queue: deque[tuple[Options, Item, asyncio.Future[Result]]] = deque()
        self._is_active = False
        self._cooldown_end_time = 0.0
        self._queue_depth = queue_depth
        self._loop = asyncio.get_running_loop()

    async def process_item(self, options: Options, item: Item) -> Result:
        if len(self._queue) >= self._capacity:
            await self._pool.reject_request()
        future: asyncio.Future[Result] = self._loop.create_future()
        self._queue.append((options, item, future))
        if not self._is_active:
            self._is_active = True
            self._loop.call_soon(self._collect_items, 0)
        return await future

    def _collect_items(self, previous_count: int) -> None:
        """Start a batch once an iteration of the event loop has added no item."""
        if previous_count < len(self._queue) < MAX_BATCH_SIZE:
            self._loop.call_soon(self._collect_items, len(self._queue))
        else:
            self._start_batch()

    def _start_batch(self) -> None:
        options, items, futures = self._queue[0][0], list[Item](), []
        while self._queue and len(items) < MAX_BATCH_SIZE and self._queue[0][0] == options:
            _, item, future = self._queue.popleft()
            items.append(item)
            futures.append(future)

        def resolve_futures(results: Sequence[Result | Exception] | Exception) -> None:
            for index, future in enumerate(futures):
                resolve_future(future, results if isinstance(results, Exception) else results[index])
            if self._queue:
                self._loop.call_soon(self._collect_items, 0)
            else:
                self._is_active = False

        def finish_pooled_batch(results: Sequence[Result | Exception] | Exception) -> None:
            self._queue_depth.set(0)
            resolve_futures(results)

        if (results := self._run_inline(options, items)) is not None:
            resolve_futures(results)
        else:
            self._queue_depth.set(len(items) + len(self._queue))
            self._pool.submit_job(lambda: self._process_batch(options, items), finish_pooled_batch)

    def _run_inline(
        self, options: Options, items: list[Item]
    ) -> Sequence[Result | Exception] | Exception | None:
        """Return the batch's outcome, or None if it must run in the pool."""
        if len(items) > MAX_INLINE_BATCH_SIZE or self._loop.time() < self._cooldown_end_time:
            return None
        start_cpu_time = time.thread_time()
        try:
            return self._try_process_inline(options, items)
        except Exception as error:
            return error
        finally:
            if (cpu_seconds := time.thread_time() - start_cpu_time) > MAX_INLINE_CPU_SECONDS:
                self._cooldown_end_time = self._loop.time() + INLINE_COOLDOWN_FACTOR * cpu_seconds
