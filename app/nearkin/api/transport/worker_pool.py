"""A thread pool with a bounded queue, whose jobs are time-sliced by a CpuScheduler."""

import asyncio
import contextvars
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import NoReturn

from prometheus_client import Gauge
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from nearkin.errors import Unavailable
from nearkin.runtime.scheduler import CpuScheduler, ScheduledJob

REJECTION_INTERVAL_SECONDS = 0.001
MAX_REJECTION_DELAY_SECONDS = 0.75
# A preempted job keeps its thread, so the scheduler bounds concurrency and the executor must never queue.
MAX_THREAD_COUNT = 2**16


class WorkerPool:
    """Runs at most `slot_count` jobs at a time and queues `max_queue` more. Call it from the event loop only."""

    def __init__(self, name: str, slot_count: int, max_queue: int, queue_depth: Gauge) -> None:
        self._capacity = slot_count + max_queue
        self._scheduler = CpuScheduler(slot_count)
        self._executor = ThreadPoolExecutor(MAX_THREAD_COUNT, name)
        self._job_count = 0
        self._queue_depth = queue_depth.labels(name)
        self._next_rejection_time = 0.0
        self._loop = asyncio.get_running_loop()

    @property
    def is_full(self) -> bool:
        return self._job_count >= self._capacity

    async def reject_request(self) -> NoReturn:
        """Raise `overloaded`, at a limited rate.

        Clients that retry without backoff would otherwise saturate the event loop, and delay /status and the
        accepted requests. An isolated rejection is immediate.
        """
        now = time.monotonic()
        earliest_time = max(self._next_rejection_time + REJECTION_INTERVAL_SECONDS, now)
        self._next_rejection_time = min(earliest_time, now + MAX_REJECTION_DELAY_SECONDS)
        await asyncio.sleep(self._next_rejection_time - now)
        raise Unavailable("overloaded", "The service is at capacity. Retry shortly, or add workers.")

    async def run_job[T](self, job: Callable[[], T], receive: Receive) -> T:
        """Return the result of `job`. If `receive` reports a disconnect, the job stops at its next checkpoint."""
        if self.is_full:
            await self.reject_request()
        self._change_job_count(+1)
        future: asyncio.Future[T] = self._loop.create_future()

        def handle_completion(result: T | Exception) -> None:
            self._change_job_count(-1)
            resolve_future(future, result)

        cancel_job = self.submit_job(job, handle_completion)
        disconnect_task = asyncio.create_task(_fail_on_disconnect(receive, future))
        try:
            return await future
        finally:
            cancel_job()
            disconnect_task.cancel()

    def submit_job[T](
        self, job: Callable[[], T], callback: Callable[[T | Exception], None]
    ) -> Callable[[], None]:
        """Queue `job`, and later call `callback` on the event loop with its outcome. Return a cancel function."""
        scheduled_job, context = ScheduledJob(self._scheduler), contextvars.copy_context()

        def execute_job() -> None:
            result: T | Exception
            try:
                result = context.run(scheduled_job.run, job)
            except Exception as error:
                result = error
            with suppress(RuntimeError):  # the event loop is closed
                self._loop.call_soon_threadsafe(callback, result)

        def cancel_job() -> None:
            scheduled_job.is_cancelled = True
            if self._scheduler.cancel_request(start_job):
                callback(ClientDisconnect())

        start_job = partial(self._executor.submit, execute_job)
        self._scheduler.request_slot(start_job)
        return cancel_job

    async def close(self) -> None:
        """Wait for cancelled jobs to reach their next checkpoint, then stop the threads."""
        while self._job_count:
            await asyncio.sleep(0.01)
        self._executor.shutdown()

    def _change_job_count(self, delta: int) -> None:
        self._job_count += delta
        self._queue_depth.set(self._job_count)


def resolve_future[T](future: asyncio.Future[T], result: T | Exception) -> None:
    """Set the result or the exception of `future`, unless it is done."""
    if future.done():
        return
    if isinstance(result, Exception):
        future.set_exception(result)
    else:
        future.set_result(result)


async def _fail_on_disconnect[T](receive: Receive, future: asyncio.Future[T]) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    resolve_future(future, ClientDisconnect())
