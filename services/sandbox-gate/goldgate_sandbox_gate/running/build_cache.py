"""Keeps what compilers have built, in a folder that no sandbox sees, so that each source is compiled once."""

import functools
import os
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from goldgate_sandbox_gate.sandboxes.protocol import MEGABYTE
from goldgate_sandbox_gate.toolchains.compilers.protocol import Build

_MAX_BYTES = 1024 * MEGABYTE
_BLOCK_BYTES = 4096
_BUILT, _REJECTED = b"+", b"-"


class BuildCache:
    """Threads and processes may share the folder. Past its size, what was used longest ago goes first."""

    def __init__(self, folder: Path, max_bytes: int = _MAX_BYTES) -> None:
        self._max_bytes = max_bytes
        self._bytes_until_trim = 0
        self._in_progress: set[str] = set()
        self._progress = threading.Condition()
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):  # A service's user may have no home.
            self._temporary = tempfile.TemporaryDirectory(prefix="goldgate-builds-")
            folder = Path(self._temporary.name)
        self._folder = folder

    def has(self, key: str) -> bool:
        return (self._folder / key).exists()

    def once(self, keys: Sequence[str], build: Callable[[list[str]], list[Build]]) -> list[Build]:
        """Return the build for each key, and call `build` with those that have none. A gap is not kept."""
        with self._progress:
            self._progress.wait_for(lambda: self._in_progress.isdisjoint(keys))
            builds = {key: kept for key in keys if (kept := self._read(key))}
            new = [key for key in keys if key not in builds]
            self._in_progress.update(new)
        try:
            for key, built in zip(new, build(new) if new else [], strict=True):
                builds[key] = built
                if not built.gap:
                    with suppress(OSError):  # A full disk only costs another compilation.
                        self._write(key, built)
        finally:
            with self._progress:
                self._in_progress.difference_update(new)
                self._progress.notify_all()
        return [builds[key] for key in keys]

    def _read(self, key: str) -> Build | None:
        try:
            with (self._folder / key).open("rb", buffering=0) as file:
                os.utime(file.fileno())
                mark, content = file.read(1), file.read()
        except OSError:
            return None
        return {_BUILT: Build(content), _REJECTED: Build(error=content[:_BLOCK_BYTES].decode(errors="replace"))}.get(
            mark
        )

    def _write(self, key: str, build: Build) -> None:
        with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as draft:
            draft.writelines([_REJECTED, build.error.encode()] if build.error else [_BUILT, build.content])
        Path(draft.name).replace(self._folder / key)
        self._bytes_until_trim -= len(build.content) + _BLOCK_BYTES
        if self._bytes_until_trim < 0:
            self._bytes_until_trim = self._max_bytes // 10
            self._trim()

    def _trim(self) -> None:
        files = [(file.stat(), file) for file in self._folder.iterdir()]
        total = 0
        for status, file in sorted(files, key=lambda entry: -entry[0].st_mtime):
            total += status.st_size + _BLOCK_BYTES
            if total > self._max_bytes:
                file.unlink(missing_ok=True)


cache_in = functools.cache(BuildCache)
"""All jobs of one process share a cache, so that two of them never compile the same source at once."""
