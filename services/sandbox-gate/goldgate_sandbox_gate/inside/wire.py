"""The format in which the sandbox-gate and the fork server talk.

Only what goes into the sandbox is marshalled, because the sandbox-gate trusts nothing that comes out of it.
"""

from __future__ import annotations

import marshal
import os
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Frame = dict[str, Any]
else:
    Frame = dict

RESULT = struct.Struct("<id?II")
"""A result's header. It has the exit code (negative for a signal), CPU seconds, whether the step started another
process or a thread, and the sizes of the report and the log."""
TIMED_OUT = -1000
STARVED = -1001
"""The machine was so busy that the step got too little CPU time to say whether it would end."""
PROBE_TIMED_OUT = 124
"""The exit code of a step in which one probe ran out of time on the first try."""
UNCAUGHT_ERROR = 121
"""The exit code of a whole Python program that raised an error. Some graders tell that from a call of `exit`."""
OUT_OF_MEMORY = "MemoryError"
"""The last line of the log of a step that ran out of memory."""
PASSED = b"passed\n"
COUNTED = b"counted "
"""This begins a report of how many tests passed, and how many there are."""

# A report of calls has one line for each probe, which begins with one of these.
RETURNED, RAISED, CHANGED, SKIPPED, LATE = "=!~?>"
LINES_RUN = "#"
"""In a recording, this begins the line that says how many lines of Python ran."""

MAX_STRETCH = 5
"""On a busy machine a step's limit on the clock grows, to at most this many times its usual length."""

_LENGTH = struct.Struct("<I")


def wall_seconds(cpu_seconds: float) -> float:
    """Return the limit on the clock, which only has to catch a step that sleeps or blocks."""
    return 3 * cpu_seconds + 3


def frame(message: object) -> bytes:
    body = marshal.dumps(message, 4)  # type: ignore[arg-type]
    return _LENGTH.pack(len(body)) + body


def read_frame(descriptor: int) -> Frame:
    message: Frame = marshal.loads(_read(descriptor, _LENGTH.unpack(_read(descriptor, _LENGTH.size))[0]))
    return message


def _read(descriptor: int, size: int) -> bytes:
    """Read without a buffer, because what follows the frame is for another process."""
    chunks = []
    while size:
        chunk = os.read(descriptor, size)
        if not chunk:
            raise EOFError
        chunks.append(chunk)
        size -= len(chunk)
    return b"".join(chunks)
