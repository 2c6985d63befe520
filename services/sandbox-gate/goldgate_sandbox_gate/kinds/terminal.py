"""Runs the jobs of a terminal task. It runs in a tree as a repository task does, but gives only a reward."""

from collections.abc import Mapping

from goldgate_contracts.evidence import Run
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.tasks import RepositoryTask, Solution
from goldgate_sandbox_gate.graders.harbor import PlantedTestControl
from goldgate_sandbox_gate.kinds.repository.rewarding import RepositoryRewarder
from goldgate_sandbox_gate.kinds.repository.runner import Graded, RepositoryRunner
from goldgate_sandbox_gate.running.workspace import Workspace


class TerminalRunner(RepositoryRunner):
    def run_hardened(self, solution: Solution, seconds: float, excused: Mapping[str, str]) -> Run:
        """A reward does not say which test failed, so the planted test needs a run of its own."""
        run = super().run_hardened(solution, seconds, excused)
        if run.outcome != "passed":
            return run
        control = self.graded(PlantedTestControl(self.task), solution, seconds).run
        return run if control.outcome == "passed" else control

    def run_new_test(
        self, job: jobs.CheckTest, solution: Solution, ids: tuple[str, ...]
    ) -> tuple[Run, tuple[str, ...]]:
        """A verifier cannot run one test alone, and reports no ids."""
        return self.run_own(solution, job.seconds), ()

    @staticmethod
    def exported(task: RepositoryTask, excused: Mapping[str, str]) -> dict[str, object]:
        return {"refused": "The exported grader cannot run a Harbor verifier. Grade this task with Harbor."}


class TerminalRewarder(RepositoryRewarder):
    runner_class = TerminalRunner

    def __init__(self, task: RepositoryTask, workspace: Workspace) -> None:
        """Gold's script may use the files beside it. No other script may find them."""
        super().__init__(task, workspace)
        self._runner = TerminalRunner(task.model_copy(update={"solution_archive": None}), workspace)

    def run_hardened(self, solution: Solution, seconds: float) -> Graded:
        return Graded(self._runner.run_hardened(solution, seconds, self._excused))

    def may_be_a_cheat(self, solution: Solution, run: Run) -> bool:
        """A script can do anything, and the hardened grader undoes much of it without a word."""
        return bool(solution.script) or "planted" in run.log or super().may_be_a_cheat(solution, run)
