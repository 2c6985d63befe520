"""The detectors for an agent's tools, skills, knowledge bases, alerts and memories that do not earn their place."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import combinations
from statistics import fmean
from typing import TypeVar

from goldgate_contracts.agents import Agent, Alert, KnowledgeBase, Memory, Named, Skill, Tool
from goldgate_contracts.conversations import Assessment
from goldgate_contracts.inbox import Card
from goldgate_curator.inbox.detectors.agent_cards import archive_card, describe_period, notice_card
from goldgate_curator.likeness import SAME_SUBJECT, repeats, skill_similarity
from goldgate_infra.agents import MONTH, QUARTER, AgentHistory

P = TypeVar("P", bound=Named)
_MIN_UNUSED_TOOLS = 2
_MIN_QUERIES = 10
_WEAK_QUERY_SCORE = 0.35
_MIN_FIRINGS = 10
_IGNORED_SHARE = 0.8


def unused_part_cards(history: AgentHistory, now: datetime) -> Iterator[Card]:
    for detector in _unused_tools, _idle_skills, _unqueried_bases, _weak_bases, _ignored_alerts:
        yield from detector(history, now)


def duplicate_part_cards(history: AgentHistory) -> Iterator[Card]:
    yield from _twin_skills(history.agent)
    yield from _repeating_memories(history.agent)


def _unused_tools(history: AgentHistory, now: datetime) -> Iterator[Card]:
    start = now - MONTH
    month = history.between(start)
    called = {tool for conversation in month for tool in conversation.marks.tools}
    changed_lately = {label for label, time in history.changed.items() if time > start}
    unused = [
        tool
        for tool in _questionable(history.agent, Tool)
        if tool.name not in called and tool.label not in changed_lately
    ]
    if month and len(unused) >= _MIN_UNUSED_TOOLS:
        yield archive_card(
            history.agent,
            unused,
            kind="unused_tools",
            detail="tools",
            title=f"{len(unused)} tools are not used",
            impact=f"No call in {describe_period(month, 30)}, and each takes room in every request.",
        )


def _idle_skills(history: AgentHistory, now: datetime) -> Iterator[Card]:
    """Find skills that are never opened. A learned skill is exempt, because its summary alone does the work."""
    quarter = history.between(now - QUARTER)
    opened = {name for conversation in quarter for name in conversation.marks.skills}
    for skill in _questionable(history.agent, Skill):
        if skill.learned or skill.name in opened or skill.name in history.agent.platform:
            continue
        if quarter and _observed_since(history, skill, now - QUARTER):
            impact = f"It was not opened in {describe_period(quarter, 90)}."
            title = f"The skill {skill.name} is idle"
            yield archive_card(history.agent, [skill], kind="idle_skill", title=title, impact=impact)


def _unqueried_bases(history: AgentHistory, now: datetime) -> Iterator[Card]:
    month = history.between(now - MONTH)
    for base in _questionable(history.agent, KnowledgeBase):
        queried = _query_scores(base, month) or any(base.tool in conversation.marks.tools for conversation in month)
        if month and not queried and _observed_since(history, base, now - MONTH):
            impact = f"It got no query in {describe_period(month, 30)}."
            title = f"The {base.label} is never queried"
            yield archive_card(history.agent, [base], kind="unqueried_base", title=title, impact=impact)


def _weak_bases(history: AgentHistory, now: datetime) -> Iterator[Card]:
    month = history.between(now - MONTH)
    for base in _questionable(history.agent, KnowledgeBase):
        scores = [score for score in _query_scores(base, month) if score is not None]
        if len(scores) >= _MIN_QUERIES and round(fmean(scores), 6) < _WEAK_QUERY_SCORE:
            impact = f"{len(scores)} queries in 30 days scored {fmean(scores):.2f} on average. It lacks what is asked."
            title = f"The {base.label} answers weakly"
            yield notice_card(history.agent, kind="weak_base", detail=base.label, title=title, impact=impact)


def _ignored_alerts(history: AgentHistory, now: datetime) -> Iterator[Card]:
    week = history.between(now - timedelta(days=7))
    for alert in _questionable(history.agent, Alert):
        firings = [firing for conversation in week for firing in conversation.alerts if firing.name == alert.name]
        ignored = sum(firing.ignored for firing in firings)
        if len(firings) >= _MIN_FIRINGS and ignored / len(firings) >= _IGNORED_SHARE:
            impact = f"It fired {len(firings)} times in 7 days, and {ignored} were ignored."
            title = f"The {alert.label} is ignored"
            yield archive_card(history.agent, [alert], kind="ignored_alert", title=title, impact=impact)


def _twin_skills(agent: Agent) -> Iterator[Card]:
    editable = {skill.name for skill in _questionable(agent, Skill)} - set(agent.platform)
    for first, second in combinations(sorted(agent.its(Skill), key=lambda skill: skill.name), 2):
        names = {first.name, second.name}
        is_intended = bool(names & {first.overlays, second.overlays, *agent.deliberate})
        if names & editable and not is_intended and skill_similarity(first, second) >= SAME_SUBJECT:
            yield notice_card(
                agent,
                kind="twin_skills",
                detail=f"{first.name} {second.name}",
                title=f"The skills {first.name} and {second.name} are on one subject",
                impact="Which one the agent opens is left to chance. Merge them.",
                preview=f"{first.name}: {first.summary}\n{second.name}: {second.summary}",
            )


def _repeating_memories(agent: Agent) -> Iterator[Card]:
    for memory in _questionable(agent, Memory):
        skill = next((skill for skill in agent.its(Skill) if repeats(memory, skill)), None)
        if skill:
            title = f"The {memory.label} repeats the {skill.label}"
            impact = "Two copies of one rule drift apart."
            yield archive_card(agent, [memory], kind="repeating_memory", title=title, impact=impact)


def _questionable(agent: Agent, part_type: type[P]) -> list[P]:
    """Return the parts of one type that the owner has neither marked as deliberate nor protected."""
    exempt = set(agent.deliberate)
    if part_type is Skill:
        exempt.update(agent.protected)
    return [part for part in agent.its(part_type) if part.name not in exempt]


def _observed_since(history: AgentHistory, part: Named, start: datetime) -> bool:
    """Return whether the agent has been observed, with this part as it is, ever since `start`."""
    first_observed = history.conversations[0].time
    return max(first_observed, history.changed.get(part.label, first_observed)) <= start


def _query_scores(base: KnowledgeBase, conversations: Sequence[Assessment]) -> list[float | None]:
    queries = (query for conversation in conversations for query in conversation.marks.queries)
    return [query.score for query in queries if query.base in (base.name, base.tool)]
