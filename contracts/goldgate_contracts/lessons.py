"""Learning from one conversation. Nothing here changes an agent: a lesson becomes a card, which the owner may apply."""

from typing import Literal

from goldgate_contracts.agents import Agent, PartEdit
from goldgate_contracts.base import Digest, Event, Record
from goldgate_contracts.models import ModelSettings
from goldgate_contracts.reports import Spend
from goldgate_contracts.tasks import SandboxName


class LessonRequested(Event):
    author = "console"
    type: Literal["lesson-requested"] = "lesson-requested"
    agent: Agent
    conversation: Digest
    remarks: str
    """The judge's."""
    recurrence: int
    dismissals: tuple[str, ...]
    models: ModelSettings
    sandbox: SandboxName | None = None


class Lesson(Record):
    """What is left of the model's proposal after the fixed rules."""

    edits: tuple[PartEdit, ...] = ()
    """None if there is nothing to propose."""
    reason: str
    notes: tuple[str, ...] = ()
    """What the rules did, or would have done."""


class Trial(Record):
    """One question of the battery, put to the agent as it is and to the copy. None is inconclusive."""

    question: str
    before: bool | None = None
    after: bool | None = None
    expected: str = ""
    answers: tuple[str, ...] = ()
    problem: str = ""


class LessonLearned(Event):
    """Keyed like its command."""

    author = "scorer"
    type: Literal["lesson-learned"] = "lesson-learned"
    agent: str
    conversation: Digest
    conversation_id: str
    task_type: str
    lesson: Lesson
    trials: tuple[Trial, ...] = ()
    spent: Spend


class Mean(Record):
    """The experience in one task type."""

    task_type: str
    value: float | None
    samples: int
    judge: str
