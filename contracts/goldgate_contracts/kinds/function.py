"""Function tasks: any Python source that tests import, or that they run after."""

import ast
import json
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from goldgate_contracts.base import Record
from goldgate_contracts.diffs import lines_of
from goldgate_contracts.kinds.repository import Environment
from goldgate_contracts.solutions import File, Solution
from goldgate_contracts.syntax import parse_module, unittest_classes

if TYPE_CHECKING:
    from goldgate_contracts.added_tests import AddedTest

SOLUTION_FILE = "solution.py"
"""The path in the diff of a function task."""

Grader = Literal["human-eval", "evalplus", "script", "pytest", "unittest"]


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
    """The whole reference solution, starter included. It is empty if the row has none."""
    entry_point: str | None
    """An expression for the main thing that the tests call, such as `add`, `Solution().add` or the class `Stack`.

    It is None if they use nothing that gold defines.
    """
    examples: tuple[Example, ...] = ()
    grader: Grader
    preamble: str = ""
    """The code that the trainer runs before every solution, in the same namespace. It is no part of a solution."""
    full_statement: str = ""
    """A longer statement that the row holds and the solver is not shown, such as one that lists the limits."""

    @property
    def specification(self) -> str:
        """The most complete description of the task."""
        return self.full_statement or self.statement

    def program(self, source: str) -> str:
        """Return the code that runs for a solution."""
        return f"{self.preamble}\n{source}" if self.preamble else source


class FunctionTask(Record):
    kind: Literal["function"] = "function"
    problem: Problem
    tests: str
    """Code that runs after a solution. For the evalplus grader, a JSON list of argument lists."""
    contract: str | None = None
    """Assertions on the parameters that hold for every valid input."""
    tolerance: float = 0
    """The absolute difference up to which two numbers in a result count as equal."""
    test_classes: tuple[str, ...] = ()
    """The classes that the unittest grader runs. If none is named, it runs them all."""
    environment: Environment | None = None
    """The libraries that the task runs with. With None, it runs on the sandbox-gate's own Python."""
    references: tuple[Solution, ...] = ()
    """The row's other accepted solutions."""
    stores_calls: bool = False
    """Whether its row holds the tests as arguments and results in JSON, so that a new test must be one such call."""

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
    def missing_requirement(self) -> str:
        """Say what keeps the task from being audited, or return "" if it has all that it needs."""
        return "" if self.problem.gold.strip() else "It has no reference solution."


def with_tests(task: FunctionTask, tests: Sequence["AddedTest"], files: Sequence[File]) -> FunctionTask:
    if task.grader == "evalplus":
        text = json.dumps([*json.loads(task.tests), *(json.loads(test.source) for test in tests)])
        return task.model_copy(update={"tests": text})
    text = task.tests
    for test in tests:
        text = _with_test(text, test.source, test.inside or usual_place(task))
    return task.model_copy(update={"tests": text})


def with_gold(task: FunctionTask, gold: Solution) -> FunctionTask:
    """A solution that does not begin with the starter is whole, so the task then has none."""
    starter = task.problem.starter if gold.source.startswith(task.problem.starter) else ""
    problem = task.problem.model_copy(update={"gold": gold.source, "starter": starter})
    return task.model_copy(update={"problem": problem})


def usual_place(task: FunctionTask) -> str:
    """Name the function or class of the tests that takes a new test. With "", it goes after them all."""
    if task.grader == "human-eval":
        return "check"
    return next(reversed(task.test_classes or unittest_classes(task.tests)), "") if task.grader == "unittest" else ""


def _with_test(text: str, source: str, inside: str) -> str:
    module = parse_module(text) if inside else None
    definitions = (node for node in module.body if isinstance(node, ast.FunctionDef | ast.ClassDef)) if module else ()
    parent = {node.name: node for node in definitions}.get(inside)
    gap = "\n" if source.startswith(("def ", "@")) else ""
    if not parent:
        return f"{text}\n{gap}{source}"
    lines = lines_of(text.removesuffix("\n") + "\n")
    indentation = lines[parent.body[0].lineno - 1][: parent.body[0].col_offset]
    lines.insert(parent.end_lineno or 0, textwrap.indent(f"{gap}{source}\n", indentation))
    return "".join(lines)
