"""Each agent as the log has it: the owner's declarations, the applied cards, and its conversations."""

from collections import defaultdict
from collections.abc import Iterable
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
from goldgate_infra.facts import Fact, Facts

MONTH, QUARTER = timedelta(days=30), timedelta(days=90)
AGENT_EVENTS: dict[type[Event], None] = dict.fromkeys((AgentDeclared, ConversationAssessed, VersionWritten))
"""What a ledger must keep for `agent_histories`."""


@dataclass
class AgentHistory:
    agent: Agent
    declared: Agent | None = None
    changed: dict[str, datetime] = field(default_factory=dict)
    """When each part last changed, unless it is as first declared."""
    conversations: list[Assessment] = field(default_factory=list)
    """The fullest version of each, the oldest first."""

    def between(self, start: datetime, end: datetime | None = None, task_type: str | None = None) -> list[Assessment]:
        within = (each for each in self.conversations if start < each.time and (not end or each.time <= end))
        return [each for each in within if task_type in (None, each.task_type)]

    def mean(self, task_type: str, start: datetime, end: datetime | None = None, judge: str = "") -> Mean:
        """By one judge, since two are not comparable. Unless it is named, that of the latest conversation."""
        judged = [each for each in self.between(start, end, task_type) if each.experience is not None]
        judge = judge or (judged[-1].judge if judged else "")
        scores = [each.experience for each in judged if each.experience and each.judge == judge]
        return Mean(task_type=task_type, value=mean_of(scores), samples=len(scores), judge=judge)

    def _declare(self, agent: Agent, time: datetime) -> None:
        """A part that the owner has changed in the file is as the file has it. The others keep what was applied."""
        if earlier := self.declared:
            labels = dict.fromkeys(part.label for part in (*earlier.parts, *agent.parts))
            pairs = (PartEdit(before=earlier.part(label), after=agent.part(label)) for label in labels)
            self._edit([edit for edit in pairs if edit.before != edit.after], time)
        parts = self.agent.parts if earlier else agent.parts
        self.agent, self.declared = agent.model_copy(update={"parts": parts}), agent

    def _edit(self, edits: Iterable[PartEdit], time: datetime) -> None:
        self.agent = self.agent.edited(edits)
        self.changed |= {edit.label: time for edit in edits}


def mean_of(scores: Iterable[float | None]) -> float | None:
    measured = [score for score in scores if score is not None]
    return round(fmean(measured), 4) if measured else None


@lru_cache(maxsize=1)
def agent_histories(facts: Facts) -> dict[str, AgentHistory]:
    found: dict[str, AgentHistory] = {}

    def of(name: str) -> AgentHistory:
        return found.get(name) or found.setdefault(name, AgentHistory(Agent(name=name)))

    changes: list[Fact[Any]] = [*facts.of(AgentDeclared), *facts.of(VersionWritten)]
    for event, _, _, time in sorted(changes, key=lambda fact: fact.sequence):
        if isinstance(event, AgentDeclared):
            of(event.agent.name)._declare(event.agent, time)
        elif isinstance(event, VersionWritten) and event.change.edits:
            of(event.about)._edit(event.change.edits, time)
    versions = defaultdict[tuple[str, str], list[Assessment]](list)
    for assessed in facts.events(ConversationAssessed):
        versions[assessed.assessment.agent, assessed.assessment.id].append(assessed.assessment)
    for assessment in sorted(map(_fullest, versions.values()), key=lambda each: (each.time, each.id)):
        of(assessment.agent).conversations.append(assessment)
    return found


def _fullest(versions: list[Assessment]) -> Assessment:
    """The longest, and of those the latest. A look without a model hides none that a model took."""
    key = max(reversed(versions), key=lambda each: each.length).conversation
    return max(reversed(versions), key=lambda each: (each.conversation == key, each.experience is not None))
