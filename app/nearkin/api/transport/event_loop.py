"""A uvloop event loop that accepts pending connections in batches.

libuv accepts one connection per loop iteration. Under overload, iterations are long, so a health check on a new
connection waits behind the whole listen backlog: with 1,320 clients, over 4 s instead of 0.3 s. The batch size is
proportional to the worker's load, so that an idle worker does not take the other workers' share of a burst.
"""

import asyncio
import socket
from collections.abc import Callable
from typing import Any

import uvloop

TASKS_PER_EXTRA_ACCEPT = 4  # each iteration accepts one more connection per this many running tasks


class BatchAcceptLoop(uvloop.Loop):
    """For uvicorn's `--loop nearkin.api.transport.event_loop:BatchAcceptLoop`."""

    async def create_server(  # type: ignore[override]
        self, protocol_factory: Callable[[], asyncio.Protocol], *args: Any, **kwargs: Any
    ) -> Any:
        server: Any = await super().create_server(protocol_factory, *args, **kwargs)
        connect_tasks: set[asyncio.Task[Any]] = set()  # the loop holds only weak references to tasks

        def accept_connections(listener: socket.socket) -> None:
            if not server.is_serving():
                self.remove_reader(listener)
                listener.close()
                return
            for _ in range(len(asyncio.all_tasks(self)) // TASKS_PER_EXTRA_ACCEPT):
                try:
                    connection = listener.accept()[0]
                except OSError:  # the backlog is empty, or uvloop's own accept will report the same error
                    return
                task = self.create_task(self.connect_accepted_socket(protocol_factory, connection))
                connect_tasks.add(task)
                task.add_done_callback(connect_tasks.discard)

        for server_socket in server.sockets if not kwargs.get("ssl") else ():
            listener = server_socket.dup()
            listener.setblocking(False)
            self.add_reader(listener, accept_connections, listener)
        return server
