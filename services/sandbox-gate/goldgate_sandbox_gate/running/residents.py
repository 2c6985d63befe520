"""Sandboxes that stay for many batches, because starting a sandbox and a Python costs as much as ten candidates."""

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
    """Return the output of the fork server's command. It is cut short, or empty, if the resident sandbox ends."""
    idle = _idle[sandbox, command.limits.memory_mb, *command.argv, *command.env.items()]
    try:
        channel = idle.pop()
    except IndexError:
        channel = _start(sandbox, command)
    with open(os.memfd_create("steps"), "w+b") as steps, open(os.memfd_create("results"), "rb") as results:  # noqa: PTH123
        steps.write(command.stdin)
        steps.seek(0)
        ready_for_more = False
        with suppress(ConnectionError):
            socket.send_fds(channel, [b"."], [steps.fileno(), results.fileno()])
            ready_for_more = bool(channel.recv(1))
        if ready_for_more:
            idle.append(channel)
        else:
            channel.close()
        results.seek(0)
        return results.read()


def _start(sandbox: Sandbox, command: Command) -> socket.socket:
    ours, theirs = socket.socketpair()
    resident = replace(command, stdin=b"", channel=theirs, limits=replace(command.limits, seconds=_LIFE_SECONDS))

    def run() -> None:
        with theirs, suppress(SandboxError):  # The batch then runs in a sandbox of its own, which reports the error.
            sandbox.run(resident)

    threading.Thread(target=run, daemon=True).start()
    return ours
