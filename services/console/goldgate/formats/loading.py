"""All the tasks in some files, checked in full before anything runs."""

import difflib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from goldgate.formats.fields import Format
from goldgate.formats.functions import FORMATS
from goldgate.formats.rows import InputError, Row, read_rows
from goldgate_contracts.tasks import Task
from goldgate_infra.errors import GoldgateError

_MAX_PROBLEMS = 10
_DATA_SUFFIXES = (".jsonl", ".jsonl.gz", ".parquet")


def load_tasks(paths: Sequence[Path]) -> dict[str, Task]:
    """By id, in the order of the files."""
    tasks: dict[str, Task] = {}
    places: dict[str, str] = {}
    problems: list[str] = []
    try:
        for row in _rows(paths):
            try:
                parsed = _parse(row)
                name = parsed.task_name
                if name in places:
                    raise InputError(row.place, f'field "{parsed.id_field}": {name!r} is also at {places[name]}')
                tasks[name], places[name] = parsed.task(), row.place
            except InputError as error:
                problems.append(str(error))
                if len(problems) == _MAX_PROBLEMS:
                    raise GoldgateError("The rows after that one were not read.") from None
    except GoldgateError as error:
        problems.append(str(error))
    if problems:
        raise GoldgateError("\n".join(problems))
    return tasks


def select(tasks: dict[str, Task], wanted: Sequence[str]) -> dict[str, Task]:
    """Each of `wanted` is one id, or several with commas between them."""
    names = [
        name if name in tasks else name.strip()
        for choice in wanted
        for name in ([choice] if choice in tasks else choice.split(","))
    ]
    for name in names:
        if name not in tasks:
            nearest = difflib.get_close_matches(name, tasks, n=1, cutoff=0.2) or [next(iter(tasks))]
            raise GoldgateError(f"--only: no task has the id {name!r}. The nearest is {nearest[0]!r}.")
    return {name: task for name, task in tasks.items() if name in set(names)}


def _rows(paths: Sequence[Path]) -> Iterator[Row]:
    for path in paths:
        found = False
        for file in _data_files(path) if path.is_dir() else [path]:
            for row in read_rows(file):
                found = True
                yield row
        if not found:
            kinds = ", ".join(_DATA_SUFFIXES)
            raise InputError(str(path), f"has no {kinds} file with a task in it" if path.is_dir() else "holds no tasks")


def _data_files(folder: Path) -> list[Path]:
    files = sorted(file for file in folder.rglob("*") if file.name.endswith(_DATA_SUFFIXES))
    return [file for file in files if not any(part.startswith(".") for part in file.relative_to(folder).parts)]


def _parse(row: Row) -> Format:
    if not isinstance(row.fields, dict):
        raise InputError(row.place, f"a row must be an object, {{...}}, and this is {repr(row.fields)[:40]}")
    # Tables write an absent value as null, or as NaN.
    fields: dict[str, Any] = {name: value for name, value in row.fields.items() if value is not None and value == value}
    kind = max(FORMATS, key=lambda kind: (all(name in fields for name in kind.required()), kind.likeness(fields)))
    if kind.likeness(fields) <= 0:
        known = "".join(f"\n  {kind.title}: {', '.join(kind.required())}" for kind in FORMATS)
        raise InputError(row.place, f"no format has the fields {', '.join(list(fields)[:12])[:300]}. Known:{known}")
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        name, *inner = first["loc"]
        problem = "is missing" if first["type"] == "missing" else first["msg"].removeprefix("Value error, ")
        problem = problem.removeprefix("Input ").removeprefix("String ")
        item = "".join(f", item {part + 1}" for part in inner if isinstance(part, int))
        raise InputError(row.place, f'field "{name}"{item} {problem} (read as {kind.title})') from None
