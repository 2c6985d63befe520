"""All the tasks in some files, checked in full before anything runs."""

import difflib
import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from goldgate.formats.context import LoadContext
from goldgate.formats.fields import first_problem, present
from goldgate.formats.format import Format
from goldgate.formats.kinds.function_formats import EvalPlus, HumanEval, Mbpp, Plain, SanitizedMbpp
from goldgate.formats.kinds.harbor import SETTINGS_FILE, harbor_task
from goldgate.formats.kinds.repository_formats import R2eGym, SweBench, SweSmith
from goldgate.formats.rows import InputError, Row, read_rows
from goldgate_contracts.audits import Input
from goldgate_contracts.base import digest
from goldgate_contracts.tasks import Task
from goldgate_infra.errors import GoldgateError

FORMATS: tuple[type[Format], ...] = HumanEval, EvalPlus, Mbpp, SanitizedMbpp, Plain, SweBench, SweSmith, R2eGym
DEMO_TASKS = Path(__file__).with_name("demo.json")
_MAX_PROBLEMS = 10
_DATA_SUFFIXES = (".jsonl", ".jsonl.gz", ".parquet")


class Found(NamedTuple):
    name: str
    place: str
    id_field: str
    task: Callable[[LoadContext], Task]


def load_tasks(paths: Sequence[Path], context: LoadContext | None = None, only: Sequence[str] = ()) -> dict[str, Task]:
    """By id, in the order of the files. Folders are packed only for the tasks that are wanted."""
    found: dict[str, Found] = {}
    problems: list[str] = []
    try:
        for entry in entries(paths):
            try:
                each = _found(entry) if isinstance(entry, Row) else entry
                if each.name in found:
                    raise InputError(each.place, f"{each.id_field}: {each.name!r} is also at {found[each.name].place}")
                found[each.name] = each
            except InputError as error:
                problems.append(str(error))
                if len(problems) == _MAX_PROBLEMS:
                    raise GoldgateError("The rows after that one were not read.") from None
    except GoldgateError as error:
        problems.append(str(error))
    if problems:
        raise GoldgateError("\n".join(problems))
    context = context or LoadContext()
    return {name: found[name].task(context) for name in select(list(found), only)}


def select(known: list[str], wanted: Sequence[str]) -> list[str]:
    """Each of `wanted` is one id, or several with commas between them. With none, all are."""
    if not wanted:
        return known
    names = {
        name if name in known else name.strip()
        for choice in wanted
        for name in ([choice] if choice in known else choice.split(","))
    }
    for name in sorted(names.difference(known)):
        nearest = difflib.get_close_matches(name, known, n=1, cutoff=0.2) or known
        raise GoldgateError(f"--only: no task has the id {name!r}. The nearest is {nearest[0]!r}.")
    return [name for name in known if name in names]


def entries(paths: Sequence[Path]) -> Iterator[Row | Found]:
    for path in paths:
        empty = True
        for entry in _in_folder(path) if path.is_dir() else read_rows(path):
            empty = False
            yield entry
        if empty:
            kinds = ", ".join((SETTINGS_FILE, *_DATA_SUFFIXES))
            raise InputError(str(path), f"has no {kinds} file with a task in it" if path.is_dir() else "holds no tasks")


def _in_folder(folder: Path) -> Iterator[Row | Found]:
    if (folder / SETTINGS_FILE).is_file():
        name = ascii(folder.resolve().name)[1:-1] if not folder.resolve().name.isprintable() else folder.resolve().name
        yield Found(name, str(folder), "the folder's name", partial(harbor_task, folder))
        return
    for entry in sorted(folder.glob("[!.]*")):
        if entry.is_dir():
            yield from _in_folder(entry)
        elif entry.name.endswith(_DATA_SUFFIXES):
            yield from read_rows(entry)


def places_of(paths: Sequence[Path]) -> dict[str, str]:
    found = (_found(entry) if isinstance(entry, Row) else entry for entry in entries(paths))
    return {each.name: each.place for each in found}


def inputs_of(paths: Sequence[Path]) -> tuple[Input, ...]:
    """Not a pipe, which cannot be read again."""
    real = (path.resolve() for path in paths if path.is_file() or path.is_dir())
    return tuple(Input(path=os.fsencode(path).decode(errors="replace"), sha256=fingerprint(path)) for path in real)


def fingerprint(path: Path) -> str:
    """Of a folder, only the names and sizes count."""
    if path.is_dir():
        files = (file for file in sorted(path.rglob("*")) if file.is_file() and "/." not in str(file)[len(str(path)) :])
        return digest([(str(file.relative_to(path)), file.stat().st_size) for file in files])
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _found(row: Row) -> Found:
    parsed = parse(row)
    return Found(parsed.task_name, row.place, f'field "{parsed.id_field}"', parsed.task)


def parse(row: Row) -> Format:
    fields = present(row)
    kind = max(FORMATS, key=lambda kind: (all(name in fields for name in kind.required()), kind.likeness(fields)))
    if kind.likeness(fields) <= 0:
        known = "".join(f"\n  {kind.title}: {', '.join(kind.required())}" for kind in FORMATS)
        raise InputError(row.place, f"no format has the fields {', '.join(list(fields)[:12])[:300]}. Known:{known}")
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise InputError(row.place, f"{first_problem(error)} (read as {kind.title})") from None
