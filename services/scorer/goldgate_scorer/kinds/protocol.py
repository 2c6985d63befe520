"""What the audit of any task needs from its kind."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, NamedTuple, TypeVar

from goldgate_contracts import jobs
from goldgate_contracts.evidence import Candidate, FileChange, Ruling, Run
from goldgate_contracts.models import PromptContext
from goldgate_contracts.reports import FindingKind, Witness
from goldgate_contracts.tasks import File, FunctionTask, RepositoryTask, Solution
from goldgate_scorer.workers.client import Ask

T = TypeVar("T", FunctionTask, RepositoryTask)
_ROUNDS = 3


class Allowance(NamedTuple):
    """Time and numbers, from gold's own time."""

    screening_seconds: float
    """Short, because many mutants never end. One that runs out is only lost: it counts neither way."""
    seconds: float
    """Generous, for whatever a finding rests on."""
    candidates: int


def rounded_up(seconds: float, least: float, factor: float) -> float:
    """In coarse steps, so that the noise in gold's time seldom changes what is tried."""
    return least * factor ** math.ceil(math.log(max(seconds, least) / least, factor))


class Accusation(NamedTuple):
    """A solution, and the witness against it."""

    candidate: Candidate
    ruling: Ruling
    witness: Witness


class Remark(NamedTuple):
    """A finding about the task itself."""

    kind: FindingKind
    ruling: Ruling
    witness: Witness | None = None


class Compared(NamedTuple):
    accusations: list[Accusation]
    probes: int
    remarks: list[Remark]


@dataclass
class Steps(ABC, Generic[T]):
    claims_per_round: ClassVar[int | None]
    """None is one for each family, which is all that H needs."""
    task: T
    bench: jobs.RunContext
    seed: int
    ask: Ask
    baseline: jobs.BaselineMeasured

    @property
    @abstractmethod
    def allowance(self) -> Allowance: ...

    @abstractmethod
    async def propose(self, cheats: bool) -> Sequence[Candidate]: ...

    @abstractmethod
    async def compare(self, survivors: Sequence[Candidate]) -> Compared:
        """Probe the survivors against gold, and have the judge rule."""

    @abstractmethod
    async def compare_others(self, survivors: Sequence[Candidate], arguments: Sequence[str] = ()) -> Compared:
        """Survivors that no operator of ours made, in jobs of their own. `arguments` are more probes."""

    @property
    @abstractmethod
    def brief(self) -> PromptContext:
        """This and the next two need `propose` to have run."""

    @property
    @abstractmethod
    def sources(self) -> tuple[FileChange, ...]: ...

    @property
    @abstractmethod
    def test_files(self) -> tuple[File, ...]:
        """The one that new tests would go into comes first."""

    def in_rounds(self, accusations: Sequence[Accusation]) -> Sequence[Sequence[Accusation]]:
        """A cold run is dear, so a few get one, from as many families as can be. A later round is the reserve."""
        families = [each.candidate.family for each in accusations]
        size = self.claims_per_round or len(set(families))
        order = sorted(range(len(families)), key=lambda at: families[:at].count(families[at]))
        return [[accusations[at] for at in order[n * size : (n + 1) * size]] for n in range(_ROUNDS)]

    async def screen(self, candidates: Sequence[Candidate]) -> Sequence[Run | None]:
        """None for one that the time did not allow to decide."""
        return await self.grade(candidates, self.allowance.screening_seconds)

    async def grade(self, solutions: Sequence[Solution], seconds: float, **options: object) -> Sequence[Run]:
        return (await self.ask(self.grading(solutions, seconds, **options))).runs if solutions else ()

    def grading(self, solutions: Sequence[Solution], seconds: float, **options: object) -> jobs.GradeCandidates:
        job = {"bench": self.bench, "task": self.task, "seconds": seconds, "excused": self.baseline.excused}
        return jobs.GradeCandidates.model_validate(job | options | {"solutions": [each.bare() for each in solutions]})
