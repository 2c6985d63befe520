"""What is done to a task of any format before it is audited: it gets the owner's grader, and its size is checked."""

from typing import cast, get_args

from goldgate.formats.rows import InputError
from goldgate_contracts.kinds import Task, kind_of
from goldgate_contracts.kinds.program import ProgramGraderName, ProgramTask
from goldgate_infra.errors import GoldgateError

MAX_TASK_MB = 64
"""The jobs of an audit carry their task through the log, and each service holds several at a time."""


def grader_named(name: str) -> ProgramGraderName:
    if name not in get_args(ProgramGraderName):
        raise GoldgateError(f"--grader: there is no {name!r}. Choose from {', '.join(get_args(ProgramGraderName))}.")
    return cast(ProgramGraderName, name)


def with_grader(task: Task, grader: ProgramGraderName) -> Task | None:
    """Return the task as this grader would grade it, or None if that grader cannot run its tests."""
    if isinstance(task, ProgramTask) and bool(task.test_code) == (grader == "multipl-e"):
        return task.model_copy(update={"grader": grader})
    return None


def describe_kind(task: Task) -> str:
    if not isinstance(task, ProgramTask):
        return f"a {kind_of(task)} task"
    return "a function that MultiPL-E's test code calls" if task.test_code else "a program that reads standard input"


def within_size(task: Task, place: str) -> Task:
    """Real sets of programs have a few huge tasks. Those come out as unverifiable, and the others are audited."""
    if not is_too_large(len(task.model_dump_json())):
        return task
    if isinstance(task, ProgramTask):
        return unsupported(task.statement, task.grader, too_large_reason())
    raise InputError(place, f"the task is larger than the limit of {MAX_TASK_MB} MB")


def is_too_large(size: int) -> bool:
    return size > MAX_TASK_MB * 2**20


def too_large_reason() -> str:
    return f"It is larger than goldgate's limit of {MAX_TASK_MB} MB for a task with its tests."


def unsupported(statement: str, grader: ProgramGraderName, reason: str) -> ProgramTask:
    return ProgramTask(kind="program", statement=statement, tests=(), grader=grader, unsupported=reason)
