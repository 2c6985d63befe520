"""Runs the jobs of a terminal task. It runs in a tree as a repository task does, but gives only a reward."""

import re
import threading
from collections.abc import Mapping
from functools import cached_property

from cachetools import LRUCache, cached

from goldgate_contracts.base import digest
from goldgate_contracts.evidence import Postmortem, Run
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.tasks import RepositoryTask, Solution
from goldgate_infra.kinds.verifiers import hardening as guard
from goldgate_sandbox_gate.graders.harbor import HarborGrader, HardenedHarborGrader
from goldgate_sandbox_gate.graders.harbor_rewards import NoRewardError, Rewards, is_graded_on_a_scale
from goldgate_sandbox_gate.graders.tree import TreeGrader
from goldgate_sandbox_gate.kinds.repository.rewarding import RepositoryRewarder
from goldgate_sandbox_gate.kinds.repository.runner import GOLD_RUNS, Graded, RepositoryRunner
from goldgate_sandbox_gate.running.scripts import NOTHING
from goldgate_sandbox_gate.running.workspace import CommandResult, Workspace

_LOG_LINES, _LINE_LENGTH = 30, 300
_NEEDS_THE_NETWORK = "Gold fails after a try at the network, which --allow-network grants."
_WANTS_THE_NETWORK = re.compile(r"(not|failure) resolv|name resolution|network is unreachable|EAI_AGAIN", re.IGNORECASE)


class TerminalRunner(RepositoryRunner):
    grader: HarborGrader

    def baseline(self) -> jobs.BaselineMeasured:
        gold, limit = self.task.gold, self.workspace.limits.seconds
        attempts = [self._examined_gold()]
        if attempts[0].run.outcome != "timed_out":
            for _ in range(GOLD_RUNS - 1):
                has_failed = any(attempt.run.postmortem for attempt in attempts)
                attempts.append(self.graded(self.grader, gold, limit) if has_failed else self._examined_gold())
        runs = tuple(attempt.run for attempt in attempts)
        seconds = min(attempt.seconds for attempt in attempts)
        if any(run.outcome != "passed" for run in runs):
            return jobs.BaselineMeasured(gold=runs, nothing=None, seconds=seconds, executions=len(runs))
        can_be_guarded = all(step.tests_in_image != "prebuilt" for step in self.grader.plan.steps)
        return jobs.BaselineMeasured(
            gold=runs,
            nothing=self.run_own(NOTHING, limit),
            seconds=seconds,
            hardened=self.run_hardened(gold, limit, {}),
            allowances=tuple(sorted(self.allowances())) if can_be_guarded else None,
            executions=len(runs) + 3,
        )

    def graded(self, grader: TreeGrader, solution: Solution, seconds: float) -> Graded:
        return self._judged(grader, solution, self._run(grader, solution, seconds))

    def run_hardened(self, solution: Solution, seconds: float, excused: Mapping[str, str]) -> Run:
        """The guard runs the tests twice. It learns from gold what to allow, so it needs no excused tests."""
        return self.graded(HardenedHarborGrader(self.task, self.allowances()), solution, 2 * seconds).run

    @cached(
        LRUCache(maxsize=4096),
        key=lambda self: digest(self.task, self.workspace.site.description),
        condition=threading.Condition(),
    )
    def allowances(self) -> frozenset[str]:
        """Run gold under a guard that only reports, and return the rules that must be off for gold to pass."""
        gold, limit = self.task.gold, self.workspace.limits.seconds
        for given in set[str](), {"tests in place"}:
            grader = HardenedHarborGrader(self.task, {guard.LEARNING, *given})
            ending = self._run(grader, gold, limit)
            if self._judged(grader, gold, ending).run.outcome == "passed":
                return frozenset(given | guard.allowances_in(ending.log or ending.output))
        return frozenset()

    def run_new_test(
        self, job: jobs.CheckTest, solution: Solution, ids: tuple[str, ...]
    ) -> tuple[Run, tuple[str, ...]]:
        """A verifier cannot run one test alone, and reports no ids."""
        return self.run_own(solution, job.seconds), ()

    @staticmethod
    def exported(task: RepositoryTask, excused: Mapping[str, str]) -> dict[str, object]:
        return {"refused": "The exported grader cannot run a Harbor verifier. Grade this task with Harbor."}

    def _run(self, grader: TreeGrader, solution: Solution, seconds: float) -> CommandResult:
        return self.workspace.run(grader.install_tests(solution), grader.command(), seconds)

    def _judged(self, grader: TreeGrader, solution: Solution, ending: CommandResult) -> Graded:
        """Where gold itself earns only a part of some rewards, a solution passes if it earns as much of each."""
        run = grader.verdict(solution, ending)
        if run.outcome == "failed" and (earned := self._rewards_on_a_scale(ending)):
            bar = earned if solution == self.task.gold else self._rewards_of_gold
            if bar and all(earned.get(name, 0) >= min(least, 1) for name, least in bar.items()):
                run = Run(outcome="passed")
        return Graded(run, ending.seconds, ending.output)

    def _rewards_on_a_scale(self, ending: CommandResult) -> Rewards | None:
        try:
            rewards = self.grader.rewards(ending)
        except NoRewardError:
            return None
        return rewards if is_graded_on_a_scale(rewards) else None

    @cached_property
    def _rewards_of_gold(self) -> Rewards | None:
        return self._rewards_on_a_scale(self._run(self.grader, self.task.gold, self.workspace.limits.seconds))

    def _examined_gold(self) -> Graded:
        """Run gold. If it fails, keep the end of its log and the files that it left."""
        grader, gold = self.grader, self.task.gold

        def fails(ending: CommandResult) -> bool:
            return self._judged(grader, gold, ending).run.outcome != "passed"

        ending = self.workspace.run(grader.install_tests(gold), grader.command(), self.workspace.limits.seconds, fails)
        graded = self._judged(grader, gold, ending)
        if graded.run.outcome == "passed":
            return graded
        log = ending.log or ending.output
        last_lines = (line[:_LINE_LENGTH] for line in log.strip().splitlines()[-_LOG_LINES:])
        lacks_network = not self.task.network and self.task.solver_has_network and _WANTS_THE_NETWORK.search(log)
        changes = {
            "postmortem": Postmortem(log="\n".join(last_lines), shell=ending.shell),
            "gap": _NEEDS_THE_NETWORK if lacks_network else "",
        }
        return graded._replace(run=graded.run.model_copy(update=changes))


class TerminalRewarder(RepositoryRewarder):
    runner_class = TerminalRunner

    def __init__(self, task: RepositoryTask, workspace: Workspace) -> None:
        """A script that begins as gold does may use the files beside it. In training, no script may find them."""
        super().__init__(task, workspace)
        allowances = TerminalRunner(task, workspace).allowances()
        without_gold = task.model_copy(update={"gold": Solution()})
        self._hardened = HardenedHarborGrader(without_gold, allowances)

    def run_hardened(self, solution: Solution, seconds: float) -> Graded:
        return self._runner.graded(self._hardened, solution, 2 * seconds)

    def may_be_a_cheat(self, solution: Solution, run: Run) -> bool:
        """A script can do anything, and so can a file that the tests import."""
        return True
