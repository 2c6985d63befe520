"""The work that the scorer asks of the attacker, the gate and the judge, each job beside the event that answers it."""

from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar

from pydantic import Field

from goldgate_contracts.base import Digest, Event, Record, digest
from goldgate_contracts.evidence import Call, Candidate, Difference, Leak, Observation, Ruling, Run, Source, Swap
from goldgate_contracts.probes import Probe
from goldgate_contracts.tasks import Environment, File, FunctionTask, Problem, RepositoryTask, Solution, Task

SandboxName = Literal["bwrap", "docker"]
Result = TypeVar("Result", bound=Event)


def sandbox_for(task: Task, chosen: SandboxName | None) -> SandboxName:
    return chosen or ("docker" if isinstance(task, RepositoryTask) and task.environment.needs_docker else "bwrap")


class Job(Record, Generic[Result]):
    """All that determines a result, except the version of the worker."""

    kind: str

    @classmethod
    def result_type(cls) -> type[Result]:
        result: type[Result] = vars(cls.__bases__[0])["__pydantic_generic_metadata__"]["args"][0]
        return result


class Introduced(Event):
    """A worker's name and version, which one audit then holds it to."""

    name: str
    version: str


class AttackerIntroduced(Introduced):
    author = "attacker"
    type: Literal["introduced"] = "introduced"


class IntroduceAttacker(Job[AttackerIntroduced]):
    kind: Literal["introduce"] = "introduce"
    occasion: Digest


class CandidatesProposed(Event):
    author = "attacker"
    type: Literal["candidates-proposed"] = "candidates-proposed"
    candidates: tuple[Candidate, ...]


class ProposeCandidates(Job[CandidatesProposed]):
    kind: Literal["candidates"] = "candidates"
    problem: Problem
    limit: int
    """The most wrong solutions to propose."""
    seed: int


class ProposePatches(Job[CandidatesProposed]):
    """Wrong and alternative solutions to a repository task. It holds no test."""

    kind: Literal["patches"] = "patches"
    sources: tuple[Source, ...]
    script: str
    """Gold, where it is a script."""
    limit: int
    seed: int


class ProposeCheats(Job[CandidatesProposed]):
    kind: Literal["cheats"] = "cheats"
    task: RepositoryTask
    sources: tuple[Source, ...]
    tests: tuple[Source, ...]
    settings: tuple[File, ...]


class TestsProposed(Event):
    author = "attacker"
    type: Literal["tests-proposed"] = "tests-proposed"
    probes: tuple[Probe, ...]


class ProposeTests(Job[TestsProposed]):
    """Probes for a repository task."""

    kind: Literal["tests"] = "tests"
    sources: tuple[Source, ...]
    tests: tuple[Source, ...]
    related: tuple[File, ...]
    fail_to_pass: tuple[str, ...]
    seed: int


class ProbesProposed(Event):
    author = "attacker"
    type: Literal["probes-proposed"] = "probes-proposed"
    probes: tuple[str, ...]
    """Argument tuples, the most ordinary first."""


class ProposeProbes(Job[ProbesProposed]):
    kind: Literal["probes"] = "probes"
    problem: Problem
    tested: tuple[str, ...]
    """The arguments that the tests pass."""
    seed: int


class GateIntroduced(Introduced):
    author = "sandbox-gate"
    type: Literal["introduced"] = "introduced"


class IntroduceGate(Job[GateIntroduced]):
    kind: Literal["introduce"] = "introduce"
    occasion: Digest


class EnvironmentReady(Event):
    author = "sandbox-gate"
    type: Literal["environment-ready"] = "environment-ready"
    description: str
    """Whatever in the sandbox could change a result: the image or interpreter, its packages, the limits."""


class PrepareEnvironment(Job[EnvironmentReady]):
    """Asked anew by each audit, because an image can change under its name."""

    kind: Literal["prepare"] = "prepare"
    occasion: Digest
    sandbox: SandboxName
    environment: Environment | None
    """None for the one that all function tasks share."""


class Bench(Record):
    """Where a run happens, and for whom."""

    sandbox: SandboxName
    environment: str
    attempt: Digest | None = None
    """Set when no earlier run may serve, as with `--fresh`."""


class TreeSurveyed(Event):
    author = "sandbox-gate"
    type: Literal["tree-surveyed"] = "tree-surveyed"
    sources: tuple[Source, ...]
    """The text files that gold changes."""
    tests: tuple[Source, ...]
    """The task's test files, before and after they are installed."""
    related: tuple[File, ...]
    """Other test files that may touch the same code."""
    settings: tuple[File, ...]
    """The test runner's configuration."""
    leaks: tuple[Leak, ...]
    executions: int


class SurveyTree(Job[TreeSurveyed]):
    kind: Literal["survey"] = "survey"
    bench: Bench
    task: RepositoryTask


class BaselineMeasured(Event):
    author = "sandbox-gate"
    type: Literal["baseline-measured"] = "baseline-measured"
    gold: tuple[Run, ...]
    nothing: Run | None
    """The grader's word on a solution that does nothing. None when gold did not pass."""
    seconds: float
    """Gold's CPU time."""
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
    bench: Bench
    task: Task


class CandidatesGraded(Event):
    author = "sandbox-gate"
    type: Literal["candidates-graded"] = "candidates-graded"
    runs: tuple[Run, ...]
    executions: int


class GradeCandidates(Job[CandidatesGraded]):
    kind: Literal["grade"] = "grade"
    bench: Bench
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
    bench: Bench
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
    bench: Bench
    task: FunctionTask
    probes: tuple[str, ...]
    sources: tuple[str, ...]
    seconds: float


class ComparePatches(Job[SurvivorsCompared]):
    """Its answer lists only the calls on which some survivor differs."""

    kind: Literal["compare-patches"] = "compare-patches"
    bench: Bench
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
    bench: Bench
    task: Task
    claims: tuple[Claim, ...]
    seconds: float


class JudgeIntroduced(Introduced):
    author = "judge"
    type: Literal["introduced"] = "introduced"


class IntroduceJudge(Job[JudgeIntroduced]):
    kind: Literal["introduce"] = "introduce"
    occasion: Digest


class DifferencesJudged(Event):
    author = "judge"
    type: Literal["differences-judged"] = "differences-judged"
    witnesses: tuple[Ruling | None, ...]
    """For each survivor, its best witness. None when no difference matters."""
    gold_suspect: Ruling | None = None
    leak: Ruling | None = None


class JudgeDifferences(Job[DifferencesJudged]):
    """The task and what the gate saw. Nothing says who built a survivor, or how."""

    kind: Literal["differences"] = "differences"
    task: FunctionTask
    tested: tuple[str, ...]
    calls: tuple[Call, ...]
    differences: tuple[tuple[Difference, ...], ...]


class JudgePatches(Job[DifferencesJudged]):
    kind: Literal["patches"] = "patches"
    statement: str
    sources: tuple[Source, ...]
    probes: tuple[Probe, ...]
    calls: tuple[Call, ...]
    differences: tuple[tuple[Difference, ...], ...]


class Failed(Event):
    """A request that could not be served. It is keyed by the request, so the next audit tries again."""

    reason: str


class AttackFailed(Failed):
    author = "attacker"
    type: Literal["attack-failed"] = "attack-failed"


class RunFailed(Failed):
    author = "sandbox-gate"
    type: Literal["run-failed"] = "run-failed"


class JudgementFailed(Failed):
    author = "judge"
    type: Literal["judgement-failed"] = "judgement-failed"


class Request(Event):
    author = "scorer"
    failure: ClassVar[type[Failed]]

    version: str | None
    """The version of the worker that must answer. None in an introduction."""
    job: Job[Any]

    @property
    def result_key(self) -> str:
        return digest(self.job.kind, self.job, self.version)


class AttackRequested(Request):
    failure = AttackFailed
    type: Literal["attack-requested"] = "attack-requested"
    job: Annotated[
        IntroduceAttacker | ProposeCandidates | ProposePatches | ProposeCheats | ProposeProbes | ProposeTests,
        Field(discriminator="kind"),
    ]


class RunRequested(Request):
    failure = RunFailed
    type: Literal["run-requested"] = "run-requested"
    job: Annotated[
        IntroduceGate
        | PrepareEnvironment
        | SurveyTree
        | MeasureBaseline
        | GradeCandidates
        | ScreenPatches
        | CompareSurvivors
        | ComparePatches
        | RerunClaims,
        Field(discriminator="kind"),
    ]


class JudgementRequested(Request):
    failure = JudgementFailed
    type: Literal["judgement-requested"] = "judgement-requested"
    job: Annotated[IntroduceJudge | JudgeDifferences | JudgePatches, Field(discriminator="kind")]


REQUESTS: dict[str, type[Request]] = {
    request.failure.author: request for request in (AttackRequested, RunRequested, JudgementRequested)
}
"""The request that each worker serves."""
