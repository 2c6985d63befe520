"""Runs the jobs of a terminal task. It runs in a tree as a repository task does, but gives only a reward."""

from collections.abc import Mapping

from goldgate_contracts.evidence import Run
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.tasks import RepositoryTask, Solution
from goldgate_sandbox_gate.graders.harbor import PlantedTestControl
from goldgate_sandbox_gate.kinds.repository.runner import RepositoryRunner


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
