"""The kinds of task, one module for each.

A service that treats kinds differently has a `kinds/` folder with a table by `KindName`. Only those folders call
`kind_of`.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from goldgate_contracts.kinds import function, program, repository, terminal
from goldgate_contracts.solutions import File, Solution

if TYPE_CHECKING:
    from goldgate_contracts.added_tests import AddedTest

KindName = Literal["function", "program", "repository", "terminal"]

Task = Annotated[function.FunctionTask | program.ProgramTask | repository.RepositoryTask, Field(discriminator="kind")]


def kind_of(task: Task) -> KindName:
    """Return the kind by which the services treat a task. For a terminal task it differs from the stored `kind`."""
    return "terminal" if task.grader == terminal.GRADER else task.kind


_WITH_TESTS: dict[KindName, Callable[[Any, Sequence["AddedTest"], Sequence[File]], Task]] = {
    "function": function.with_tests,
    "program": program.with_tests,
    "repository": repository.with_tests,
    "terminal": terminal.with_tests,
}


def with_tests(task: Task, tests: Sequence["AddedTest"], files: Sequence[File] = ()) -> Task:
    """Return the task with more tests. `files` are a repository task's test files, as they are when its tests run."""
    return _WITH_TESTS[kind_of(task)](task, tests, files)


_WITH_GOLD: dict[KindName, Callable[[Any, Solution], Task]] = {
    "function": function.with_gold,
    "program": program.with_gold,
    "repository": repository.with_gold,
    "terminal": terminal.with_gold,
}


def with_gold(task: Task, gold: Solution) -> Task:
    """Return the task with this solution in the place of its gold."""
    return _WITH_GOLD[kind_of(task)](task, gold.bare())


def lacks_gold(task: Task) -> bool:
    gold = task.gold
    return not (gold.source.strip() or gold.script or gold.files or gold.reverse)
