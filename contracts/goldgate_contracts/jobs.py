"""The work that the scorer asks of the attacker, the gate and the judge, each job beside the event that answers it."""

from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar

from pydantic import Field

from goldgate_contracts.base import Digest, Event, Record, digest
from goldgate_contracts.evidence import Call, Candidate, Difference, Observation, Ruling, Run
from goldgate_contracts.tasks import Problem, Task

SandboxName = Literal["bwrap"]
Result = TypeVar("Result", bound=Event)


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
    environment: str
    """Whatever in the sandbox could change a result: the interpreter, its packages, the limits."""


class IntroduceGate(Job[GateIntroduced]):
    kind: Literal["introduce"] = "introduce"
    occasion: Digest
    sandbox: SandboxName


class Bench(Record):
    """Where a run happens, and for whom."""

    sandbox: SandboxName
    environment: str
    attempt: Digest | None = None
    """Set when no earlier run may serve, as with `--fresh`."""


class BaselineMeasured(Event):
    author = "sandbox-gate"
    type: Literal["baseline-measured"] = "baseline-measured"
    gold: tuple[Run, ...]
    nothing: Run | None
    """The grader's word on a solution that does nothing. None when gold did not pass."""
    seconds: float
    """Gold's CPU time."""
    tested: tuple[str, ...]
    """The plain arguments that the tests were seen to pass."""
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
    sources: tuple[str, ...]
    seconds: float
    """The CPU time that each may take."""
    hardened: bool = False
    cold: bool = False
    """Give each its own sandbox."""


class SurvivorsCompared(Event):
    author = "sandbox-gate"
    type: Literal["survivors-compared"] = "survivors-compared"
    calls: tuple[Call, ...]
    """The probes that meet the contract, if there is one, and on which gold gave the same plain result twice."""
    differences: tuple[tuple[Difference, ...], ...]
    """For each survivor."""
    executions: int


class CompareSurvivors(Job[SurvivorsCompared]):
    kind: Literal["compare"] = "compare"
    bench: Bench
    task: Task
    probes: tuple[str, ...]
    sources: tuple[str, ...]
    seconds: float


class Claim(Record):
    """That the own grader accepts this solution, and that on this input it differs from gold."""

    source: str
    arguments: str


class Proof(Record):
    run: Run
    gold: Observation | None
    candidate: Observation | None
    """None when the call did not come back."""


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
    gold_suspect: Ruling | None


class JudgeDifferences(Job[DifferencesJudged]):
    """The task and what the gate saw. Nothing says who built a survivor, or how."""

    kind: Literal["differences"] = "differences"
    task: Task
    tested: tuple[str, ...]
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
        return digest(self.job, self.version)


class AttackRequested(Request):
    failure = AttackFailed
    type: Literal["attack-requested"] = "attack-requested"
    job: Annotated[IntroduceAttacker | ProposeCandidates | ProposeProbes, Field(discriminator="kind")]


class RunRequested(Request):
    failure = RunFailed
    type: Literal["run-requested"] = "run-requested"
    job: Annotated[
        IntroduceGate | MeasureBaseline | GradeCandidates | CompareSurvivors | RerunClaims, Field(discriminator="kind")
    ]


class JudgementRequested(Request):
    failure = JudgementFailed
    type: Literal["judgement-requested"] = "judgement-requested"
    job: Annotated[IntroduceJudge | JudgeDifferences, Field(discriminator="kind")]


REQUESTS: dict[str, type[Request]] = {
    request.failure.author: request for request in (AttackRequested, RunRequested, JudgementRequested)
}
"""The request that each worker serves."""
