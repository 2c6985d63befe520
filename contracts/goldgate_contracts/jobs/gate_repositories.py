"""The sandbox-gate's jobs on the parts of a repository that its task leaves alone, each beside its answer."""

from typing import Literal

from goldgate_contracts.base import Event
from goldgate_contracts.evidence import FileChange, UnselectedTest
from goldgate_contracts.jobs.base import Job
from goldgate_contracts.jobs.gate import RunContext
from goldgate_contracts.tasks import File, RepositoryTask, Solution


class ChangesSurveyed(Event):
    author = "sandbox-gate"
    type: Literal["changes-surveyed"] = "changes-surveyed"
    sources: tuple[FileChange, ...]
    """The text files that the solutions change, tests aside. A file is listed once for each version of it."""
    related: tuple[File, ...]
    """The test files that are likeliest to reach those changes. The task's own files are not among them."""
    executions: int


class SurveyChanges(Job[ChangesSurveyed]):
    """Reads what some solutions change, which may lie far from what gold changes."""

    kind: Literal["survey-changes"] = "survey-changes"
    bench: RunContext
    task: RepositoryTask
    solutions: tuple[Solution, ...]


class UnselectedTestsRun(Event):
    author = "sandbox-gate"
    type: Literal["unselected-tests-run"] = "unselected-tests-run"
    passing: int
    """How many tests that the task does not list pass on gold."""
    broken: tuple[tuple[UnselectedTest, ...], ...]
    """For each solution, in the job's order, some of those tests that it fails."""
    executions: int


class RunUnselectedTests(Job[UnselectedTestsRun]):
    """Runs whole test files with the task's own runner, on gold and on each solution."""

    kind: Literal["unselected-tests"] = "unselected-tests"
    bench: RunContext
    task: RepositoryTask
    files: tuple[str, ...]
    """The most promising come first, since there may not be time for all."""
    solutions: tuple[Solution, ...]
    seconds: float
