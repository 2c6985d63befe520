"""Writes tasks back in the format and the container that they came in, with their repairs."""

import gzip
import json
import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from goldgate.formats import output
from goldgate.formats.loading import TaskFolder, entries, fingerprint
from goldgate.formats.recognition import RowParser
from goldgate.formats.rows import GZIP_MAGIC, PARQUET_MAGIC, Row
from goldgate_contracts.audits import Input
from goldgate_contracts.tasks import Task
from goldgate_infra.errors import GoldgateError

_CONTAINER_SUFFIXES = (".jsonl", ".json", ".parquet")


def write_tasks(path: Path, inputs: Sequence[Input], task_ids: Collection[str], repaired: Mapping[str, Task]) -> None:
    """Copy these tasks from an audit's inputs to `path`, and give the repaired ones their new tests."""
    sources = [_unchanged_source(recorded, path) for recorded in inputs]
    parser = RowParser(inputs[0].field_map if inputs else {})
    rows: list[Row] = []
    folders: list[TaskFolder] = []
    for entry in entries(sources):
        if isinstance(entry, TaskFolder):
            if entry.task_id in task_ids:
                folders.append(entry)
            continue
        parsed = parser.parse(entry)
        if parsed.task_name in repaired:
            rows.append(parser.repaired(entry, parsed, repaired[parsed.task_name]))
        elif parsed.task_name in task_ids:
            rows.append(entry)
    if rows and folders:
        raise GoldgateError("This audit has both rows and task folders. Export each on their own, with --only.")
    if folders:
        _write_folders(path, folders, repaired)
        return
    output.check_writable(path)
    with output.replacing(path) as draft:
        _write_rows(draft, rows, source=sources[0])


def _unchanged_source(recorded: Input, destination: Path) -> Path:
    source = Path(recorded.path)
    if not source.exists() or fingerprint(source) != recorded.sha256:
        raise GoldgateError(
            f"{source} has moved or changed since the audit. Audit it again, which costs nothing for unchanged tasks."
        )
    if destination.resolve().is_relative_to(source) or (destination.exists() and destination.samefile(source)):
        raise GoldgateError(f"{destination} is an input, and would be replaced. Name another file.")
    return source


def _write_rows(path: Path, rows: Sequence[Row], source: Path) -> None:
    """Use the source's container, unless the suffix of `path` asks for another. An untouched row keeps its bytes."""
    suffix = next((suffix for suffix in _CONTAINER_SUFFIXES if suffix in path.suffixes), None)
    with source.open("rb") as file:
        magic = file.read(4)
    source_is_parquet = magic == PARQUET_MAGIC
    if suffix == ".parquet" or (not suffix and source_is_parquet):
        _write_parquet(path, [row.fields for row in rows], schema_from=source if source_is_parquet else None)
        return
    texts = [row.text or json.dumps(row.fields, default=str) for row in rows]
    came_as_list = any(row.in_list for row in rows)
    asks_for_list = suffix == ".json" and source.suffix != ".jsonl"
    if suffix != ".jsonl" and (came_as_list or asks_for_list):
        document = "[\n" + ",\n".join(texts) + "\n]\n"
    else:
        document = "".join(f"{_on_one_line(text)}\n" for text in texts)
    content = document.encode()
    if path.suffix == ".gz" or (not suffix and magic.startswith(GZIP_MAGIC)):
        content = gzip.compress(content, mtime=0)
    path.write_bytes(content)


def _on_one_line(json_text: str) -> str:
    return json.dumps(json.loads(json_text)) if "\n" in json_text else json_text


def _write_parquet(path: Path, rows: list[Any], schema_from: Path | None) -> None:
    import pyarrow
    import pyarrow.parquet

    try:
        schema = pyarrow.parquet.read_schema(schema_from) if schema_from else None
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, schema), path)
    except pyarrow.ArrowException as error:
        raise GoldgateError(f"These rows do not fit one Parquet table ({error}). Export them as .jsonl.") from None


def _write_folders(path: Path, folders: Sequence[TaskFolder], repaired: Mapping[str, Task]) -> None:
    if path.exists():
        raise GoldgateError(f"{path} exists already. Name a new folder for these tasks' folders to go into.")
    with output.replacing(path) as draft:
        for folder in folders:
            copy = shutil.copytree(folder.path, draft / folder.task_id, symlinks=True)
            if folder.task_id in repaired:
                folder.format.write_repair(copy, repaired[folder.task_id])
