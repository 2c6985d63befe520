"""A pair of pipes that carries messages of numbers, strings, tuples and lists."""

from __future__ import annotations

from _pickle import Unpickler, dumps
from io import BytesIO
from os import read, write  # The tests may patch these in `os`.

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_LENGTH_BYTES = 4


class _DataUnpickler(Unpickler):
    """A pickle can call only what it has looked up, so one that can look up nothing runs no code."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise ValueError("a message may hold nothing but data")


class Channel:
    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming = incoming
        self._outgoing = outgoing

    def send(self, message: object) -> None:
        body = dumps(message, 4)
        unsent = memoryview(len(body).to_bytes(_LENGTH_BYTES, "little") + body)
        try:
            while unsent:
                unsent = unsent[write(self._outgoing, unsent) :]
        except BrokenPipeError:
            raise EOFError from None

    def receive(self) -> Any:
        size = int.from_bytes(self._read(_LENGTH_BYTES), "little")
        return _DataUnpickler(BytesIO(self._read(size))).load()

    def _read(self, size: int) -> bytes:
        chunks = []
        while size:
            chunk = read(self._incoming, min(size, 1 << 16))
            if not chunk:
                raise EOFError
            chunks.append(chunk)
            size -= len(chunk)
        return b"".join(chunks)
