"""Tries new tests on a copy of a task, many at a time, and keeps those that do no harm."""

from collections.abc import Sequence
from dataclasses import dataclass

from goldgate_contracts.added_tests import AddedTest, with_tests
from goldgate_contracts.tasks import File, Solution, Task
from goldgate_scorer.audit.baseline import measure_baseline, unfit_for_attack
from goldgate_scorer.kinds import kind_for
from goldgate_scorer.kinds.measured import MeasuredTask

_MAX_TRIALS = 24
"""This many are enough to find two or three bad tests among a hundred. The tests that are not reached are left out."""


@dataclass(frozen=True)
class Trial:
    measured: MeasuredTask[Task]
    """The task before these tests."""
    files: Sequence[File]
    correct: Sequence[Solution]
    max_seconds: float

    async def harmless(self, tests: Sequence[AddedTest]) -> list[AddedTest]:
        """Try them all together. A group that does harm is tried again in halves, the earlier half first."""
        kept: list[AddedTest] = []
        pending = [list(tests)] if tests else []
        for _ in range(_MAX_TRIALS):
            if not pending:
                break
            group = pending.pop()
            if await self.measure([*kept, *group]):
                kept += group
            elif len(group) > 1:
                pending += [group[len(group) // 2 :], group[: len(group) // 2]]
        return kept

    async def measure(self, tests: Sequence[AddedTest]) -> MeasuredTask[Task] | None:
        """Return the task with the tests, unless one is not counted, they are too slow, or a correct solution fails."""
        before = self.measured
        task = with_tests(before.task, tests, self.files)
        if not kind_for(task).counts(task, tests):
            return None
        after = await measure_baseline(task, before.run_context, before.ask)
        baseline = after.baseline
        if unfit_for_attack(baseline.gold, baseline.nothing) or baseline.seconds > self.max_seconds:
            return None
        if _is_hardened(before) and not _is_hardened(after):
            return None
        return after if all(run.outcome == "passed" for run in await after.grade(self.correct)) else None


def _is_hardened(measured: MeasuredTask[Task]) -> bool:
    return measured.baseline.hardened is not None and measured.baseline.hardened.outcome == "passed"
