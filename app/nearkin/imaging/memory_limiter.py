"""A weighted semaphore that bounds the memory of concurrent decoding."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class MemoryLimiter:
    """Grants reservations of at most `capacity_bytes` in total, in FIFO order.

    A reservation larger than the capacity waits until it can run alone.
    """

    def __init__(self, capacity_bytes: int) -> None:
        self._capacity_bytes = self._free_bytes = capacity_bytes
        self._queue_lock = threading.Lock()
        self._released = threading.Condition()

    @contextmanager
    def reserve_bytes(self, byte_count: int) -> Iterator[None]:
        """Block until `byte_count` bytes are free, and hold them until exit."""
        byte_count = min(byte_count, self._capacity_bytes)
        with self._queue_lock, self._released:
            self._released.wait_for(lambda: self._free_bytes >= byte_count)
            self._free_bytes -= byte_count
        try:
            yield
        finally:
            with self._released:
                self._free_bytes += byte_count
                self._released.notify()
