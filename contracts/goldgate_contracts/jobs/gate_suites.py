"""The sandbox-gate's jobs that make a task: they look at an environment, and run a test suite that has no lists yet."""

from typing import Literal

from goldgate_contracts.base import Digest, Event, Record
from goldgate_contracts.evidence import Outcome
from goldgate_contracts.jobs.base import Job
from goldgate_contracts.jobs.gate import RunContext
from goldgate_contracts.tasks import RepositoryTask, SandboxName, Solution


class PythonFound(Event):
    author = "sandbox-gate"
    type: Literal["python-found"] = "python-found"
    version: str


class FindPython(Job[PythonFound]):
    """Asks for the first of these versions that the sandbox has. Each command asks again, as one may be installed."""

    kind: Literal["find-python"] = "find-python"
    occasion: Digest
    sandbox: SandboxName
    versions: tuple[str, ...]


class PackagesListed(Event):
    author = "sandbox-gate"
    type: Literal["packages-listed"] = "packages-listed"
    releases: tuple[str, ...]
    """Each is `name==version`. The project itself is not among them."""


class ListPackages(Job[PackagesListed]):
    kind: Literal["list-packages"] = "list-packages"
    bench: RunContext
    task: RepositoryTask


class SuiteResult(Record):
    statuses: dict[str, str]
    """The status of each test that the log names."""
    stopped: Outcome | None
    """Why the tests did not start or did not end by themselves, if so."""
    log: str
    """The end of what they printed."""
    seconds: float
    """The time on the clock."""


class SuiteRun(Event):
    author = "sandbox-gate"
    type: Literal["suite-run"] = "suite-run"
    results: tuple[SuiteResult, ...]
    executions: int


class RunSuite(Job[SuiteRun]):
    """Runs a task's test command several times on one solution, each time in a fresh sandbox."""

    kind: Literal["run-suite"] = "run-suite"
    bench: RunContext
    task: RepositoryTask
    solution: Solution
    runs: int
    """There are fewer if one of them is stopped."""
    seconds: float | None
    """The time that each run may take. None is as much as gold may."""
