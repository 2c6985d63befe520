"""Fork servers that stay for many batches. Starting a sandbox and a Python costs as much as ten candidates."""

import os
import socket
import threading
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import replace

from goldgate_sandbox_gate.sandboxes.protocol import Command, Sandbox, SandboxError

_LIFE_SECONDS = 3600
_idle = defaultdict[object, deque[socket.socket]](deque)


def run_on_resident(sandbox: Sandbox, command: Command) -> bytes:
    """The output of the server's command, without its start. It is cut short, or empty, if the resident ends."""
    idle = _idle[sandbox, command.limits.memory_mb]
    try:
        line = idle.pop()
    except IndexError:
        line = _start(sandbox, command)
    with open(os.memfd_create("steps"), "w+b") as steps, open(os.memfd_create("results"), "rb") as results:  # noqa: PTH123
        steps.write(command.stdin)
        steps.seek(0)
        ready_for_more = False
        with suppress(ConnectionError):
            socket.send_fds(line, [b"."], [steps.fileno(), results.fileno()])
            ready_for_more = bool(line.recv(1))
        idle.append(line) if ready_for_more else line.close()
        results.seek(0)
        return results.read()


def _start(sandbox: Sandbox, command: Command) -> socket.socket:
    ours, theirs = socket.socketpair()

    def live() -> None:
        with theirs, suppress(SandboxError):  # The batch then runs in a sandbox of its own, which reports it.
            sandbox.run(replace(command, stdin=b"", line=theirs, limits=replace(command.limits, seconds=_LIFE_SECONDS)))

    threading.Thread(target=live, daemon=True).start()
    return ours
