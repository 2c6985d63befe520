"""The folders that a step can write to. The fork server empties them, so that the next step finds nothing there."""

from __future__ import annotations

import os

_FOLDERS = ("/tmp", "/dev/shm", "/dev/mqueue")  # Only Docker has the last.


class Scratch:
    """Remembers what the folders hold at the start, which may be the owner's Python if that lies in /tmp."""

    def __init__(self) -> None:
        self._modes: dict[str, int] = {}
        self._writable: list[str] = []
        for folder in _FOLDERS:
            if os.access(folder, os.W_OK):
                self._remember(folder)

    def empty(self) -> bool:
        """Remove all that is new, and say whether the folders are as they were. No other process may be running."""
        try:
            if any(os.lstat(path).st_mode != mode for path, mode in self._modes.items()):
                return False
            for folder in self._writable:
                self._remove_contents(folder)
        except (OSError, RecursionError):  # The step moved a folder, or made one that is too deep.
            return False
        return True

    def _remember(self, path: str) -> None:
        self._modes[path] = os.lstat(path).st_mode
        if os.path.isdir(path) and os.access(path, os.W_OK):  # noqa: PTH112
            self._writable.append(path)
            for entry in list(os.scandir(path)):
                self._remember(entry.path)

    def _remove_contents(self, folder: str) -> None:
        for entry in list(os.scandir(folder)):
            if entry.path in self._modes:
                continue
            if entry.is_dir(follow_symlinks=False):
                os.chmod(entry, 0o700)  # noqa: PTH101
                self._remove_contents(entry.path)
                os.rmdir(entry)  # noqa: PTH106
            else:
                os.unlink(entry)  # noqa: PTH108
