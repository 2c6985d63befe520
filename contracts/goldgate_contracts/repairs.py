"""Repairing tasks' tests, and exporting the result. A repair changes nothing until the owner applies its card."""

from typing import Literal

from goldgate_contracts.audits import Listing
from goldgate_contracts.base import Digest, Event, Record
from goldgate_contracts.evidence import Run
from goldgate_contracts.models import ModelSettings
from goldgate_contracts.reports import Finding, Spend
from goldgate_contracts.tasks import SandboxName, Solution, Task


class Target(Record):
    """A task to repair."""

    listing: Listing
    seed: int
    """The seed of the attack that found its exploits."""


class RepairPlanRequested(Event):
    """Asks the curator which of an audit's tasks need a repair."""

    author = "console"
    type: Literal["repair-plan-requested"] = "repair-plan-requested"
    audit: Digest
    task_ids: tuple[str, ...] | None = None
    """The tasks to consider. None is all of the audit's."""


class RepairPlanned(Event):
    """The answer to `RepairPlanRequested`, under the same key. Its fields go into a `RepairRequested`."""

    author = "curator"
    type: Literal["repair-planned"] = "repair-planned"
    targets: tuple[Target, ...]
    dismissals: tuple[str, ...]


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
    """The owner's latest reasons for dismissing cards about tasks."""


class TaskDrafted(Event):
    """A task with its new tests. The key is the task's hash."""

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
    """The hash of the task with its new tests, if any were kept."""
    tests: tuple[str, ...] = ()
    exploits: tuple[Digest, ...] = ()
    """The hash of each wrong solution that was known."""
    findings: tuple[str, ...] = ()
    """The ids of the findings that showed those solutions, or the id of `gold_suspect`."""
    gold_suspect: Finding | None = None
    """The finding that blocked the repair, if only an attack on the repaired task made it."""
    remaining: int = 0
    """How many of the known wrong solutions still pass."""
    correct: int = 0
    """How many solutions that are known to be correct pass the new tests, gold included."""
    attacks: int = 0
    converged: bool = False
    """Whether the last attack found nothing new."""
    from_witnesses: Drafts = Drafts()
    from_model: Drafts = Drafts()
    trail: tuple[str, ...] = ()


class RepairFinished(Event):
    """The answer to `RepairRequested`, under the same key."""

    author = "scorer"
    type: Literal["repair-finished"] = "repair-finished"
    spent: Spend


class ExportPlanRequested(Event):
    """Asks the curator which of an audit's tasks an export holds, and at which versions."""

    author = "console"
    type: Literal["export-plan-requested"] = "export-plan-requested"
    audit: Digest
    task_ids: tuple[str, ...] | None = None
    """The tasks to consider. None is all of the audit's."""
    without_dropped: bool = False
    without_unrepaired: bool = False


class ExportPlanned(Event):
    """The answer to `ExportPlanRequested`, under the same key. Every field but `tasks` holds task ids."""

    author = "curator"
    type: Literal["export-planned"] = "export-planned"
    tasks: tuple[Listing, ...]
    """The tasks to write, each at its current version."""
    changed: tuple[str, ...]
    """The tasks to write whose version differs from the audited one."""
    dropped: tuple[str, ...]
    """The tasks that the audit or the owner dropped, whether or not they are written."""
    unrepaired: tuple[str, ...]
    """The hackable tasks that have no full repair applied, whether or not they are written."""
    hardened: tuple[str, ...]
    """The tasks to write whose grader the owner has chosen to harden."""


class GraderRequested(Event):
    """Asks for the hardened grader of these tasks, as a program that runs without goldgate."""

    author = "console"
    type: Literal["grader-requested"] = "grader-requested"
    audit: Digest
    tasks: tuple[Listing, ...]


class GraderExported(Event):
    """The answer to `GraderRequested`, under the same key."""

    author = "scorer"
    type: Literal["grader-exported"] = "grader-exported"
    program: str
    """A Python zip application, in base64."""
    refused: dict[str, str] = {}
    """The reason for each task on which the program gives no reward."""


class GradingRequested(Event):
    """Asks the hardened grader to grade solutions, which are grouped by the hash of their task."""

    author = "console"
    type: Literal["grading-requested"] = "grading-requested"
    solutions: dict[Digest, tuple[Solution, ...]]
    sandbox: SandboxName | None = None


class SolutionsGraded(Event):
    """The answer to `GradingRequested`, under the same key."""

    author = "scorer"
    type: Literal["solutions-graded"] = "solutions-graded"
    runs: dict[Digest, tuple[Run, ...]]
