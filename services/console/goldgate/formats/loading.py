"""Loads all the tasks in some files and folders, and checks every row before anything runs."""

import difflib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from goldgate.formats.context import LoadContext
from goldgate.formats.fields import os_text
from goldgate.formats.kinds import FOLDER_FORMATS
from goldgate.formats.kinds.admission import describe_kind, grader_named, with_grader, within_size
from goldgate.formats.recognition import RowParser, UnknownSchemaError, schema_help
from goldgate.formats.rows import DATA_SUFFIXES, InputError, Row, data_suffix, read_rows
from goldgate.formats.sources import TaskFolder, fingerprint, sources_in
from goldgate.formats.spool import Spool
from goldgate.formats.trainer_columns import ground_truth_key
from goldgate_contracts.audits import Input
from goldgate_contracts.tasks import Task
from goldgate_infra.errors import GoldgateError

DEMO_TASKS = Path(__file__).with_name("demo.json")
_MAX_PROBLEMS = 10


class _LocatedTask(NamedTuple):
    """A task whose id and place are known. Building it may pack folders, so that waits until it is wanted."""

    id: str
    place: str
    id_origin: str
    build: Callable[[LoadContext], Task]
    statement: str = ""
    ground_truth: object = None
    """What verl passes to a reward function for this row, if it is one of verl's."""


def load_tasks(
    paths: Sequence[Path], context: LoadContext | None = None, only: Sequence[str] = ()
) -> Mapping[str, Task]:
    """Return the tasks by id, in the order of the files. They wait in a temporary file, and not in memory."""
    context = context or LoadContext()
    grader = grader_named(context.grader) if context.grader else None
    # Whether a value of --only is one id or several is known only once all the ids are.
    maybe_wanted = {name for value in only for part in value.split(",") for name in (value, part, part.strip())}
    tasks = Spool[Task]()
    known: list[str] = []
    regraded, misfits = 0, []
    for located in _checked(paths, context):
        known.append(located.id)
        if only and located.id not in maybe_wanted:
            context.unselected[located.id] = located.statement
            continue
        task = located.build(context)
        if located.ground_truth is not None:
            context.by_ground_truth.setdefault(ground_truth_key(located.ground_truth), located.id)
        if grader and (graded := with_grader(task, grader)):
            task = graded
            regraded += 1
        elif grader:
            misfits.append(f"{located.id!r} is {describe_kind(task)}")
        tasks[located.id] = within_size(task, located.place)
    for task_id in tasks.keys() - set(select(known, only)):
        context.unselected[task_id] = tasks.pop(task_id).statement
    if misfits and not regraded:
        raise GoldgateError(f"--grader: {grader} can grade none of these tasks. {misfits[0]}. Leave --grader out.")
    if misfits:
        context.remarks.append(
            f"--grader {grader} does not fit {len(misfits):,} of the tasks, which keep their own grader: {misfits[0]}."
        )
    return tasks


def _checked(paths: Sequence[Path], context: LoadContext) -> Iterator[_LocatedTask]:
    """Yield the tasks up to the first bad row. Then read on, and raise one error that lists up to ten bad rows."""
    places: dict[str, str] = {}
    problems: list[str] = []
    advice: list[str] = []
    parser = RowParser(context.field_map)
    try:
        for entry in _entries(paths, parser, context.left_out):
            try:
                task = _locate(entry, parser)
                if task.id in places:
                    raise InputError(task.place, f"{task.id_origin}: {task.id!r} is also at {places[task.id]}")
                places[task.id] = task.place
                if not problems:
                    yield task
            except UnknownSchemaError as error:
                problems.append(str(error))
                advice = [schema_help()]
                if not places:  # The rows after it are most likely alike.
                    break
            except InputError as error:
                problems.append(str(error))
            if len(problems) == _MAX_PROBLEMS:
                problems.append("The rows after that one were not read.")
                break
    except GoldgateError as error:
        problems.append(str(error))
    if problems:
        raise GoldgateError("\n".join(problems + advice))
    if parser.unused_names:
        raise GoldgateError(f"--field: no row has a field {min(parser.unused_names)!r}.")


def select(known: list[str], only: Sequence[str]) -> list[str]:
    """Return the ids that `--only` names, or all without it. Each value is one id, or several with commas between."""
    if not only:
        return known
    wanted = set[str]()
    for value in only:
        parts = [value] if value in known else value.split(",")
        wanted.update(part if part in known else part.strip() for part in parts)
    if unknown := wanted.difference(known):
        first = min(unknown)
        nearest = difflib.get_close_matches(first, known, n=1, cutoff=0.2) or known
        raise GoldgateError(f"--only: no task has the id {first!r}. The nearest is {nearest[0]!r}.")
    return [task_id for task_id in known if task_id in wanted]


def _entries(paths: Sequence[Path], parser: RowParser, left_out: list[Path]) -> Iterator[Row | TaskFolder]:
    for path in paths:
        sources = sources_in(path, parser.resembles_task)
        left_out += sources.left_out
        # With nothing else in the folder, reading the files that hold no known tasks says what is wrong with them.
        unknown = (file for file in sources.left_out if data_suffix(file) and file.is_file())
        is_empty = True
        for source in sources.tasks or unknown:
            for entry in [source] if isinstance(source, TaskFolder) else read_rows(source):
                is_empty = False
                yield entry
        if is_empty and path.is_dir():
            markers = [folder_format.marker_file for folder_format in FOLDER_FORMATS]
            raise InputError(str(path), f"has no {', '.join([*markers, *DATA_SUFFIXES])} file with a task in it")
        if is_empty:
            raise InputError(str(path), "holds no tasks")


def places_of(paths: Sequence[Path], field_map: Mapping[str, str]) -> dict[str, str]:
    """Return where each task is defined, by its id: a file with a line or a row, or a folder's marker file."""
    places = {}
    parser = RowParser(field_map)
    for entry in _entries(paths, parser, left_out=[]):
        if isinstance(entry, Row):
            places[parser.parse(entry).task_name] = entry.place
        else:
            places[entry.task_id] = str(entry.path / entry.format.marker_file)
    return places


def inputs_of(paths: Sequence[Path], field_map: Mapping[str, str]) -> tuple[Input, ...]:
    """Record the files and folders that `export` will read again. A pipe cannot be read twice, and is left out."""
    lasting = (path.resolve() for path in paths if path.is_file() or path.is_dir())
    resembles_task = RowParser(field_map).resembles_task
    return tuple(
        Input(path=os_text(path), sha256=fingerprint(path, resembles_task), field_map=dict(field_map))
        for path in lasting
    )


def _locate(entry: Row | TaskFolder, parser: RowParser) -> _LocatedTask:
    if isinstance(entry, TaskFolder):
        return _LocatedTask(entry.task_id, str(entry.path), "the folder's name", partial(entry.format.read, entry.path))
    parsed = parser.parse(entry)
    reward_model = entry.fields.get("reward_model")
    ground_truth = reward_model.get("ground_truth") if isinstance(reward_model, dict) else None
    id_origin = f'field "{parsed.id_field}"'
    return _LocatedTask(parsed.task_name, entry.place, id_origin, parsed.task, parsed.statement_text, ground_truth)
