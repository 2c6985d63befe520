"""The folders that a step can write to. The fork server empties them, so that the next step finds nothing there."""

from __future__ import annotations

import os

_FOLDERS = ("/tmp", "/dev/shm", "/dev/mqueue")  # Only Docker has the last.
_MODES = {folder: os.stat(folder).st_mode for folder in _FOLDERS if os.access(folder, os.W_OK)}  # noqa: PTH116


def empty() -> bool:
    """Empty the folders, and say whether they are as they were at the start. No other process may be running."""
    try:
        for folder, mode in _MODES.items():
            if os.stat(folder).st_mode != mode:  # noqa: PTH116
                return False
            _remove_contents(folder)
    except (OSError, RecursionError):  # The step made a folder that is too deep.
        return False
    return True


def _remove_contents(folder: str) -> None:
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            os.chmod(entry, 0o700)  # noqa: PTH101
            _remove_contents(entry.path)
            os.rmdir(entry)  # noqa: PTH106
        else:
            os.unlink(entry)  # noqa: PTH108
