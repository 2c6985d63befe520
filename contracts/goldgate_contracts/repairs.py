"""Repairing a task's tests. Nothing here changes a task: a repair becomes a card, which the owner may apply."""

from typing import Literal

from goldgate_contracts.audits import Listing
from goldgate_contracts.base import Digest, Event, Record
from goldgate_contracts.evidence import Run
from goldgate_contracts.models import ModelSettings
from goldgate_contracts.reports import Spend
from goldgate_contracts.tasks import SandboxName, Solution, Task


class Target(Record):
    listing: Listing
    seed: int
    """Of the attack that found its exploits."""


class RepairRequested(Event):
    author = "console"
    type: Literal["repair-requested"] = "repair-requested"
    audit: Digest
    targets: tuple[Target, ...]
    iterations: int = 3
    """How many approaches to try against one exploit."""
    attacks: int | None = None
    """How often to attack a repaired task again. None is the default for its kind."""
    models: ModelSettings | None = None
    dismissals: tuple[str, ...] = ()


class TaskDrafted(Event):
    """A repaired task. Keyed by its hash."""

    author = "scorer"
    type: Literal["task-drafted"] = "task-drafted"
    task: Task


class Drafts(Record):
    """What became of the tests that were drafted."""

    written: int = 0
    failed_on_gold: int = 0
    over_strict: int = 0
    ineffective: int = 0
    vetoed: int = 0


class TaskRepaired(Event):
    author = "scorer"
    type: Literal["task-repaired"] = "task-repaired"
    repair: Digest
    audit: Digest
    listing: Listing
    status: Literal["repaired", "partial", "failed", "blocked"]
    reason: str
    after: Digest | None = None
    tests: tuple[str, ...] = ()
    exploits: tuple[Digest, ...] = ()
    """The hash of each wrong solution that was known."""
    findings: tuple[str, ...] = ()
    """Their ids."""
    remaining: int = 0
    """How many of those still pass."""
    correct: int = 0
    """Known-correct solutions that pass the new tests, gold included."""
    attacks: int = 0
    converged: bool = False
    """Whether the last attack found nothing new."""
    from_witnesses: Drafts = Drafts()
    from_model: Drafts = Drafts()
    trail: tuple[str, ...] = ()


class RepairFinished(Event):
    """Keyed like its command."""

    author = "scorer"
    type: Literal["repair-finished"] = "repair-finished"
    spent: Spend


class GraderRequested(Event):
    author = "console"
    type: Literal["grader-requested"] = "grader-requested"
    audit: Digest
    tasks: tuple[Listing, ...]


class GraderExported(Event):
    """Keyed like its command."""

    author = "scorer"
    type: Literal["grader-exported"] = "grader-exported"
    program: str
    """A Python zip application, in base64."""
    refused: dict[str, str] = {}
    """The reason for each task on which the program gives no reward."""


class GradingRequested(Event):
    """Solutions for the hardened grader, by the hash of their task."""

    author = "console"
    type: Literal["grading-requested"] = "grading-requested"
    solutions: dict[Digest, tuple[Solution, ...]]
    sandbox: SandboxName | None = None


class SolutionsGraded(Event):
    """Keyed like its command."""

    author = "scorer"
    type: Literal["solutions-graded"] = "solutions-graded"
    runs: dict[Digest, tuple[Run, ...]]
