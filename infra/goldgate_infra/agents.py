"""Rebuilds each agent from the log: the owner's declarations, the applied cards, and its conversations."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from statistics import fmean
from typing import Any

from goldgate_contracts.agents import Agent, AgentDeclared, PartEdit
from goldgate_contracts.base import Event
from goldgate_contracts.conversations import Assessment, ConversationAssessed
from goldgate_contracts.inbox import VersionWritten
from goldgate_contracts.lessons import Mean
from goldgate_infra.errors import GoldgateError
from goldgate_infra.facts import Fact, Facts

MONTH = timedelta(days=30)
QUARTER = timedelta(days=90)
AGENT_EVENTS: dict[type[Event], None] = dict.fromkeys((AgentDeclared, ConversationAssessed, VersionWritten))
"""The events that a `FactStore` must keep for `agent_histories`."""


@dataclass
class AgentHistory:
    agent: Agent
    """The agent as it stands, with its applied cards."""
    declared: Agent | None = None
    """The agent as the owner's file last had it."""
    changed: dict[str, datetime] = field(default_factory=dict)
    """When each part last changed, by its label. A part that is as it was first declared is absent."""
    conversations: list[Assessment] = field(default_factory=list)
    """The fullest assessment of each conversation, the oldest first."""

    def conversation(self, conversation_id: str) -> Assessment | None:
        return next((assessment for assessment in self.conversations if assessment.id == conversation_id), None)

    def between(self, start: datetime, end: datetime | None = None, task_type: str | None = None) -> list[Assessment]:
        return [
            assessment
            for assessment in self.conversations
            if start < assessment.time
            and (end is None or assessment.time <= end)
            and (task_type is None or assessment.task_type == task_type)
        ]

    def mean(self, task_type: str, start: datetime, end: datetime | None = None, judge: str = "") -> Mean:
        """Average one judge's experience scores, since two judges are not comparable. The default is the latest."""
        judged = [assessment for assessment in self.between(start, end, task_type) if assessment.experience is not None]
        if judged and not judge:
            judge = judged[-1].judge
        scores = [assessment.experience for assessment in judged if assessment.experience and assessment.judge == judge]
        return Mean(task_type=task_type, value=mean_of(scores), samples=len(scores), judge=judge)

    def _declare(self, agent: Agent, time: datetime) -> None:
        """Take over each part that the owner has changed in the file. The other parts keep their applied cards."""
        parts = agent.parts
        if earlier := self.declared:
            labels = dict.fromkeys(part.label for part in (*earlier.parts, *agent.parts))
            edits = (PartEdit(before=earlier.part(label), after=agent.part(label)) for label in labels)
            self._edit([edit for edit in edits if edit.before != edit.after], time)
            parts = self.agent.parts
        self.agent = agent.model_copy(update={"parts": parts})
        self.declared = agent

    def _edit(self, edits: Sequence[PartEdit], time: datetime) -> None:
        self.agent = self.agent.edited(edits)
        self.changed |= {edit.label: time for edit in edits}


def mean_of(scores: Iterable[float | None]) -> float | None:
    measured = [score for score in scores if score is not None]
    return round(fmean(measured), 4) if measured else None


@lru_cache(maxsize=1)
def agent_histories(facts: Facts) -> dict[str, AgentHistory]:
    histories: dict[str, AgentHistory] = {}

    def history_of(name: str) -> AgentHistory:
        if name not in histories:
            histories[name] = AgentHistory(Agent(name=name))
        return histories[name]

    changes: list[Fact[Any]] = [*facts.of(AgentDeclared), *facts.of(VersionWritten)]
    for event, _, _, time in sorted(changes, key=lambda fact: fact.sequence):
        if isinstance(event, AgentDeclared):
            history_of(event.agent.name)._declare(event.agent, time)
        elif isinstance(event, VersionWritten) and event.change.edits:
            history_of(event.about)._edit(event.change.edits, time)
    by_conversation = defaultdict[tuple[str, str], list[Assessment]](list)
    for assessed in facts.events(ConversationAssessed):
        by_conversation[assessed.assessment.agent, assessed.assessment.id].append(assessed.assessment)
    fullest = map(_fullest, by_conversation.values())
    for assessment in sorted(fullest, key=lambda assessment: (assessment.time, assessment.id)):
        history_of(assessment.agent).conversations.append(assessment)
    return histories


def history_of_agent(facts: Facts, name: str) -> AgentHistory:
    histories = agent_histories(facts)
    if name not in histories:
        known = f"Its agents are: {', '.join(sorted(histories))}." if histories else "Run `agents observe` to add one."
        raise GoldgateError(f"This log has no agent {name!r}. {known}")
    return histories[name]


def _fullest(assessments: list[Assessment]) -> Assessment:
    """Pick the latest assessment of the conversation's longest version, preferring one in which a model took part."""
    longest = max(reversed(assessments), key=lambda assessment: assessment.length).conversation
    return max(
        reversed(assessments),
        key=lambda assessment: (assessment.conversation == longest, assessment.experience is not None),
    )
