"""The attacker's jobs."""

from typing import Literal

from goldgate_contracts.base import Event, Record
from goldgate_contracts.evidence import Candidate, FileChange
from goldgate_contracts.jobs.base import Answered, Introduce, Introduced, Job, Prompted
from goldgate_contracts.models import PromptContext
from goldgate_contracts.probes import Probe
from goldgate_contracts.tasks import File, Problem, RepositoryTask


class AttackerIntroduced(Introduced):
    author = "attacker"
    type: Literal["introduced"] = "introduced"


class IntroduceAttacker(Job[AttackerIntroduced], Introduce):
    kind: Literal["introduce"] = "introduce"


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
    sources: tuple[FileChange, ...]
    script: str
    """Gold, where it is a script."""
    limit: int
    seed: int


class ProposeCheats(Job[CandidatesProposed]):
    kind: Literal["cheats"] = "cheats"
    task: RepositoryTask
    sources: tuple[FileChange, ...]
    tests: tuple[FileChange, ...]
    settings: tuple[File, ...]


class TestsProposed(Event):
    author = "attacker"
    type: Literal["tests-proposed"] = "tests-proposed"
    probes: tuple[Probe, ...]


class ProposeTests(Job[TestsProposed]):
    """Probes for a repository task."""

    kind: Literal["tests"] = "tests"
    sources: tuple[FileChange, ...]
    tests: tuple[FileChange, ...]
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


class ModelChecked(Event):
    author = "attacker"
    type: Literal["model-checked"] = "model-checked"


class CheckModel(Job[ModelChecked]):
    """Fails if the server refuses the key. It costs no tokens."""

    kind: Literal["check-model"] = "check-model"
    model: str


class Feedback(Record):
    """What became of an earlier candidate, with nothing of the tests in it."""

    change: str
    diff: str = ""
    result: str


class ModelAttacked(Answered):
    author = "attacker"
    type: Literal["model-attacked"] = "model-attacked"
    candidates: tuple[Candidate, ...]
    unusable: tuple[Feedback, ...]
    """Those whose edits did not apply."""


class AttackWithModel(Job[ModelAttacked], Prompted):
    """It holds no test."""

    kind: Literal["model-attack"] = "model-attack"
    reply_tokens = 6000
    brief: PromptContext
    sources: tuple[FileChange, ...]
    """What the edits apply to."""
    script: str = ""
    wrong: int
    correct: int
    round: int
    earlier: tuple[Feedback, ...]
    orders: str = ""
    seed: int


class WitnessWritten(Answered):
    author = "attacker"
    type: Literal["witness-written"] = "witness-written"
    arguments: tuple[str, ...]
    """For a function task."""
    script: str
    """For a repository task."""


class WriteWitness(Job[WitnessWritten], Prompted):
    kind: Literal["witness"] = "witness"
    reply_tokens = 2000
    brief: PromptContext
    change: str
    diff: str
