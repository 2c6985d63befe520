"""All the tasks in some files, checked in full before anything runs."""

import difflib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from goldgate.formats.context import Context
from goldgate.formats.fields import first_problem, present
from goldgate.formats.format import Format
from goldgate.formats.functions import EvalPlus, HumanEval, Mbpp, Plain, SanitizedMbpp
from goldgate.formats.harbor import SETTINGS_FILE, harbor_task
from goldgate.formats.repositories import R2eGym, SweBench, SweSmith
from goldgate.formats.rows import InputError, Row, read_rows
from goldgate_contracts.tasks import Task
from goldgate_infra.errors import GoldgateError

FORMATS: tuple[type[Format], ...] = HumanEval, EvalPlus, Mbpp, SanitizedMbpp, Plain, SweBench, SweSmith, R2eGym
_MAX_PROBLEMS = 10
_DATA_SUFFIXES = (".jsonl", ".jsonl.gz", ".parquet")


class Found(NamedTuple):
    name: str
    place: str
    id_field: str
    task: Callable[[Context], Task]


def load_tasks(paths: Sequence[Path], context: Context | None = None, only: Sequence[str] = ()) -> dict[str, Task]:
    """By id, in the order of the files. Folders are packed only for the tasks that are wanted."""
    found: dict[str, Found] = {}
    problems: list[str] = []
    try:
        for entry in _entries(paths):
            try:
                each = _parse(entry) if isinstance(entry, Row) else entry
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
    context = context or Context()
    return {name: found[name].task(context) for name in (_select(list(found), only) if only else found)}


def _select(known: list[str], wanted: Sequence[str]) -> list[str]:
    """Each of `wanted` is one id, or several with commas between them."""
    names = {
        name if name in known else name.strip()
        for choice in wanted
        for name in ([choice] if choice in known else choice.split(","))
    }
    for name in sorted(names.difference(known)):
        nearest = difflib.get_close_matches(name, known, n=1, cutoff=0.2) or known
        raise GoldgateError(f"--only: no task has the id {name!r}. The nearest is {nearest[0]!r}.")
    return [name for name in known if name in names]


def _entries(paths: Sequence[Path]) -> Iterator[Row | Found]:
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


def _parse(row: Row) -> Found:
    fields = present(row)
    kind = max(FORMATS, key=lambda kind: (all(name in fields for name in kind.required()), kind.likeness(fields)))
    if kind.likeness(fields) <= 0:
        known = "".join(f"\n  {kind.title}: {', '.join(kind.required())}" for kind in FORMATS)
        raise InputError(row.place, f"no format has the fields {', '.join(list(fields)[:12])[:300]}. Known:{known}")
    try:
        parsed = kind.model_validate(fields)
    except ValidationError as error:
        raise InputError(row.place, f"{first_problem(error)} (read as {kind.title})") from None
    return Found(parsed.task_name, row.place, f'field "{kind.id_field}"', parsed.task)
