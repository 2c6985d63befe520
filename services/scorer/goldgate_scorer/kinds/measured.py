"""A task whose baseline has been measured, so that solutions to it can be graded within known limits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from goldgate_contracts import jobs
from goldgate_contracts.evidence import Run
from goldgate_contracts.tasks import Solution, Task
from goldgate_scorer.workers.client import Ask

T_co = TypeVar("T_co", bound=Task, covariant=True)


class Allowance(NamedTuple):
    """The limits of an attack on one task. They follow from the time that gold takes."""

    screening_seconds: float
    """This is short, because many mutants never end. One that runs out of time counts neither way."""
    seconds: float
    """This is generous. It is for every run that a finding rests on."""
    candidates: int
    """The most wrong solutions to propose."""


def rounded_up(seconds: float, least: float, factor: float) -> float:
    """Round up to `least` times a power of `factor`, so that noise in gold's time seldom changes what is tried."""
    return least * factor ** math.ceil(math.log(max(seconds, least) / least, factor))


@dataclass(frozen=True)
class MeasuredTask(Generic[T_co]):
    task: T_co
    run_context: jobs.RunContext
    baseline: jobs.BaselineMeasured
    allowance: Allowance
    ask: Ask

    async def grade(
        self, solutions: Sequence[Solution], *, screening: bool = False, cold: bool = False, hardened: bool = False
    ) -> Sequence[Run]:
        """Return one run for each solution."""
        if not solutions:
            return ()
        return (await self.ask(self.grading_job(solutions, screening=screening, cold=cold, hardened=hardened))).runs

    def grading_job(
        self, solutions: Sequence[Solution], *, screening: bool = False, cold: bool = False, hardened: bool = False
    ) -> jobs.GradeCandidates:
        """`screening` takes the short time limit, and `cold` gives each solution a sandbox of its own."""
        return jobs.GradeCandidates(
            bench=self.run_context,
            task=self.task,
            solutions=tuple(solution.bare() for solution in solutions),
            seconds=self.allowance.screening_seconds if screening else self.allowance.seconds,
            hardened=hardened,
            excused=self.baseline.excused,
            cold=cold,
            screening=screening,
            gold_lines=self.baseline.lines if screening else None,
        )
