"""The one inbox: cards, the owner's decisions, and the versions that they write."""

from collections.abc import Iterable, Sequence
from typing import Literal, Self

from goldgate_contracts.agents import PartEdit
from goldgate_contracts.base import CommandFailure, Digest, Event, Record, digest
from goldgate_contracts.lessons import Mean

REMEMBERED_DISMISSALS = 5
DROPPED, HARDENED = "dropped", "hardened"

Action = Literal["repair", "harden", "drop", "revert", "teach", "archive", "none"]
CardState = Literal["applied", "dismissed", "resolved", "superseded"]


class Change(Record):
    """From one version of something to another."""

    entity: str
    """`task:ID` and `agent:NAME:PART` have hashes for versions. `membership:ID` and `grader:NAME` a word, or ""."""
    before: str
    after: str
    edits: tuple[PartEdit, ...] = ()
    """To an agent."""

    @classmethod
    def of_agent(cls, name: str, edits: Sequence[PartEdit]) -> Self:
        before, after = (digest([getattr(edit, side) for edit in edits]) for side in ("before", "after"))
        return cls(entity=f"agent:{name}:{edits[0].label}", before=before, after=after, edits=tuple(edits))

    def undone(self) -> "Change":
        edits = tuple(PartEdit(before=edit.after, after=edit.before) for edit in self.edits)
        return Change(entity=self.entity, before=self.after, after=self.before, edits=edits)


class Comparison(Record):
    measure: str
    before: str
    after: str


class Card(Record):
    kind: str
    """The detector that opened it."""
    subject: str
    """The task, grader or agent that it is about."""
    detail: str = ""
    """For an agent, what about it. A dismissal holds for the kind, the subject and this."""
    title: str
    impact: str
    action: Action
    change: Change | None = None
    blockers: tuple[str, ...] = ()
    caution: str = ""
    """Why it takes a decision of its own."""
    rehearsal: tuple[Comparison, ...] = ()
    """Measured on a copy."""
    preview: str = ""
    findings: tuple[str, ...] = ()
    conversations: dict[str, Digest] = {}
    """Some that show it, by their ids."""
    evidence: Digest | None = None
    """The key of the repair or the lesson behind it."""
    seed: int = 0
    """Of the attack that found what it is about."""
    reverts: str | None = None


class CardOpened(Event):
    author = "curator"
    type: Literal["card-opened"] = "card-opened"
    id: str
    card: Card


class CardClosed(Event):
    """Keyed by the hash of the card's id, so a card closes once."""

    author = "curator"
    type: Literal["card-closed"] = "card-closed"
    id: str
    state: CardState
    reason: str = ""
    by: str = ""


class VersionWritten(Event):
    """Keyed by the entity and the revision, so of two racing writers one wins."""

    author = "curator"
    type: Literal["version-written"] = "version-written"
    change: Change
    revision: int
    card: str
    about: str
    action: Action
    baseline: tuple[Comparison, ...] = ()
    mean_before: Mean | None = None
    """For a lesson: that of its task type in the 30 days before."""
    evidence: Digest | None = None
    reverts: str | None = None
    by: str
    command: Digest


class DecisionRequested(Event):
    """With no cards, it only brings the inbox up to date."""

    author = "console"
    type: Literal["decision-requested"] = "decision-requested"
    decision: Literal["apply", "dismiss", "revert"] = "apply"
    cards: tuple[str, ...] = ()
    reason: str = ""
    by: str = ""


class Decided(Event):
    """Keyed like its command."""

    author = "curator"
    type: Literal["decided"] = "decided"
    refusals: dict[str, str]
    """By card. A refused decision touches nothing."""


class DecisionFailed(CommandFailure):
    author = "curator"
    type: Literal["command-failed"] = "command-failed"


def current(known: str, versions: Iterable[VersionWritten]) -> str:
    """The latest version in the line that `known` belongs to. `versions` are one entity's, in the order of the log."""
    line, head = {known}, known
    for change in (version.change for version in versions):
        if line & {change.before, change.after}:
            line, head = line | {change.before, change.after}, change.after
    return head
