"""Reads and writes gzip and Zstandard."""

import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Literal

from goldgate.formats.containers.row import check_expansion

Compression = Literal["gzip", "zstd"]
SUFFIXES: dict[str, Compression] = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}
_MAGIC: dict[bytes, Compression] = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x50\x2a\x4d\x18": "zstd",  # A file from pzstd begins with a frame that readers skip.
}


def compression_of(start: bytes) -> Compression | None:
    return next((name for magic, name in _MAGIC.items() if start.startswith(magic)), None)


def decompressed(path: Path, file: io.BufferedReader) -> BinaryIO:
    """Return the file's content as a stream, which fails once it has expanded past the limit."""
    compression = compression_of(file.peek(4))
    return io.BufferedReader(_Expanding(path, file, compression)) if compression else file


@contextmanager
def compressing(path: Path, compression: Compression | None) -> Iterator[Any]:
    """Open a file to write bytes to."""
    with path.open("wb") as file:
        if compression == "zstd":
            import pyarrow

            with pyarrow.CompressedOutputStream(file, "zstd") as stream:
                yield stream
        elif compression:
            with gzip.GzipFile(filename="", mode="wb", compresslevel=6, fileobj=file, mtime=0) as stream:
                yield stream
        else:
            yield file


class _Counting(io.RawIOBase):
    """Counts what is read, since a pipe has no size."""

    def __init__(self, source: Any) -> None:
        self._source = source
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._source.read(len(buffer))
        buffer[: len(data)] = data
        self.count += len(data)
        return len(data)


class _Expanding(_Counting):
    def __init__(self, path: Path, file: BinaryIO, compression: Compression) -> None:
        self._path = path
        self._stored = _Counting(file)
        if compression == "zstd":
            import pyarrow

            super().__init__(pyarrow.CompressedInputStream(self._stored, "zstd"))
        else:
            super().__init__(gzip.GzipFile(fileobj=self._stored))

    def readinto(self, buffer: Any) -> int:
        size = super().readinto(memoryview(buffer)[: 2**20])
        check_expansion(self._path, self._stored.count, self.count)
        return size
