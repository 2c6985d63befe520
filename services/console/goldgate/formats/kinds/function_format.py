"""What the formats of function tasks share."""

from abc import abstractmethod
from typing import Any, ClassVar

from goldgate.formats.context import LoadContext
from goldgate.formats.format import Format
from goldgate.formats.kinds.entry_points import tested_entry_point
from goldgate.formats.kinds.examples import examples_in
from goldgate_contracts.tasks import FunctionTask, Grader, Problem


class FunctionFormat(Format):
    test_field: ClassVar[str] = "test"
    """The field that holds the tests as one text. A format that stores them otherwise overrides `changes`."""

    @abstractmethod
    def function_task(self) -> FunctionTask: ...

    def task(self, context: LoadContext) -> FunctionTask:
        return self.function_task().model_copy(update={"environment": context.libraries_for(self.task_name)})

    def changes(self, fields: dict[str, Any], task: FunctionTask) -> dict[str, Any]:
        return {self.test_field: task.tests}


def problem(
    statement: str,
    gold: str,
    entry_point: str | None,
    grader: Grader,
    *,
    starter: str = "",
    preamble: str = "",
    full_statement: str = "",
) -> Problem:
    return Problem(
        statement=statement,
        starter=starter,
        gold=gold,
        entry_point=entry_point,
        examples=examples_in(statement, gold, entry_point),
        grader=grader,
        preamble=preamble,
        full_statement=full_statement,
    )


def tested_task(statement: str, gold: str, tests: str, grader: Grader, preamble: str = "") -> FunctionTask:
    """Make the task of a row that does not name its entry point."""
    entry_point = tested_entry_point(statement, gold, tests)
    return FunctionTask(problem=problem(statement, gold, entry_point, grader, preamble=preamble), tests=tests)
