"""Tasks, whatever file format they came in. A task has no id: equal content is one task, wherever it is listed."""

from typing import Literal

from goldgate_contracts.base import Record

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
    """None when the tests call no function that gold defines."""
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


Task = FunctionTask
