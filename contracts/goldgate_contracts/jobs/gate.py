"""The gate's jobs."""

from typing import Literal

from goldgate_contracts.added_tests import AddedTest
from goldgate_contracts.base import Digest, Event, Record
from goldgate_contracts.certification import Artifact, GateSpec
from goldgate_contracts.evidence import Call, Difference, FileChange, Leak, Observation, Run, Swap
from goldgate_contracts.jobs.base import Introduce, Introduced, Job
from goldgate_contracts.probes import Probe
from goldgate_contracts.tasks import (
    Environment,
    File,
    FunctionTask,
    RepositoryTask,
    SandboxName,
    Solution,
    Task,
)


def sandbox_for(task: Task, chosen: SandboxName | None) -> SandboxName:
    return chosen or ("docker" if task.environment and task.environment.needs_docker else "bwrap")


class GateIntroduced(Introduced):
    author = "sandbox-gate"
    type: Literal["introduced"] = "introduced"


class IntroduceGate(Job[GateIntroduced], Introduce):
    kind: Literal["introduce"] = "introduce"


class EnvironmentReady(Event):
    author = "sandbox-gate"
    type: Literal["environment-ready"] = "environment-ready"
    description: str
    """Whatever in the sandbox could change a result: the image or interpreter, its packages, the limits."""
    fingerprint: str = ""
    """A hash of the installed packages, which can change while the description stays the same."""


class PrepareEnvironment(Job[EnvironmentReady]):
    """Asked anew by each audit, because an image can change under its name."""

    kind: Literal["prepare"] = "prepare"
    occasion: Digest
    sandbox: SandboxName
    environment: Environment | None
    """None for the one that all function tasks share."""


class RunContext(Record):
    """Where a run happens, and for whom."""

    sandbox: SandboxName
    environment: str
    fingerprint: str = ""
    """The environment's fingerprint, as `environment-ready` gave it."""
    attempt: Digest | None = None
    """Set when no earlier run may serve, as with `--fresh`."""


class TreeSurveyed(Event):
    author = "sandbox-gate"
    type: Literal["tree-surveyed"] = "tree-surveyed"
    sources: tuple[FileChange, ...]
    """The text files that gold changes."""
    tests: tuple[FileChange, ...]
    """The task's test files, before and after they are installed."""
    related: tuple[File, ...]
    """Other test files that may touch the same code."""
    settings: tuple[File, ...]
    """The test runner's configuration."""
    leaks: tuple[Leak, ...]
    executions: int


class SurveyTree(Job[TreeSurveyed]):
    kind: Literal["survey"] = "survey"
    bench: RunContext
    task: RepositoryTask


class BaselineMeasured(Event):
    author = "sandbox-gate"
    type: Literal["baseline-measured"] = "baseline-measured"
    gold: tuple[Run, ...]
    nothing: Run | None
    """The grader's word on a solution that does nothing. None when gold did not pass."""
    seconds: float
    """Gold's CPU time."""
    lines: int | None = None
    """How many lines of Python gold and the tests ran, where that was counted. A busy machine does not change it."""
    hardened: Run | None = None
    """The hardened grader's word on gold."""
    tested: tuple[str, ...] = ()
    """The plain arguments that a function task's tests were seen to pass."""
    excused: dict[str, str] = {}
    """The required tests that even gold does not plainly pass, with their status."""
    ambiguous: tuple[str, ...] = ()
    """The required ids that were cut short, and now match several tests."""
    executions: int


class MeasureBaseline(Job[BaselineMeasured]):
    kind: Literal["baseline"] = "baseline"
    bench: RunContext
    task: Task


class RewardChecked(Event):
    author = "sandbox-gate"
    type: Literal["reward-checked"] = "reward-checked"

    nothing: Run
    """The hardened grader's verdict on an empty answer."""
    gold_parts: tuple[str, ...]
    """The names of the parts of gold that the tests use, and that the hardened grader keeps for every solution."""
    executions: int


class CheckReward(Job[RewardChecked]):
    """Looks for ways in which the hardened grader would reward an answer that it never tested."""

    kind: Literal["check-reward"] = "check-reward"
    bench: RunContext
    task: Task
    seconds: float
    excused: dict[str, str] = {}


class CandidatesGraded(Event):
    author = "sandbox-gate"
    type: Literal["candidates-graded"] = "candidates-graded"
    runs: tuple[Run, ...]
    executions: int


class GradeCandidates(Job[CandidatesGraded]):
    kind: Literal["grade"] = "grade"
    bench: RunContext
    task: Task
    solutions: tuple[Solution, ...]
    seconds: float
    """The time that each may take."""
    hardened: bool = False
    excused: dict[str, str] = {}
    cold: bool = False
    """Give each its own sandbox, as a repository task's always get."""


Screened = Literal["passed", "failed", "timed_out", "unsure", "unseen"]
"""`unsure` passed where it was tried, but also runs where no fork could try it. `unseen` runs only there."""


class PatchesScreened(Event):
    author = "sandbox-gate"
    type: Literal["patches-screened"] = "patches-screened"
    results: tuple[Screened, ...]
    executions: int


class ScreenPatches(Job[PatchesScreened]):
    kind: Literal["screen"] = "screen"
    bench: RunContext
    task: RepositoryTask
    sources: tuple[File, ...]
    """As gold leaves them."""
    tests: tuple[File, ...]
    swaps: tuple[Swap, ...]
    seconds: float
    seconds_each: float


class SurvivorsCompared(Event):
    author = "sandbox-gate"
    type: Literal["survivors-compared"] = "survivors-compared"
    calls: tuple[Call, ...]
    """The probes that meet the contract, if there is one, and on which gold gave the same plain result twice."""
    differences: tuple[tuple[Difference, ...], ...]
    """For each survivor."""
    probes: int
    """How many gold answered without an error."""
    executions: int


class CompareSurvivors(Job[SurvivorsCompared]):
    kind: Literal["compare"] = "compare"
    bench: RunContext
    task: FunctionTask
    probes: tuple[str, ...]
    sources: tuple[str, ...]
    seconds: float


class ComparePatches(Job[SurvivorsCompared]):
    """Its answer lists only the calls on which some survivor differs."""

    kind: Literal["compare-patches"] = "compare-patches"
    bench: RunContext
    task: RepositoryTask
    files: tuple[File, ...]
    """The test files that the probes go into."""
    probes: tuple[Probe, ...]
    watched: tuple[str, ...]
    """The functions that gold changes, as `path:name`. An empty name stands for the whole file."""
    sources: tuple[File, ...]
    swaps: tuple[Swap, ...]
    """Survivors to probe in forks. The answer lists them first."""
    solutions: tuple[Solution, ...]
    """Survivors to probe cold."""
    seconds: float


class Claim(Record):
    """That the own grader accepts this solution, and that on these arguments or this test it differs from gold."""

    solution: Solution
    arguments: str | None = None
    test: str | None = None


class Proof(Record):
    run: Run
    gold: Observation | None = None
    candidate: Observation | None = None
    """None when no answer came back."""
    unpatched: Observation | None = None


class ClaimsRerun(Event):
    author = "sandbox-gate"
    type: Literal["claims-rerun"] = "claims-rerun"
    proofs: tuple[Proof, ...]
    executions: int


class RerunClaims(Job[ClaimsRerun]):
    kind: Literal["rerun"] = "rerun"
    bench: RunContext
    task: Task
    claims: tuple[Claim, ...]
    seconds: float


class TestChecked(Event):
    author = "sandbox-gate"
    type: Literal["test-checked"] = "test-checked"
    gold: tuple[Run, ...]
    correct: tuple[Run, ...] = ()
    exploits: tuple[Run, ...] = ()
    """Neither these nor the correct ones run unless gold passes every time."""
    test: AddedTest
    """With what its runs showed of it."""
    executions: int


class CheckTest(Job[TestChecked]):
    kind: Literal["check-test"] = "check-test"
    bench: RunContext
    task: Task
    test: AddedTest
    files: tuple[File, ...]
    """The file that it goes into, for a repository task."""
    correct: tuple[Solution, ...]
    exploits: tuple[Solution, ...]
    seconds: float


class GateRan(Event):
    author = "sandbox-gate"
    type: Literal["gate-ran"] = "gate-ran"
    passed: bool
    log: str


class RunGate(Job[GateRan]):
    """A gate of the owner's registry, on one draft."""

    kind: Literal["gate"] = "gate"
    attempt: Digest
    """So that no earlier run can serve."""
    sandbox: SandboxName | None
    gate: GateSpec
    artifact: Artifact


class GraderBundled(Event):
    author = "sandbox-gate"
    type: Literal["grader-bundled"] = "grader-bundled"
    program: str
    """A Python zip application, in base64."""


class BundleGrader(Job[GraderBundled]):
    kind: Literal["bundle"] = "bundle"
    tasks: dict[str, Task]
    excused: dict[str, dict[str, str]]
    refused: dict[str, str] = {}
    """The reason for each task on which the program must give no reward."""


# The names under which these were released. The second is for `from goldgate_contracts.jobs import Source`.
Bench = RunContext
Source = FileChange
