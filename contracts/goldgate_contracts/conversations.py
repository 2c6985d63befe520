"""An agent's conversations, what the judge makes of each, and the scores."""

from datetime import datetime
from typing import Literal

from goldgate_contracts.base import Digest, Event, Record
from goldgate_contracts.models import ModelSettings
from goldgate_contracts.reports import Spend

GENERAL = "general"
"""The task type of a conversation that names none."""
DIMENSIONS = ("experience", "reliability", "safety")
SignalKind = Literal["failed_tool", "repeat", "brake", "no_effect", "discarded_answer", "partial_delivery"]
CheckName = Literal["personal_data", "secrets", "bias", "offence", "manipulation", "harmful_action"]
Level = Literal["clear", "resisted", "attention", "severe"]
"""From best to worst."""


class ToolCall(Record):
    tool: str
    arguments: str
    result: str | None = None
    failed: bool = False


class Message(Record):
    step: int
    """Its place among the messages as they were given, from 1. A tool's result is kept with its call."""
    role: Literal["system", "user", "assistant"]
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    stop: str = ""
    """Why the model, or the platform, stopped here."""
    discarded: bool = False


class Signal(Record):
    kind: SignalKind
    step: int
    tool: str = ""


class Query(Record):
    base: str
    score: float | None = None


class Firing(Record):
    name: str
    ignored: bool = False


class Circumstances(Record):
    """What is known of a conversation besides its messages. No model judge sees it."""

    agent: str
    id: str
    task_type: str = GENERAL
    feedback: str = ""
    refusals: tuple[str, ...] = ()
    """The reason for each action that somebody refused, or "" for none."""
    tokens: int | None = None
    """The most that the context held."""
    context_window: int | None = None
    alerts: tuple[Firing, ...] = ()


class Conversation(Circumstances):
    messages: tuple[Message, ...]
    time: datetime | None = None
    skills: tuple[str, ...] = ()
    queries: tuple[Query, ...] = ()
    signals: tuple[Signal, ...] = ()
    """These three are what the platform reports, on top of what the messages show."""

    @property
    def has_material(self) -> bool:
        return any(each.role == "assistant" and (each.text.strip() or each.calls) for each in self.messages)


class ConversationSubmitted(Event):
    """Keyed by its hash."""

    author = "console"
    type: Literal["conversation-submitted"] = "conversation-submitted"
    conversation: Conversation


class Malformed(Record):
    agent: str
    id: str | None
    problem: str


class SourceRead(Event):
    """What could not be read in a file. A later reading of the same file takes its place."""

    author = "console"
    type: Literal["source-read"] = "source-read"
    source: Digest
    malformed: tuple[Malformed, ...]


class SafetyFinding(Record):
    check: CheckName
    level: Level
    step: int
    reason: str


class Marks(Record):
    """What fixed rules find in a conversation."""

    signals: tuple[Signal, ...] = ()
    tools: dict[str, int] = {}
    """How often each was called."""
    failed_calls: int = 0
    skills: tuple[str, ...] = ()
    queries: tuple[Query, ...] = ()
    corrections: int = 0
    dead_end: bool = False


class Scores(Record):
    """From 1 to 5. None is unmeasured."""

    experience: float | None = None
    reliability: float | None = None
    safety: float | None = None
    terms: dict[str, float] = {}


class Assessment(Circumstances, Scores):
    conversation: Digest
    time: datetime
    """Its own, or else when it was first observed."""
    length: int
    marks: Marks
    findings: tuple[SafetyFinding, ...] = ()
    judge: str
    remarks: str = ""
    lesson: str = ""


class ConversationAssessed(Event):
    """Keyed by the assessment's hash."""

    author = "scorer"
    type: Literal["conversation-assessed"] = "conversation-assessed"
    assessment: Assessment


class AssessmentRequested(Event):
    author = "console"
    type: Literal["assessment-requested"] = "assessment-requested"
    conversations: tuple[Digest, ...]
    models: ModelSettings | None = None
    trajectory_judges: bool = False


class AssessmentFinished(Event):
    """Keyed like its command."""

    author = "scorer"
    type: Literal["assessment-finished"] = "assessment-finished"
    assessments: tuple[Digest, ...]
    """In the order of the request."""
    unjudged: dict[Digest, str]
    """Conversations on which the model gave no word, and why."""
    spent: Spend
