"""The folder that made tasks are written to. It holds any number of them, and all that `audit` needs to run them."""

import fcntl
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from goldgate.formats import output
from goldgate.formats.commits.drafting import Draft
from goldgate.formats.context import LoadContext
from goldgate.formats.loading import load_tasks
from goldgate.formats.rows import InputError, read_rows
from goldgate_contracts.tasks import Task
from goldgate_infra.errors import GoldgateError

_TREES = ".trees"
"""It is hidden so that an audit of the whole folder does not take the projects' own data files for tasks."""


class MadeTasks(NamedTuple):
    folder: Path

    @property
    def rows_file(self) -> Path:
        return self.folder / "tasks.jsonl"

    @property
    def environments_file(self) -> Path:
        return self.folder / "environments.json"

    def check_can_take(self, task_id: str, replace: bool) -> None:
        """Refuse before the work starts, so that nobody waits for a task that cannot be saved."""
        existing = next(path for path in (self.folder, *self.folder.absolute().parents) if path.exists())
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise GoldgateError(f"Cannot write to {self.folder}: --output must be a folder that you can write to.")
        is_taken = task_id in self._entries() or task_id in map(_id_of, self._rows())
        if is_taken and not replace:
            raise GoldgateError(f"{self.folder} already has the task {task_id}. Give --replace, or another --id.")

    def add(self, draft: Draft) -> None:
        """The row is written last, so that an interrupted command leaves none without its environment."""
        tree = Path(_TREES, draft.id)
        with self._locked():
            shutil.rmtree(self.folder / tree, ignore_errors=True)
            shutil.copytree(draft.tree, self.folder / tree, symlinks=True)
            output.write_json(
                self.environments_file, self._entries() | {draft.id: {"folder": str(tree), **draft.entry}}
            )
            rows = [*(row for row in self._rows() if _id_of(row) != draft.id), draft.row]
            output.write_pieces(self.rows_file, (json.dumps(row) + "\n" for row in rows))

    def load(self, task_id: str) -> tuple[Task, LoadContext]:
        context = LoadContext.from_file(self.environments_file, network=False)
        return load_tasks([self.rows_file], context)[task_id], context

    def _rows(self) -> list[Any]:
        return [row.fields for row in read_rows(self.rows_file)] if self.rows_file.exists() else []

    def _entries(self) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for row in read_rows(self.environments_file) if self.environments_file.exists() else ():
            if not isinstance(row.fields, dict):
                raise InputError(row.place, "should be an object with an entry for each task id")
            entries |= row.fields
        return entries

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Several commands may add to one folder at once."""
        try:
            (self.folder / _TREES).mkdir(parents=True, exist_ok=True)
            with (self.folder / _TREES / ".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                yield
        except OSError as error:
            raise GoldgateError(f"Cannot write to {self.folder}: {error.strerror or error}.") from None


def _id_of(row: object) -> object:
    return row.get("instance_id") if isinstance(row, dict) else None
