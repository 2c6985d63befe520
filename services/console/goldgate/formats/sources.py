"""Finds the files and the task folders that an input holds, and tells whether they have changed."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from goldgate.formats.containers import saved_datasets
from goldgate.formats.format import FolderFormat
from goldgate.formats.kinds import FOLDER_FORMATS
from goldgate.formats.rows import InputError, Row, data_suffix, read_rows
from goldgate_contracts.base import digest

_ALWAYS_ROWS = (".jsonl", ".jsonl.gz", ".parquet")
_ROWS_TO_TRY = 100


class TaskFolder(NamedTuple):
    task_id: str
    path: Path
    format: FolderFormat


class Sources(NamedTuple):
    tasks: list[Path | TaskFolder]
    """The files of rows and the task folders, in order."""
    descriptions: list[Path]
    """The files that make a folder a saved data set."""
    left_out: list[Path]


def sources_in(path: Path, resembles_task: Callable[[Row], bool]) -> Sources:
    sources = Sources([], [], [])
    if not path.is_dir():
        sources.tasks.append(path)
        return sources
    try:
        _gather(path, sources, resembles_task, parents=())
    except OSError as error:
        raise InputError(str(error.filename or path), f"cannot be read: {error.strerror}") from None
    return sources._replace(tasks=_with_distinct_ids(sources.tasks, path))


def _with_distinct_ids(sources: list[Path | TaskFolder], root: Path) -> list[Path | TaskFolder]:
    """Task folders that share a name, as the problems of two contests may, go by their paths."""
    counts = Counter(source.task_id for source in sources if isinstance(source, TaskFolder))
    return [
        source._replace(task_id=_as_id(str(source.path.relative_to(root))))
        if isinstance(source, TaskFolder) and counts[source.task_id] > 1
        else source
        for source in sources
    ]


def _as_id(name: str) -> str:
    return name if name.isprintable() else ascii(name)[1:-1]


def fingerprint(path: Path, resembles_task: Callable[[Row], bool]) -> str:
    """Hash a file's content, or the names and the content of all in a folder that its tasks are read from."""
    if not path.is_dir():
        return _content_hash(path)
    hashes: list[tuple[str, str]] = []
    for source in sources_in(path, resembles_task).tasks:
        if isinstance(source, TaskFolder):
            files = (file for file in sorted(source.path.rglob("*")) if ".git" not in file.relative_to(path).parts)
            hashes += [(ascii(str(file.relative_to(path))), _state_of(file)) for file in files]
        else:
            hashes.append((ascii(str(source.relative_to(path))), _content_hash(source)))
    return digest(hashes)


def matches_fingerprint(path: Path, recorded: str, resembles_task: Callable[[Row], bool]) -> bool:
    if not path.exists():
        return False
    return recorded == fingerprint(path, resembles_task) or recorded == _names_and_sizes(path)


def _names_and_sizes(folder: Path) -> str:
    """Return the fingerprint that audits by release cd5c409 hold for a folder, so that they can still be exported."""
    files = [file.relative_to(folder) for file in sorted(folder.rglob("*")) if file.is_file()]
    return digest([(str(file), (folder / file).stat().st_size) for file in files if "/." not in f"/{file}"])


def _gather(folder: Path, sources: Sources, resembles_task: Callable[[Row], bool], parents: tuple[Path, ...]) -> None:
    for folder_format in FOLDER_FORMATS:
        if (folder / folder_format.marker_file).is_file():
            sources.tasks.append(TaskFolder(_as_id(folder.resolve().name), folder, folder_format))
            return
    is_saved = saved_datasets.is_saved_dataset(folder)
    shards = saved_datasets.data_files(folder) if is_saved else []
    sources.tasks.extend(shards)
    parents = (*parents, folder.resolve())
    for entry in sorted(entry for entry in folder.iterdir() if not entry.name.startswith(".") and entry not in shards):
        if entry.is_dir() and entry.resolve() not in parents:
            _gather(entry, sources, resembles_task, parents)
        elif saved_datasets.describes_dataset(entry):
            sources.descriptions.append(entry)
        elif not is_saved and _holds_tasks(entry, resembles_task):
            sources.tasks.append(entry)
        else:
            sources.left_out.append(entry)


def _holds_tasks(file: Path, resembles_task: Callable[[Row], bool]) -> bool:
    """A folder of tasks often has reports and settings too, in the same kinds of file."""
    if file.name.endswith(_ALWAYS_ROWS):
        return True
    return (
        bool(data_suffix(file)) and file.is_file() and any(map(resembles_task, islice(read_rows(file), _ROWS_TO_TRY)))
    )


def _state_of(file: Path) -> str:
    if file.is_symlink():
        return f"link to {str(file.readlink())!a}"
    if not (file.is_file() and os.access(file, os.R_OK)):  # A task that needs an unreadable file says so itself.
        return ""
    return f"{_content_hash(file)} {file.stat().st_mode & 0o100}"


def _content_hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(str(path), f"cannot be read: {error.strerror}") from None
