"""The fork server's half of a replay. It passes on each call only when it has taken the answer to the one before.

A later call may hold an earlier answer, so a solution that saw them all could copy. The kernel moves the calls and the
answers, so that no later child inherits them.
"""

from __future__ import annotations

import ctypes
import os

from goldgate_sandbox_gate.inside import wire
from goldgate_sandbox_gate.inside.transcripts import ANSWER_BYTES
from goldgate_sandbox_gate.inside.waiting import Timer

_splice = ctypes.CDLL(None).splice  # Python 3.9 has no os.splice.
_ONE_ANSWER = ctypes.c_size_t(ANSWER_BYTES)


class Relay:
    def __init__(self, calls: int, sizes: list[int]) -> None:
        self.answers = os.open("/tmp", os.O_TMPFILE | os.O_RDWR)
        self._calls = calls
        self._sizes = sizes
        self._from_server, self._to_child = os.pipe()
        self._from_child, self._to_server = os.pipe()
        os.set_blocking(self._to_child, False)

    def childs_pipes(self) -> tuple[int, int]:
        """Close all that the child may not have, and return the pipes for its calls and its answers."""
        for descriptor in self._calls, self.answers, self._to_child, self._from_child:
            os.close(descriptor)
        return self._from_server, self._to_server

    def run(self, timer: Timer) -> int:
        """Return the step's exit code, which is 0 if every call got an answer."""
        os.close(self._from_server)
        os.close(self._to_server)
        try:
            for size in self._sizes:
                if os.sendfile(self._to_child, self._calls, None, size) != size:
                    return 1
                if timer.wait_for(self._from_child) or timer.is_overdue():
                    return wire.TIMED_OUT
                if _splice(self._from_child, None, self.answers, None, _ONE_ANSWER, 0) != ANSWER_BYTES:
                    return 1
        except OSError:  # The child has ended, or does not read.
            return 1
        finally:
            for descriptor in self._calls, self._to_child, self._from_child:
                os.close(descriptor)
        return 0
