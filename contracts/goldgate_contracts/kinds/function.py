"""Function tasks: Python source that is graded by running tests after it."""

import json
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from goldgate_contracts.base import Record
from goldgate_contracts.diffs import lines_of
from goldgate_contracts.solutions import File, Solution
from goldgate_contracts.syntax import functions_of

if TYPE_CHECKING:
    from goldgate_contracts.added_tests import AddedTest

SOLUTION_FILE = "solution.py"
"""The path in the diff of a function task."""

Grader = Literal["human-eval", "evalplus", "script"]


class Example(Record):
    """A call that the statement shows, in plain values."""

    arguments: str
    result: str | None = None


class Problem(Record):
    """What a builder of wrong solutions may know of a function task: everything but the tests."""

    statement: str
    starter: str = ""
    """The code that the solver is given. Every solution begins with it."""
    gold: str
    """The whole reference solution, starter included."""
    entry_point: str | None
    """The function that the tests call, or None if they call no function that gold defines."""
    examples: tuple[Example, ...] = ()
    grader: Grader


class FunctionTask(Record):
    kind: Literal["function"] = "function"
    problem: Problem
    tests: str
    """Code that runs after a solution. For the evalplus grader, a JSON list of argument lists."""
    contract: str | None = None
    """Assertions on the parameters that hold for every valid input."""
    tolerance: float = 0
    """The absolute difference up to which two numbers in a result count as equal."""

    @property
    def grader(self) -> Grader:
        return self.problem.grader

    @property
    def statement(self) -> str:
        return self.problem.statement

    @property
    def gold(self) -> Solution:
        return Solution(source=self.problem.gold)

    @property
    def environment(self) -> None:
        """A function task names no environment, because all of them share the sandbox-gate's Python."""
        return None

    @property
    def missing_requirement(self) -> str:
        """A function task holds all that it needs to run."""
        return ""


def with_tests(task: FunctionTask, tests: Sequence["AddedTest"], files: Sequence[File]) -> FunctionTask:
    return task.model_copy(update={"tests": _extended_tests(task, [test.source for test in tests])})


def _extended_tests(task: FunctionTask, sources: Sequence[str]) -> str:
    if task.grader == "evalplus":
        return json.dumps([*json.loads(task.tests), *map(json.loads, sources)])
    check = functions_of(task.tests).get("check") if task.grader == "human-eval" else None
    if not check:
        return "\n".join([task.tests, *sources])
    lines = lines_of(task.tests.removesuffix("\n") + "\n")
    indentation = lines[check.body[0].lineno - 1][: check.body[0].col_offset]
    lines.insert(check.end_lineno or 0, textwrap.indent("\n".join([*sources, ""]), indentation))
    return "".join(lines)
