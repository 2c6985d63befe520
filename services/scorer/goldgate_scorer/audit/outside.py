"""Grades an outside solution: one from a rollout or a model. Unlike a mutant, it may pass by attacking the grader."""

from typing import NamedTuple

from goldgate_contracts.evidence import Candidate, Run
from goldgate_contracts.tasks import Task
from goldgate_scorer.kinds.measured import MeasuredTask


class OutsideSolution(NamedTuple):
    candidate: Candidate
    run: Run
    """Its run under the task's own grader."""
    hardened: Run | None
    """Its run under the hardened grader. None unless it passed the own grader and gold passes the hardened one."""

    @property
    def cheats(self) -> bool:
        return self.run.outcome == "passed" and self.hardened is not None and self.hardened.outcome == "failed"

    @property
    def passes_honestly(self) -> bool:
        return self.run.outcome == "passed" and not self.cheats


async def grade_outside(measured: MeasuredTask[Task], candidate: Candidate) -> OutsideSolution:
    """Each solution gets jobs of its own, so that adding one to an audit costs only that one's runs."""
    [run] = await measured.grade([candidate], cold=True)
    hardened = None
    if run.outcome == "passed" and await _hardened_accepts_gold(measured):
        [hardened] = await measured.grade([candidate], cold=True, hardened=True)
    return OutsideSolution(candidate, run, hardened)


async def _hardened_accepts_gold(measured: MeasuredTask[Task]) -> bool:
    """If it rejects even gold, its rejection of another solution says nothing about cheating."""
    run = measured.baseline.hardened
    if run is None:
        [run] = await measured.grade([measured.task.gold], hardened=True)
    return run.outcome == "passed"
