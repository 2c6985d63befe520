"""Writes tasks back in the format and the container that they came in, with their repairs."""

import os
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from goldgate.formats import output
from goldgate.formats.containers import saved_datasets
from goldgate.formats.format import GoldNotWritableError
from goldgate.formats.recognition import RowParser
from goldgate.formats.rows import Row, copy_rows, data_suffix, read_rows, write_rows
from goldgate.formats.sources import TaskFolder, matches_fingerprint, sources_in
from goldgate_contracts.audits import Input
from goldgate_contracts.tasks import Task
from goldgate_infra.errors import GoldgateError


class _ExportedFile(NamedTuple):
    source: Path
    rows: list[Row]
    is_unchanged: bool

    def write(self, path: Path) -> None:
        if self.is_unchanged:
            copy_rows(path, self.rows, self.source)
        else:
            write_rows(path, self.rows, [self.source])


def write_tasks(path: Path, inputs: Sequence[Input], task_ids: Collection[str], repaired: Mapping[str, Task]) -> None:
    """Copy these tasks from an audit's inputs to `path`, and give the repaired ones their new tests and gold."""
    if not inputs:
        raise GoldgateError("This audit read its tasks from a pipe, which cannot be read again. Audit them as a file.")
    parser = RowParser(inputs[0].field_map)
    roots = [_unchanged_source(recorded, path, parser) for recorded in inputs]
    found = [sources_in(root, parser.resembles_task) for root in roots]
    sources = [source for each in found for source in each.tasks]
    folders = [source for source in sources if isinstance(source, TaskFolder) and source.task_id in task_ids]
    files = [_exported(source, parser, task_ids, repaired) for source in sources if isinstance(source, Path)]
    if folders and any(file.rows for file in files):
        raise GoldgateError("This audit has both rows and task folders. Export each on their own, with --only.")
    if folders or not files:
        _write_task_folders(path, folders, repaired)
    elif any(root.is_dir() for root in roots) and not data_suffix(path):
        _write_folder_of_files(path, files, [file for each in found for file in each.descriptions], roots)
    else:
        _write_file(path, files)


def _unchanged_source(recorded: Input, destination: Path, parser: RowParser) -> Path:
    source = Path(recorded.path)
    if not matches_fingerprint(source, recorded.sha256, parser.resembles_task):
        raise GoldgateError(
            f"{source} has moved or changed since the audit. Audit it again, which costs nothing for unchanged tasks."
        )
    if destination.resolve().is_relative_to(source) or (destination.exists() and destination.samefile(source)):
        raise GoldgateError(f"{destination} is an input, and would be replaced. Name another file.")
    return source


def _exported(
    source: Path, parser: RowParser, task_ids: Collection[str], repaired: Mapping[str, Task]
) -> _ExportedFile:
    rows = []
    is_unchanged = True
    for row in read_rows(source):
        parsed = parser.parse(row)
        name = parsed.task_name
        is_unchanged = is_unchanged and name in task_ids and name not in repaired
        if name in repaired:
            with _naming_task(name):
                rows.append(parser.repaired(row, parsed, repaired[name]))
        elif name in task_ids:
            rows.append(row)
    return _ExportedFile(source, rows, is_unchanged)


def _write_file(path: Path, files: Sequence[_ExportedFile]) -> None:
    output.check_writable(path)
    with output.replacing(path) as draft:
        if len(files) == 1:
            files[0].write(draft)
        else:
            write_rows(draft, [row for file in files for row in file.rows], [file.source for file in files])


def _write_folder_of_files(
    path: Path, files: Sequence[_ExportedFile], descriptions: Sequence[Path], roots: Sequence[Path]
) -> None:
    """Give each file the place that it has in its input. Several inputs lie side by side, as they do on the disk."""
    _refuse_existing(path)
    base = Path(os.path.commonpath(roots))
    with output.replacing(path) as draft:
        draft.mkdir()

        def place_of(source: Path) -> Path:
            place = draft / source.relative_to(base)
            place.parent.mkdir(parents=True, exist_ok=True)
            return place

        for file in files:
            if file.rows or saved_datasets.is_saved_dataset(file.source.parent):  # Its state.json lists every shard.
                file.write(place_of(file.source))
        for description in descriptions:
            shutil.copyfile(description, place_of(description))
        for folder in {file.source.parent for file in files if not file.is_unchanged}:
            if saved_datasets.is_saved_dataset(folder):
                saved_datasets.renew_fingerprint(draft / folder.relative_to(base))


def _write_task_folders(path: Path, folders: Sequence[TaskFolder], repaired: Mapping[str, Task]) -> None:
    _refuse_existing(path)
    with output.replacing(path) as draft:
        draft.mkdir()
        for folder in folders:
            copy = shutil.copytree(folder.path, draft / folder.task_id, symlinks=True)
            if folder.task_id in repaired:
                with _naming_task(folder.task_id):
                    folder.format.write_repair(copy, repaired[folder.task_id])


@contextmanager
def _naming_task(task_id: str) -> Iterator[None]:
    try:
        yield
    except GoldNotWritableError as error:
        raise GoldgateError(
            f"The new reference solution of {task_id!r} cannot be written, because {error}. "
            "Revert the card that replaced it, or leave the task out with --only."
        ) from None


def _refuse_existing(path: Path) -> None:
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise GoldgateError(f"{path} exists already. Name a new folder for these tasks to go into.")
