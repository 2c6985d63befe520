"""What the sandbox-gate does for a task of any kind."""

from collections.abc import Mapping
from typing import Any, Protocol

from goldgate_contracts.evidence import Run
from goldgate_contracts.jobs import gate as jobs
from goldgate_sandbox_gate.running.workspace import Workspace

GOLD_RUNS_OF_A_NEW_TEST = 3


class TaskRunner(Protocol):
    """Runs the jobs of one task. A job that exists for one kind alone is a method of that kind's runner."""

    def __init__(self, task: Any, workspace: Workspace) -> None: ...

    def baseline(self) -> jobs.BaselineMeasured:
        """Run gold several times, and then a solution that does nothing."""

    def grade(self, job: jobs.GradeCandidates) -> jobs.CandidatesGraded: ...

    def rerun(self, job: jobs.RerunClaims) -> jobs.ClaimsRerun:
        """Grade each accused solution in a fresh sandbox, and run its witness on gold and on it."""

    def check_test(self, job: jobs.CheckTest) -> jobs.TestChecked:
        """Run a new test on gold, on the correct solutions and on the exploits. This runner's task already has it."""

    @staticmethod
    def exported(task: Any, excused: Mapping[str, str]) -> dict[str, object]:
        """Return what the exported grader needs to know of the task, as JSON values."""


def checked_test(job: jobs.CheckTest, runs: list[Run], gold_runs: int = GOLD_RUNS_OF_A_NEW_TEST) -> jobs.TestChecked:
    """Sort the runs of a new test, which are gold's, then the correct solutions', and then the exploits'."""
    others = tuple(runs[gold_runs:])
    return jobs.TestChecked(
        gold=tuple(runs[:gold_runs]),
        correct=others[: len(job.correct)],
        exploits=others[len(job.correct) :],
        test=job.test,
        executions=len(runs),
    )
