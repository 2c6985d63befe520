"""What the gate and the fork server agree on. Only the gate's side is marshalled: the gate trusts nothing it reads."""

from __future__ import annotations

import marshal
import os
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Settings = dict[str, Any]
else:
    Settings = dict

RESULT = struct.Struct("<idII")
"""Exit code (negative for a signal), CPU seconds, and the lengths of the report and the log that follow."""
TIMED_OUT = -1000
OUT_OF_MEMORY = "MemoryError"
"""The last line of the log of a step that ran out."""
PASSED = b"passed\n"

# A report of calls has one line for each probe, which begins with one of these.
RETURNED, RAISED, CHANGED, SKIPPED = "=!~?"

_LENGTH = struct.Struct("<I")


def wall_seconds(cpu_seconds: float) -> float:
    return 3 * cpu_seconds + 3


def frame(message: object) -> bytes:
    body = marshal.dumps(message, 4)  # type: ignore[arg-type]
    return _LENGTH.pack(len(body)) + body


def read_frame(descriptor: int) -> Settings:
    message: Settings = marshal.loads(_read(descriptor, _LENGTH.unpack(_read(descriptor, _LENGTH.size))[0]))
    return message


def _read(descriptor: int, size: int) -> bytes:
    """Unbuffered, because the next frame is another process's."""
    chunks = []
    while size:
        chunk = os.read(descriptor, size)
        if not chunk:
            raise EOFError
        chunks.append(chunk)
        size -= len(chunk)
    return b"".join(chunks)
