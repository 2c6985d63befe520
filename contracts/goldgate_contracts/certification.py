"""Certifying an artifact: the owner's gate and rules, the command, and the envelope."""

from typing import Literal

from goldgate_contracts.base import Digest, Event, Record
from goldgate_contracts.models import ModelSettings
from goldgate_contracts.tasks import Environment, SandboxName

SECRET_PREFIX = "VAULT_"
Status = Literal["SUCCESS", "ESCALATED_TO_DM", "TOOL_FAILURE"]


class GateSpec(Record):
    """One entry of the registry. It holds the names of secrets, and never a value."""

    name: str
    argv: tuple[str, ...] = ()
    pattern: str | None = None
    """For a static gate, which has no `argv`."""
    expect: str | None = None
    """A pattern that the log must hold, beside an exit status of 0."""
    env: dict[str, str] = {}
    parameters: dict[str, str] = {}
    secrets: tuple[str, ...] = ()
    network: bool = False
    seconds: float
    environment: Environment


class Rule(Record):
    """Exactly one of the last three."""

    name: str
    forbid: str | None = None
    require: str | None = None
    text: str | None = None
    """In words, which takes a model."""


class RuleResult(Record):
    rule: str
    passed: bool | None
    """None is inconclusive, which never passes."""
    reason: str = ""


class Artifact(Record):
    name: str
    text: str | None = None
    archive: Digest | None = None
    """For a folder, or a file that is not text."""


class Soul(Record):
    name: str
    persona: str
    skills: tuple[str, ...] = ()
    artifact: str
    """The name of the file that its draft becomes."""


class CertificationRequested(Event):
    """It has an artifact or a soul. Its key is the certification's id."""

    author = "console"
    type: Literal["certification-requested"] = "certification-requested"
    gate: GateSpec
    rules: tuple[Rule, ...] = ()
    task: str = ""
    artifact: Artifact | None = None
    soul: Soul | None = None
    max_attempts: int = 1
    default_attempts: bool = False
    """Ignore `max_attempts`, and allow three attempts for a soul and one for an artifact."""
    continues: Digest | None = None
    models: ModelSettings | None = None
    sandbox: SandboxName | None = None


class AuditTrail(Record):
    self_correction_count: int
    rules_applied: tuple[str, ...]
    latency_ms: int
    hedge_warning: bool
    gate_log: str
    gate_pass: bool | None
    judge_pass: bool | None
    """None where it gave no word."""


class Certification(Record):
    id: Digest
    soul_id: str
    """`caller` for an artifact that came from outside."""
    reason: str
    required_fix: str | None
    """For the builder. It is never part of the payload."""
    audit_trail: AuditTrail


class FixRequired(Certification, Event):
    """A caller's attempt failed, and it has more. Keyed like the command."""

    author = "scorer"
    type: Literal["fix-required"] = "fix-required"


class CertificationFinished(Certification, Event):
    """The envelope. Keyed like the command."""

    author = "scorer"
    type: Literal["certification-finished"] = "certification-finished"
    status: Status
    payload: str | None = None
    """The certified text, on SUCCESS alone."""
    webhook: str | None = None
    """What came of calling it."""
