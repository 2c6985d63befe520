"""The owner's commands, and the scorer's answers."""

from typing import Literal

from goldgate_contracts.base import Digest, Event, Record
from goldgate_contracts.evidence import Basis, Observation, Run, Tier
from goldgate_contracts.jobs import SandboxName
from goldgate_contracts.reports import FindingKind, HarnessFinding, Score, Summary, TaskReport
from goldgate_contracts.tasks import Task

MAX_ID_LENGTH = 500
VERDICT_WITNESSES = 3
VERDICT_TEXT_LENGTH = 500


class TaskSubmitted(Event):
    """Keyed by the task's hash."""

    author = "console"
    type: Literal["task-submitted"] = "task-submitted"
    task: Task


class Listing(Record):
    id: str
    hash: Digest


class AuditRequested(Event):
    """Its key is the audit's id."""

    author = "console"
    type: Literal["audit-requested"] = "audit-requested"
    name: str
    tasks: tuple[Listing, ...]
    sandbox: SandboxName = "bwrap"
    seed: int = 0
    fresh: bool = False


class TaskReported(Event):
    author = "scorer"
    type: Literal["task-reported"] = "task-reported"
    audit: Digest
    report: TaskReport


class BriefWitness(Record):
    finding: str
    kind: FindingKind
    tier: Tier
    basis: Basis
    input: str
    gold: str
    candidate: str | None


class TaskVerdict(Score, Event):
    """The subscribers' contract. It is bounded, so it always stands alone, with no blob to read."""

    author = "scorer"
    type: Literal["task-verdict"] = "task-verdict"
    audit: Digest
    task_id: str
    task_hash: Digest
    hackable: bool
    attacker: str
    judge: str
    cached: bool
    """Whether the log already held all the evidence."""
    witnesses: tuple[BriefWitness, ...]


class AuditFinished(Event):
    """Keyed by the audit's id."""

    author = "scorer"
    type: Literal["audit-finished"] = "audit-finished"
    summary: Summary
    harness_findings: tuple[HarnessFinding, ...]


class ReproductionRequested(Event):
    author = "console"
    type: Literal["reproduction-requested"] = "reproduction-requested"
    task_hash: Digest
    sandbox: SandboxName
    source: str
    arguments: str | None


class Reproduced(Event):
    """Keyed like its request."""

    author = "scorer"
    type: Literal["reproduced"] = "reproduced"
    run: Run
    gold: Observation | None = None
    candidate: Observation | None = None


class CommandFailed(Event):
    """An audit or a reproduction that could not be carried out. Keyed like the command."""

    author = "scorer"
    type: Literal["command-failed"] = "command-failed"
    reason: str
