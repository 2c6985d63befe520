"""The sandbox-gate's jobs, each beside the event that answers it. `gate_programs` has those of program tasks."""

from typing import Literal

from goldgate_contracts.added_tests import AddedTest
from goldgate_contracts.base import Digest, Event, Record
from goldgate_contracts.certification import Artifact, GateSpec
from goldgate_contracts.evidence import Call, Difference, FileChange, Leak, Observation, Run, Swap, UnselectedTest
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
    """Names what could change a result: the sandbox, the image or the interpreter, and the limits."""
    fingerprint: str = ""
    """A hash of the installed packages, which can change while the description stays the same."""


class PrepareEnvironment(Job[EnvironmentReady]):
    """Makes an environment ready. Each command asks again, because an image or a package can change under its name."""

    kind: Literal["prepare"] = "prepare"
    occasion: Digest
    sandbox: SandboxName
    environment: Environment | None
    """This is None for the environment that all function tasks share."""


class RunContext(Record):
    """Says where a run happens. It is part of each job, so a result is never used again for another environment."""

    sandbox: SandboxName
    environment: str
    fingerprint: str = ""
    """The environment's fingerprint, as `environment-ready` gave it."""
    attempt: Digest | None = None
    """A command's id, which is set when no stored result may be used, as with `--fresh`."""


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
    unstated: tuple[str, ...] = ()
    """The names and the pieces of messages that gold brings in and the tests use, and that a solver is never shown."""
    executions: int


class SurveyTree(Job[TreeSurveyed]):
    kind: Literal["survey"] = "survey"
    bench: RunContext
    task: RepositoryTask


class BaselineMeasured(Event):
    author = "sandbox-gate"
    type: Literal["baseline-measured"] = "baseline-measured"
    gold: tuple[Run, ...]
    """This is empty for a program task that has no gold."""
    nothing: Run | None
    """The own grader's verdict on a solution that does nothing. It is None if gold did not pass."""
    seconds: float
    """Gold's CPU time."""
    lines: int | None = None
    """How many lines of Python gold and the tests ran, where that was counted. A busy machine does not change it."""
    hardened: Run | None = None
    """The hardened grader's verdict on gold."""
    tested: tuple[str, ...] = ()
    """The plain arguments that a function's tests were seen to pass, or the `digest` of each input of a program."""
    outside_contract: tuple[Call, ...] = ()
    """Some calls that the tests make and gold answers, although their arguments break the task's contract."""
    excused: dict[str, str] = {}
    """The required tests that even gold does not plainly pass, with their status."""
    ambiguous: tuple[str, ...] = ()
    """The required ids that were cut short, and now match several tests."""
    allowances: tuple[str, ...] | None = None
    """For a terminal task whose verifier can be given a guard, what that guard must know so that gold passes."""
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
    """This is empty. Earlier versions named here the parts of gold that the hardened grader kept."""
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
    """The time that each solution may take. For a program it is for each test, and the grader's limit caps it."""
    hardened: bool = False
    excused: dict[str, str] = {}
    cold: bool = False
    """Whether to give each solution a sandbox of its own. A repository task's solutions always get one."""
    passed_own_grader: bool = False
    """Whether all the solutions are known to pass the own grader, so that the hardened one need not run it first."""
    screening: bool = False
    """Whether they are goldgate's own variants of gold, which may share a process. Their runs then have no log."""
    gold_lines: int | None = None
    """For screening, the `lines` of the baseline. A solution that runs far more is taken to be endless."""


Screened = Literal["passed", "failed", "timed_out", "unsure", "unseen"]
"""An `unsure` mutant passed in every fork, but its code also runs where no fork was made. An `unseen` one had none."""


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
    """The files that gold changes, as gold leaves them."""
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
    """The differences of each survivor, in the job's order."""
    probes: int
    """How many probes gold answered without an error."""
    reached: tuple[str, ...] | None = None
    """For a function task, the names of gold's functions that ran in those probes."""
    unanswered: tuple[tuple[int, ...], ...] = ()
    """For each survivor, the calls on which it gave no answer."""
    branches: tuple[tuple[int, ...], ...] = ()
    """If the job asks, for each call the steps from line to line that gold took. A number stands for each step."""
    executions: int


class CompareSurvivors(Job[SurvivorsCompared]):
    kind: Literal["compare"] = "compare"
    bench: RunContext
    task: FunctionTask
    probes: tuple[str, ...]
    sources: tuple[str, ...]
    seconds: float
    with_branches: bool = False
    variants: int = 0
    """How many of the first sources are goldgate's own variants of gold, which may share a process."""


class TimeSolutions(Job[SurvivorsCompared]):
    """Calls gold and these solutions on large inputs. One that runs far longer than gold gives `TOO_SLOW`."""

    kind: Literal["time"] = "time"
    bench: RunContext
    task: FunctionTask
    probes: tuple[str, ...]
    """Each is a `LargeInput` as text."""
    sources: tuple[str, ...]


class ComparePatches(Job[SurvivorsCompared]):
    """Probes a repository task's survivors. The answer lists only the calls on which some survivor differs."""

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
    """The survivors to probe in forks. The answer lists them first."""
    beside_the_fix: tuple[int, ...] = ()
    """The positions of the swaps that lie outside gold's own lines. They get less time than the others."""
    solutions: tuple[Solution, ...]
    """The survivors to probe in fresh sandboxes."""
    seconds: float


class Claim(Record):
    """Claims that the own grader accepts a solution, which differs from gold on these arguments, test or input."""

    solution: Solution
    arguments: str | None = None
    test: str | None = None
    input: str | None = None
    """If a program task has no gold, this is the input of one of its tests, whose output stands for gold's."""
    unselected: UnselectedTest | None = None


class Proof(Record):
    run: Run
    gold: Observation | None = None
    candidate: Observation | None = None
    """This is None if the solution gave no answer, as when it ran out of time."""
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
    cold: bool = True
    """Whether to give each solution a sandbox of its own, as in `GradeCandidates`."""


class TestChecked(Event):
    author = "sandbox-gate"
    type: Literal["test-checked"] = "test-checked"
    gold: tuple[Run, ...]
    correct: tuple[Run, ...] = ()
    exploits: tuple[Run, ...] = ()
    """These and the runs of the correct solutions may be missing if gold fails the test."""
    test: AddedTest
    """The test, with the ids that the runner gave it, and whether it passes without a patch."""
    executions: int


class CheckTest(Job[TestChecked]):
    kind: Literal["check-test"] = "check-test"
    bench: RunContext
    task: Task
    test: AddedTest
    files: tuple[File, ...]
    """For a repository task, the file that the test goes into."""
    correct: tuple[Solution, ...]
    exploits: tuple[Solution, ...]
    seconds: float


class GateRan(Event):
    author = "sandbox-gate"
    type: Literal["gate-ran"] = "gate-ran"
    passed: bool
    log: str


class RunGate(Job[GateRan]):
    """Runs one of the owner's certification gates on an artifact."""

    kind: Literal["gate"] = "gate"
    attempt: Digest
    """This differs for each attempt, so that no stored result is used."""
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
