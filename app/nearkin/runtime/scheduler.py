"""Cooperative round-robin scheduling of CPU-bound jobs, so that a long job neither starves the others nor outlives
its client.

A long job calls `run_checkpoint` between its steps, and blocks only inside `release_cpu_slot`. Outside a scheduled
job, as in library use, both are no-ops.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

TIME_SLICE_S = 0.05  # bounds the latency that one long job adds to each waiting job


class JobCancelled(Exception):
    """The job's result is no longer needed."""


class CpuScheduler:
    """A FIFO counting semaphore of `slot_count` CPU slots that grants a slot by callback."""

    def __init__(self, slot_count: int) -> None:
        self._free_slot_count = slot_count
        self._callbacks: deque[Callable[[], object]] = deque()
        self._lock = threading.Lock()

    def request_slot(self, on_granted: Callable[[], object]) -> None:
        """Call `on_granted` now if a slot is free, or else when one is released."""
        with self._lock:
            if not self._free_slot_count:
                self._callbacks.append(on_granted)
                return
            self._free_slot_count -= 1
        on_granted()

    def cancel_request(self, on_granted: Callable[[], object]) -> bool:
        """Remove a pending request. Return False if the slot was already granted."""
        with self._lock:
            if is_pending := on_granted in self._callbacks:
                self._callbacks.remove(on_granted)
            return is_pending

    def release_slot(self) -> None:
        with self._lock:
            if not self._callbacks:
                self._free_slot_count += 1
                return
            on_granted = self._callbacks.popleft()
        on_granted()


class ScheduledJob:
    """The scheduling state of one job. Any thread may set `is_cancelled`."""

    def __init__(self, scheduler: CpuScheduler) -> None:
        self.scheduler = scheduler
        self.is_cancelled = False
        self.slice_deadline = 0.0

    def run[T](self, function: Callable[[], T]) -> T:
        """Run `function` in the slot that was granted, and release the slot afterwards."""
        token = _current_job.set(self)
        self.start_time_slice()
        try:
            run_checkpoint()
            return function()
        finally:
            _current_job.reset(token)
            self.scheduler.release_slot()

    def start_time_slice(self) -> None:
        self.slice_deadline = time.monotonic() + TIME_SLICE_S


_current_job: ContextVar[ScheduledJob | None] = ContextVar("current_job", default=None)


def run_checkpoint() -> None:
    """Yield the CPU slot if the time slice has expired, and raise if the job is cancelled. Hold no lock here."""
    if job := _current_job.get():
        if time.monotonic() > job.slice_deadline:
            job.scheduler.request_slot((granted := threading.Event()).set)
            job.scheduler.release_slot()
            granted.wait()
            job.start_time_slice()
        if job.is_cancelled:
            raise JobCancelled


def iter_with_checkpoints[T](items: Iterable[T]) -> Iterator[T]:
    """Yield the items, with a checkpoint before each."""
    for item in items:
        run_checkpoint()
        yield item


@contextmanager
def release_cpu_slot() -> Iterator[None]:
    """Release the current job's CPU slot during blocking I/O and reacquire it on exit."""
    if (job := _current_job.get()) is None:
        yield
        return
    token = _current_job.set(None)
    job.scheduler.release_slot()
    try:
        yield
    finally:
        job.scheduler.request_slot((granted := threading.Event()).set)
        granted.wait()
        _current_job.reset(token)
        job.start_time_slice()
