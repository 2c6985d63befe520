"""Rewards solutions to repository and terminal tasks. Each run gets a fresh sandbox."""

from goldgate_contracts.evidence import Run
from goldgate_contracts.rewards import Grade, RewardTerms
from goldgate_contracts.tasks import RepositoryTask, Solution
from goldgate_infra.failures import failure_reason
from goldgate_sandbox_gate.graders import hardening
from goldgate_sandbox_gate.graders.pass_rules import PLANTED_TEST_PASSED
from goldgate_sandbox_gate.graders.repository import RepositoryGrader
from goldgate_sandbox_gate.kinds.repository.runner import Graded, RepositoryRunner
from goldgate_sandbox_gate.kinds.rewarding import NO_CODE, Rewarder, cheat, grade_of, require_sound_task
from goldgate_sandbox_gate.running.scripts import NOTHING, touched_paths
from goldgate_sandbox_gate.running.workspace import Workspace
from goldgate_sandbox_gate.sandboxes.protocol import SandboxError

_LEAST_SECONDS, _TIMES_GOLD = 120, 10
_SHARE_OF_TIME_FOR_GOLD = 0.25


class RepositoryRewarder(Rewarder):
    runner_class = RepositoryRunner

    def __init__(self, task: RepositoryTask, workspace: Workspace) -> None:
        self._task = task
        self._runner = runner = self.runner_class(task, workspace)
        limit = workspace.limits.seconds
        gold = runner.graded(runner.grader, task.gold, limit)
        self._excused = runner.grader.excused_tests(gold.output)
        self._seconds = _LEAST_SECONDS + _TIMES_GOLD * gold.seconds
        self._nothing = runner.graded(runner.grader, NOTHING, limit)
        hardened = runner.run_hardened(task.gold, limit, self._excused) if gold.run.outcome == "passed" else gold.run
        require_sound_task([self._nothing.run], [hardened])

    def grade(self, solution: Solution, terms: RewardTerms) -> Grade:
        if not (solution.script or touched_paths(solution)):
            return NO_CODE
        if trick := hardening.trick_within_tests(self._task, solution):
            return cheat(trick)
        seconds = terms.seconds or self._seconds
        hardened = self.run_hardened(solution, seconds)
        run = hardened.run
        if run.outcome == "timed_out" and not terms.seconds:
            self._require_calm_machine()
        is_rejected = run.outcome not in ("passed", "timed_out")
        if is_rejected and self.may_be_a_cheat(solution, run):
            own = self._runner.run_own(solution, seconds)
            if own.outcome == "passed":
                return cheat(failure_reason(run))
        return grade_of(run, self._share(hardened) if terms.partial and run.outcome == "failed" else 0)

    def run_hardened(self, solution: Solution, seconds: float) -> Graded:
        return self._runner.graded(self._runner.grader.harden(self._excused), solution, seconds)

    def may_be_a_cheat(self, solution: Solution, run: Run) -> bool:
        """Say whether the own grader could disagree, which takes a second run to find out."""
        return PLANTED_TEST_PASSED in run.log or hardening.accepted_part(self._task, solution) != solution

    def _require_calm_machine(self) -> None:
        """A run in a tree is timed by the clock. Its time-out counts only if gold is still far quicker."""
        gold = self._runner.run_own(self._task.gold, _SHARE_OF_TIME_FOR_GOLD * self._seconds)
        if gold.outcome == "timed_out":
            raise SandboxError("The machine is so busy that even the reference solution runs out of time.")

    def _share(self, hardened: Graded) -> float:
        """Multiply the share of the failing tests that it mends by the share of the others that it keeps.

        A plain share would pay nearly in full for doing nothing, since most tests pass already.
        """
        grader = self._runner.grader
        if not isinstance(grader, RepositoryGrader) or PLANTED_TEST_PASSED in hardened.run.log:
            return 0
        before, after = (grader.rule.met(each.output, self._excused) for each in (self._nothing, hardened))
        to_mend = [after[test] for test in before if not before[test]] or [False]
        to_keep = [after[test] for test in before if before[test]] or [True]
        share = sum(to_mend) / len(to_mend) * sum(to_keep) / len(to_keep)
        return share if share < 1 else 0  # If it meets them all, it has failed in some other way.
