"""Rollouts that are shell scripts in files of their own. The name of a script, or of its folder, gives its task."""

import re
from collections.abc import Collection
from pathlib import Path

from goldgate.formats.files import read_text
from goldgate.formats.rollouts.trainers import PlainRow, plain_rows
from goldgate.formats.rows import Row

SCRIPT_SUFFIXES = (".sh", ".bash")
_FOLDERS_OF_A_TASK = ("tests", "environment")
"""A script in one of these belongs to a task or to a copy of one, and is nobody's solution."""


def is_script(path: Path) -> bool:
    return path.suffix.lower() in SCRIPT_SUFFIXES


def task_of_script(path: Path, task_ids: Collection[str]) -> str | None:
    """Take `TASK.sh` first, then the nearest folder that is named for a task, and then a name like `TASK-2.sh`.

    Harbor names a trial's folder `TASK__SUFFIX`. A task's id may itself be a path.
    """
    place = path.absolute().with_suffix("")
    if path.parent.name in _FOLDERS_OF_A_TASK:
        return None
    whole = [each.as_posix() for each in (place, *place.parents)]
    shortened = [place.as_posix()[: sign.start()] for sign in re.finditer(r"[-_. ](?=[^/]*$)", place.as_posix())]
    for name in *whole, *(each.rpartition("__")[0] for each in whole), *reversed(shortened):
        parts = name.split("/")
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        if found := next((ending for ending in endings if ending in task_ids), None):
            return found
    return None


def row_of_script(path: Path, task_id: str, model: str) -> PlainRow:
    script = read_text(path)
    [row] = plain_rows(Row(str(path), {"id": task_id, "model": model, "script": script}))
    return row
