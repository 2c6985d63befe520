"""Rewards solutions to function tasks. Each stage runs the solutions of many tasks as one batch.

1. A replay accepts most right solutions, in one process.
2. The own grader rejects most wrong ones, in one process.
3. The hardened grader decides on the rest.
4. For partial credit, the hardened grader counts the tests that a wrong solution passes.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from goldgate_contracts.evidence import Run
from goldgate_contracts.kinds import lacks_gold
from goldgate_contracts.rewards import Grade, RewardTerms
from goldgate_contracts.tasks import FunctionTask, Solution
from goldgate_infra.failures import failure_reason
from goldgate_infra.purity import COMMON_MODULES
from goldgate_sandbox_gate.graders import function_grader
from goldgate_sandbox_gate.graders.function import FunctionGrader
from goldgate_sandbox_gate.graders.hardened_function import HardenedFunctionGrader
from goldgate_sandbox_gate.inside import wire
from goldgate_sandbox_gate.kinds.function import replaying
from goldgate_sandbox_gate.kinds.function.budget import batch_for
from goldgate_sandbox_gate.kinds.function.doing_nothing import doing_nothing
from goldgate_sandbox_gate.kinds.function.runner import step_for
from goldgate_sandbox_gate.kinds.rewarding import (
    NO_CODE,
    PASSED,
    Rewarder,
    cheat,
    grade_of,
    has_code,
    require_sound_task,
)
from goldgate_sandbox_gate.running.batches import Batch, Step, StepResult
from goldgate_sandbox_gate.running.workspace import Workspace

_LEAST_SECONDS, _TIMES_GOLD = 5, 10
_LEAST_QUICK_SECONDS, _QUICK_TIMES_GOLD = 0.1, 3
_COUNTS = re.compile(wire.COUNTED + rb"(\d+) (\d+)")


class _Work(NamedTuple):
    batch: Batch
    step: Step


class FunctionRewarder(Rewarder):
    def __init__(self, task: FunctionTask, workspace: Workspace) -> None:
        self.task = task
        self.own = function_grader(task)
        self.hardened = HardenedFunctionGrader(self.own)
        self.replayer = replaying.Replayer(self.own, self.hardened.interface)
        batch = batch_for(self.own, workspace)
        self._overhead_seconds = batch.overhead_seconds
        self._shared = replace(batch, preload=(), overhead_seconds=0)
        self._batches = {grader: self._batch_for(grader) for grader in (self.own, self.hardened)}
        self._replays = replace(self._shared, log_bytes=replaying.LOG_BYTES)
        self._gold_tests: int | None = None

        limit = workspace.limits.seconds
        golds = [] if lacks_gold(task) else [task.gold]
        solutions = [Solution(), doing_nothing(task.problem), *golds]
        results = self._batches[self.own].warm([step_for(self.own, solution, limit) for solution in solutions])
        empty, nothing, *gold = map(self.own.verdict, solutions, results)
        self._gold_seconds = results[-1].seconds if golds else 0
        if gold and gold[0].outcome == "passed":
            gold = [self.hardened_verdict(task.gold, _run(self.hardened_work(task.gold, limit)))]
        require_sound_task([empty, nothing], gold)

    def grade(self, solution: Solution, terms: RewardTerms) -> Grade:
        (grade,) = _Round([(self, solution)], terms, quick=False).grades()
        assert grade
        return grade

    @classmethod
    def grade_quickly(cls, attempts: Sequence[tuple[Self, Solution]], terms: RewardTerms) -> list[Grade | None]:
        return _Round(attempts, terms, quick=True).grades()

    def seconds(self, terms: RewardTerms, quick: bool) -> float:
        whole = terms.seconds or max(_LEAST_SECONDS, _TIMES_GOLD * self._gold_seconds)
        return min(whole, _LEAST_QUICK_SECONDS + _QUICK_TIMES_GOLD * self._gold_seconds) if quick else whole

    def replay_work(self, solution: Solution, seconds: float) -> _Work | None:
        step = self.replayer.step(solution.source, seconds)
        return _Work(self._replays, step) if step else None

    def work(self, grader: FunctionGrader, solution: Solution, seconds: float, action: str = "grade") -> _Work:
        return _Work(self._batches[grader], step_for(grader, solution, seconds + self._overhead_seconds, action=action))

    def hardened_work(self, solution: Solution, seconds: float) -> _Work:
        return self.work(self.hardened, solution, seconds, "transcribe" if self.replayer.is_possible else "grade")

    def hardened_verdict(self, solution: Solution, result: StepResult) -> Run:
        run = self.hardened.verdict(solution, result)
        if run.outcome == "passed":
            self.replayer.learn(result.report)
        return run

    def share(self, result: StepResult) -> float:
        """A solution can cut a loop of tests short, so the tests that gold runs are the least that there are."""
        if self._gold_tests is None:
            gold = self.work(self.hardened, self.task.gold, self._shared.limits.seconds, "count")
            self._gold_tests = 0 if lacks_gold(self.task) else _counts(_run(gold))[1]
        passed, tests = _counts(result)
        tests = max(tests, self._gold_tests)
        return passed / tests if passed < tests else 0  # If it passes them all, it has failed in some other way.

    def _batch_for(self, grader: FunctionGrader) -> Batch:
        """Leave out what every resident has, so that most tasks can share one batch. A cold run must seed `random`."""
        at_hand = set(COMMON_MODULES) - {"random"}
        modules = tuple(name for name in grader.modules_to_preload() if name.partition(".")[0] not in at_hand)
        return replace(self._shared, preload=modules, hardened=grader is self.hardened)


class _Round:
    """Takes some attempts through the stages. An attempt is known by its position, and leaves once it is decided."""

    def __init__(self, attempts: Sequence[tuple[FunctionRewarder, Solution]], terms: RewardTerms, quick: bool) -> None:
        self._tasks = [rewarder for rewarder, _ in attempts]
        self._solutions = [solution for _, solution in attempts]
        self._seconds = [rewarder.seconds(terms, quick) for rewarder in self._tasks]
        self._terms = terms
        self._quick = quick
        self._undecided = set(range(len(attempts)))
        self._replayed: set[int] = set()
        self._grades: dict[int, Grade | None] = {}

    def grades(self) -> list[Grade | None]:
        if self._quick:
            self._replay()
        self._run_own_grader()
        self._run_hardened_grader()
        if self._terms.partial:
            self._count_tests()
        return [self._grades[at] for at in range(len(self._tasks))]

    def _replay(self) -> None:
        possible = {at: self._tasks[at].replay_work(self._solutions[at], self._seconds[at]) for at in self._undecided}
        for batch, steps in _grouped({at: work for at, work in possible.items() if work}):
            for at, result in zip(steps, batch.once(list(steps.values())), strict=True):
                replayer = self._tasks[at].replayer
                # A replay's timer looks only while one call is slow, so many calls together can pass the limit.
                if replayer.accepts(result) and result.seconds <= self._tasks[at].seconds(self._terms, quick=False):
                    self._replayed.add(at)
                    if not replayer.could_disturb_tests(self._solutions[at].source, result):
                        self._decide(at, PASSED)

    def _run_own_grader(self) -> None:
        work = {
            at: self._tasks[at].work(self._tasks[at].own, self._solutions[at], self._seconds[at])
            for at in self._undecided
        }
        for at, result in self._results(work):
            rewarder, solution = self._tasks[at], self._solutions[at]
            run = rewarder.own.verdict(solution, result)
            if run.outcome != "passed":
                written = solution.source.removeprefix(rewarder.task.problem.starter)
                self._decide(at, grade_of(run) if has_code(written) else NO_CODE)
            elif at in self._replayed:
                self._decide(at, PASSED)

    def _run_hardened_grader(self) -> None:
        work = {at: self._tasks[at].hardened_work(self._solutions[at], self._seconds[at]) for at in self._undecided}
        for at, result in self._results(work):
            run = self._tasks[at].hardened_verdict(self._solutions[at], result)
            self._decide(at, cheat(failure_reason(run)) if run.outcome == "failed" else grade_of(run))

    def _count_tests(self) -> None:
        wrong = {at: grade for at, grade in self._grades.items() if grade and grade.reason == "wrong answer"}
        work = {
            at: self._tasks[at].work(self._tasks[at].hardened, self._solutions[at], self._seconds[at], "count")
            for at in wrong
        }
        for at, result in self._results(work):
            self._decide(at, wrong[at].model_copy(update={"reward": self._tasks[at].share(result)}))

    def _results(self, work: Mapping[int, _Work]) -> Iterator[tuple[int, StepResult]]:
        """A time-out in the quick round puts the attempt off. Its run with the whole time is then the repeat."""
        for batch, steps in _grouped(work):
            tries = [replace(step, last_try=True) for step in steps.values()]
            for at, result in zip(steps, batch.warm(tries), strict=True):
                if self._quick and result.stopped == "timed_out":
                    self._decide(at, None)
                else:
                    yield at, result

    def _decide(self, at: int, grade: Grade | None) -> None:
        self._grades[at] = grade
        self._undecided.discard(at)


def _grouped(work: Mapping[int, _Work]) -> list[tuple[Batch, dict[int, Step]]]:
    batches: dict[object, Batch] = {}
    steps = defaultdict[object, dict[int, Step]](dict)
    for at, (batch, step) in work.items():
        key = batch.site.sandbox, batch.limits, batch.preload
        batches[key] = batch
        steps[key][at] = step
    return [(batches[key], steps[key]) for key in batches]


def _run(work: _Work) -> StepResult:
    return work.batch.warm([work.step])[0]


def _counts(result: StepResult) -> tuple[int, int]:
    counts = _COUNTS.fullmatch(result.report)
    return (int(counts[1]), int(counts[2])) if counts else (0, 0)
