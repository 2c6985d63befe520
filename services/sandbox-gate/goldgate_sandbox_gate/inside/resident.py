"""Process 1 of a sandbox that serves many batches. It forks a server for each batch, and reads none of them."""

from __future__ import annotations

import _socket
import os
import select
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_DESCRIPTORS = struct.Struct("2i")


def serve_batches(serve_batch: Callable[[int], None], restore: Callable[[], bool], idle_seconds: int) -> None:
    """Serve batches until idle. Each byte on standard input, a socket, carries a file of steps and one for results."""
    channel = _socket.socket(fileno=0)
    while select.select([channel], [], [], idle_seconds)[0]:
        _, carried, _, _ = channel.recvmsg(1, _socket.CMSG_LEN(_DESCRIPTORS.size))
        if not carried:
            return
        steps, results = _DESCRIPTORS.unpack(carried[0][2])
        server = os.fork()
        if server == 0:
            try:
                os.dup2(steps, 0)
                os.close(steps)
                serve_batch(results)
            finally:
                os._exit(0)
        os.close(steps)
        os.close(results)
        os.waitpid(server, 0)
        if not restore():
            return  # Something is left that the next batch must not see.
        channel.send(b".")
