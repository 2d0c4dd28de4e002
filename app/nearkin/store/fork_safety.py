"""Closing all database connections before `os.fork`, so that each process opens its own.

A child that inherits a SQLite connection also inherits the library's record of file locks, but not the locks. Even
its new connections then take none, and the parent deletes the write-ahead log with the child's commits in it.
"""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from nearkin.errors import Unavailable

DRAIN_TIMEOUT_S = 5  # for other threads to return their connections; longer than any ordinary transaction


class ForkGuard:
    """Tracks the process's connection pools, and the number of connections in use."""

    def __init__(self) -> None:
        self._engines: weakref.WeakSet[sa.Engine] = weakref.WeakSet()
        self._condition = threading.Condition()
        self._active_count = 0
        self._has_inherited_connections = False

    def register_engine(self, engine: sa.Engine) -> None:
        with self._condition:
            self._engines.add(engine)

    @contextmanager
    def defer_fork(self) -> Iterator[None]:
        """Make a fork wait for the block. Raises Unavailable in a child that inherited an open connection."""
        if self._has_inherited_connections:
            raise Unavailable(
                "database_forked",
                "This process was forked while a database connection was in use, so it cannot use the database "
                "safely. Use the `spawn` or `forkserver` start method.",
            )
        with self._condition:
            self._active_count += 1
        try:
            yield
        finally:
            with self._condition:
                self._active_count -= 1
                self._condition.notify_all()

    def prepare_fork(self) -> None:
        self._condition.acquire()
        self._condition.wait_for(lambda: not self._active_count, DRAIN_TIMEOUT_S)
        for engine in self._engines:
            engine.dispose()

    def resume_parent(self) -> None:
        self._condition.release()

    def resume_child(self) -> None:
        self._has_inherited_connections |= self._active_count > 0
        self._condition = threading.Condition()


fork_guard = ForkGuard()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=fork_guard.prepare_fork,
        after_in_parent=fork_guard.resume_parent,
        after_in_child=fork_guard.resume_child,
    )
