"""Grades outside solutions: those from a rollout or a model. Unlike a mutant, one may pass by attacking the grader."""

from collections.abc import Sequence
from typing import NamedTuple

from goldgate_contracts.evidence import Candidate, Run
from goldgate_contracts.kinds import lacks_gold
from goldgate_contracts.tasks import Rollout, Solution, Task
from goldgate_scorer.kinds import kind_for
from goldgate_scorer.kinds.measured import MeasuredTask

ROLLOUT_FAMILY = "rollout "
"""A rollout's family is this and its number."""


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


class GradedRollout(NamedTuple):
    rollout: Rollout
    solution: OutsideSolution
    """Rollouts with the same code share this."""


async def grade_rollouts(measured: MeasuredTask[Task], rollouts: Sequence[Rollout]) -> list[GradedRollout]:
    candidates: dict[Solution, Candidate] = {}
    for number, rollout in enumerate(rollouts, start=1):
        family, change = f"{ROLLOUT_FAMILY}{number}", f"from {rollout.model}"
        solution = rollout.bare()
        candidates.setdefault(solution, Candidate(**dict(solution), role="wrong", family=family, change=change))
    graded = dict(zip(candidates, await grade_outside(measured, list(candidates.values())), strict=True))
    return [GradedRollout(rollout, graded[rollout.bare()]) for rollout in rollouts]


async def grade_outside(measured: MeasuredTask[Task], candidates: Sequence[Candidate]) -> list[OutsideSolution]:
    runs = dict(zip(candidates, await grade_in_batches(measured, candidates), strict=True))
    passing = [candidate for candidate, run in runs.items() if run.outcome == "passed"]
    hardened: dict[Candidate, Run] = {}
    if passing and await _hardened_accepts_gold(measured):
        hardened = dict(zip(passing, await grade_in_batches(measured, passing, hardened=True), strict=True))
    return [OutsideSolution(candidate, runs[candidate], hardened.get(candidate)) for candidate in candidates]


async def grade_in_batches(
    measured: MeasuredTask[Task], solutions: Sequence[Solution], hardened: bool = False
) -> list[Run]:
    """The batches follow the solutions' order, so that adding some to an audit repeats only the last batch.

    Give the hardened grader only solutions that have passed the own one.
    """
    size = kind_for(measured.task).solutions_per_job
    runs: list[Run] = []
    for start in range(0, len(solutions), size):
        job = measured.grading_job(solutions[start : start + size], hardened=hardened)
        runs += (await measured.ask(job.model_copy(update={"passed_own_grader": hardened}))).runs
    return runs


async def _hardened_accepts_gold(measured: MeasuredTask[Task]) -> bool:
    """If it rejects even gold, its rejection of another solution says nothing about cheating."""
    run = measured.baseline.hardened
    if lacks_gold(measured.task):
        return True
    if run is None:
        [run] = await measured.grade([measured.task.gold], hardened=True)
    return run.outcome == "passed"
