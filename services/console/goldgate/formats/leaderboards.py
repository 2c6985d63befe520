"""Reads the three input files of `impact`."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from goldgate.formats.fields import Id, first_problem
from goldgate.formats.rows import InputError, read_rows
from goldgate_contracts.impact import ImpactRequested
from goldgate_contracts.reports import TaskReport

T = TypeVar("T")


def impact_request(flagged: Path, results: Path, difficulty: Path) -> ImpactRequested:
    """Build the command. An audit's report flags its hackable tasks, and leaves its unverifiable ones out."""
    levels = {task: level.strip().casefold() for task, level in _read_object(difficulty, dict[Id, Id]).items()}
    listed = [row.fields for row in read_rows(flagged)]
    if len(listed) == 1 and isinstance(listed[0], dict) and "tasks" in listed[0]:
        reports = _validate(flagged, list[TaskReport], listed[0]["tasks"])
        flagged_ids = [report.id for report in reports if report.hackable]
        verifiable = [report.id for report in reports if report.verdict != "unverifiable"]
        levels = {task_id: levels[task_id] for task_id in verifiable if task_id in levels}
    else:
        flagged_ids = _validate(flagged, list[Id], listed)
    if not levels.keys() & set(flagged_ids):
        raise InputError(str(flagged), f"flags no task that {difficulty} rates")
    resolved = _read_object(results, dict[Id, tuple[Id, ...]])
    if not any(levels.keys() & set(tasks) for tasks in resolved.values()):
        raise InputError(str(results), f"no model resolved a task that {difficulty} rates")
    return ImpactRequested(flagged=tuple(flagged_ids), resolved=resolved, difficulty=levels)


def _read_object(path: Path, shape: type[dict[str, T]]) -> dict[str, T]:
    return {name: value for row in read_rows(path) for name, value in _validate(path, shape, row.fields).items()}


def _validate(path: Path, shape: type[T], value: Any) -> T:
    try:
        return TypeAdapter(shape).validate_python(value)
    except ValidationError as error:
        raise InputError(str(path), first_problem(error)) from None
