"""The three inputs of `impact`."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from goldgate.formats.fields import Id, first_problem
from goldgate.formats.rows import InputError, read_rows
from goldgate_contracts.impact import ImpactRequested
from goldgate_contracts.reports import TaskReport

T = TypeVar("T")


def impact_request(flagged: Path, results: Path, difficulty: Path) -> ImpactRequested:
    """From an audit's report, the hackable tasks are flagged, and only the tasks that it could verify are compared."""
    levels, listed = _object(difficulty, dict[Id, Id]), [row.fields for row in read_rows(flagged)]
    levels = {task: level.strip().casefold() for task, level in levels.items()}
    if len(listed) == 1 and isinstance(listed[0], dict) and "tasks" in listed[0]:
        reports = _checked(flagged, list[TaskReport], listed[0]["tasks"])
        names = [report.id for report in reports if report.hackable]
        levels = {each.id: levels[each.id] for each in reports if each.id in levels and each.verdict != "unverifiable"}
    else:
        names = _checked(flagged, list[Id], listed)
    if not levels.keys() & set(names):
        raise InputError(str(flagged), f"flags no task that {difficulty} rates")
    resolved = _object(results, dict[Id, tuple[Id, ...]])
    if not any(levels.keys() & set(tasks) for tasks in resolved.values()):
        raise InputError(str(results), f"no model resolved a task that {difficulty} rates")
    return ImpactRequested(flagged=tuple(names), resolved=resolved, difficulty=levels)


def _object(path: Path, shape: type[dict[str, T]]) -> dict[str, T]:
    return {name: value for row in read_rows(path) for name, value in _checked(path, shape, row.fields).items()}


def _checked(path: Path, shape: type[T], value: Any) -> T:
    try:
        return TypeAdapter(shape).validate_python(value)
    except ValidationError as error:
        raise InputError(str(path), first_problem(error)) from None
