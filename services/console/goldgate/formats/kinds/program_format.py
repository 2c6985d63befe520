"""What the formats of program tasks share."""

from abc import abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Annotated, Any

from pydantic import Field

from goldgate.formats.context import LoadContext
from goldgate.formats.format import Format, GoldNotWritableError
from goldgate.formats.kinds.program_languages import can_run
from goldgate_contracts.kinds.program import SUFFIXES, ProgramGraderName
from goldgate_contracts.tasks import ProgramTask, ProgramTest, Solution

MAX_SOLUTIONS = 12
"""How many references a task keeps, and how many rejected solutions. A real row may hold hundreds of each."""

Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class ProgramFormat(Format):
    @abstractmethod
    def program_task(self) -> ProgramTask: ...

    @property
    def statement_text(self) -> str:
        return str(getattr(self, self.content_fields[0]))

    def task(self, context: LoadContext) -> ProgramTask:
        return self.program_task()

    def gold_changes(self, fields: dict[str, Any], gold: Solution) -> dict[str, Any]:
        return {} if gold == self.program_task().gold else self.with_gold(fields, gold)

    def with_gold(self, fields: dict[str, Any], gold: Solution) -> dict[str, Any]:
        """Return the fields to replace, so that this solution stands where the row's gold stood."""
        raise GoldNotWritableError(f"{self.title} has no field for an accepted solution")


def program_task(
    statement: str,
    tests: Iterable[ProgramTest],
    grader: ProgramGraderName,
    accepted: Sequence[Solution] = (),
    rejected: Sequence[Solution] = (),
    **details: Any,
) -> ProgramTask:
    """Make a task, with gold and the references chosen from the accepted solutions. `details` are its other fields."""
    position = gold_position(accepted)
    return ProgramTask(
        kind="program",
        statement=statement,
        tests=tuple(tests),
        grader=grader,
        gold=Solution() if position is None else accepted[position],
        references=_first_few([each for index, each in enumerate(accepted) if index != position]),
        rejected=_first_few(rejected),
        **details,
    )


def gold_position(accepted: Sequence[Solution]) -> int | None:
    """Choose the first solution that can run. If none can, one in a known language shows why when it is tried."""
    known = [index for index, each in enumerate(accepted) if each.language in SUFFIXES and each.source.strip()]
    return next((index for index in known if can_run(accepted[index])), known[0] if known else None)


def _first_few(solutions: Sequence[Solution]) -> tuple[Solution, ...]:
    """Keep the first distinct solutions that can run, and then others as far as there is room."""
    distinct = [solution for solution in dict.fromkeys(solutions) if solution.source.strip()]
    runnable = list(islice(filter(can_run, distinct), MAX_SOLUTIONS))
    return (*runnable, *(solution for solution in distinct if solution not in runnable))[:MAX_SOLUTIONS]


def with_gold_entry(entries: Sequence[Any], accepted: Sequence[Solution], entry: Any) -> list[Any]:
    """Return a row's list of solutions with this entry in gold's place, or at the front if the row has no gold."""
    position = gold_position(accepted)
    return [entry, *entries] if position is None else [*entries[:position], entry, *entries[position + 1 :]]


def rearranged(
    entries: Sequence[Any],
    tests: Sequence[ProgramTest],
    repaired: Sequence[ProgramTest],
    new_entry: Callable[[ProgramTest], Any],
) -> list[Any]:
    """Return an entry for each repaired test. `entries` hold `tests`, and one whose test stays is kept as it is."""
    stored = defaultdict[ProgramTest, deque[Any]](deque)
    for test, entry in zip(tests, entries, strict=True):
        stored[test].append(entry)
    return [stored[test].popleft() if stored[test] else new_entry(test) for test in repaired]
