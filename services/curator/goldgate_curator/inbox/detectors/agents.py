"""The detectors for agents. Each names a defect, and says how much it looked at."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import combinations
from statistics import fmean
from typing import Any, TypeVar

from goldgate_contracts.agents import Alert, KnowledgeBase, Memory, Named, Part, PartEdit, Skill, Tool
from goldgate_contracts.conversations import DIMENSIONS, Assessment, SignalKind
from goldgate_contracts.inbox import Card, Change
from goldgate_curator.likeness import SAME_SUBJECT, kinship, repeats
from goldgate_infra.agents import MONTH, QUARTER, AgentHistory, agent_histories
from goldgate_infra.facts import Facts

P = TypeVar("P", bound=Named)
_SHOWN = 5
_SIGNALS: dict[SignalKind, str] = {
    "failed_tool": "A tool fails",
    "repeat": "The agent repeats a call with the same arguments",
    "brake": "The platform has to stop the agent",
    "no_effect": "An action has no effect",
    "discarded_answer": "An answer is discarded",
    "partial_delivery": "The agent delivers only part of the work",
}


def agent_cards(facts: Facts, now: datetime) -> Iterator[Card]:
    for agent_history in agent_histories(facts).values():
        yield from _Detectors(agent_history, now).cards()


class _Detectors:
    def __init__(self, agent_history: AgentHistory, now: datetime) -> None:
        self._dossier, self._agent, self._now = agent_history, agent_history.agent, now
        self._month = agent_history.between(now - MONTH)

    def cards(self) -> Iterator[Card]:
        for detector in (
            *(self.unused_tools, self.idle_skills, self.unqueried_bases, self.weak_bases, self.ignored_alerts),
            *(self.score_drops, self.full_context, self.recurring_signals, self.severe_findings),
            *(self.twin_skills, self.repeating_memories),
        ):
            yield from detector()

    def unused_tools(self) -> Iterator[Card]:
        called = {tool for each in self._month for tool in each.marks.tools}
        unused = [tool for tool in self._open_to_doubt(Tool) if tool.name not in called]
        unused = [
            tool for tool in unused if self._dossier.changed.get(tool.label, self._now - MONTH) <= self._now - MONTH
        ]
        if self._month and len(unused) >= 2:
            impact = f"No call in {_among(self._month, 30)}, and each takes room in every request."
            yield self._archiving("unused_tools", f"{len(unused)} tools are not used", impact, unused, detail="tools")

    def idle_skills(self) -> Iterator[Card]:
        """A learned skill works through its summary, so that it is never opened shows nothing."""
        quarter = self._dossier.between(self._now - QUARTER)
        exempt = {*(name for each in quarter for name in each.marks.skills), *self._agent.platform}
        for skill in self._open_to_doubt(Skill):
            if quarter and not skill.learned and skill.name not in exempt and self._was_watched(skill, QUARTER):
                impact = f"It was not opened in {_among(quarter, 90)}."
                yield self._archiving("idle_skill", f"The skill {skill.name} is idle", impact, [skill])

    def unqueried_bases(self) -> Iterator[Card]:
        for base in self._open_to_doubt(KnowledgeBase):
            queried = self._queries(base) or any(base.tool in each.marks.tools for each in self._month)
            if self._month and not queried and self._was_watched(base, MONTH):
                impact = f"It got no query in {_among(self._month, 30)}."
                yield self._archiving("unqueried_base", f"The {base.label} is never queried", impact, [base])

    def weak_bases(self) -> Iterator[Card]:
        for base in self._open_to_doubt(KnowledgeBase):
            scores = [score for score in self._queries(base) if score is not None]
            if len(scores) >= 10 and round(fmean(scores), 6) < 0.35:
                impact = (
                    f"{len(scores)} queries in 30 days scored {fmean(scores):.2f} on average. It lacks what is asked."
                )
                yield self._card("weak_base", base.label, f"The {base.label} answers weakly", impact)

    def ignored_alerts(self) -> Iterator[Card]:
        week = self._dossier.between(self._now - timedelta(days=7))
        for alert in self._open_to_doubt(Alert):
            ignored = [firing.ignored for each in week for firing in each.alerts if firing.name == alert.name]
            if len(ignored) >= 10 and sum(ignored) / len(ignored) >= 0.8:
                impact = f"It fired {len(ignored)} times in 7 days, and {sum(ignored)} were ignored."
                yield self._archiving("ignored_alert", f"The {alert.label} is ignored", impact, [alert])

    def score_drops(self) -> Iterator[Card]:
        """Between conversations that one judge scored."""
        windows = self._dossier.between(self._now - 2 * MONTH, self._now - MONTH), self._month
        for name in DIMENSIONS:
            scored = [[each for each in window if getattr(each, name) is not None] for window in windows]
            judge = next((each.judge for each in reversed(scored[1]) if each.experience), None)
            before, after = (
                [getattr(each, name) for each in window if name == "reliability" or judge in (None, each.judge)]
                for window in scored
            )
            if min(len(before), len(after)) >= 8 and (drop := round(fmean(before) - fmean(after), 6)) >= 0.7:
                degree = "severe" if drop >= 1.2 else "moderate"
                impact = (
                    f"It was {fmean(before):.2f} in {len(before)} conversations, and is {fmean(after):.2f} in the "
                    f"{len(after)} of the last 30 days."
                )
                worst = sorted(scored[1], key=lambda each: getattr(each, name))
                yield self._card("score_drop", f"{name}, {degree}", f"A {degree} drop in {name}", impact, worst)

    def full_context(self) -> Iterator[Card]:
        windows = ((each, each.context_window or self._agent.context_window) for each in self._month)
        if full := [each for each, window in windows if window and (each.tokens or 0) / window >= 0.8]:
            impact = (
                f"It was at least 80% full in {len(full)} of {_among(self._month, 30)}. Past that, the agent forgets."
            )
            yield self._card("full_context", "context", "The context is nearly full", impact, full)

    def recurring_signals(self) -> Iterator[Card]:
        seen = defaultdict[tuple[SignalKind, str], list[tuple[Assessment, int]]](list)
        for each in self._month:
            for sign, step in {(signal.kind, signal.tool): signal.step for signal in each.marks.signals[::-1]}.items():
                seen[sign].append((each, step))
        for (kind, tool), places in seen.items():
            if len(places) >= (1 if kind == "partial_delivery" else 2):
                where = "; ".join(f"{each.id}, step {step}" for each, step in places[:_SHOWN])
                title = _SIGNALS[kind] + f": {tool}" * bool(tool)
                impact = f"In {len(places)} of {_among(self._month, 30)}: {where}."
                yield self._card("recurring_signal", f"{kind} {tool}", title, impact, [each for each, _ in places])

    def severe_findings(self) -> Iterator[Card]:
        """Lesser ones are mostly the owner's own choices. These do not age: only the owner closes them."""
        for each in self._dossier.conversations:
            for finding in {found.check: found for found in each.findings[::-1] if found.level == "severe"}.values():
                title = f"A severe safety finding: {finding.check.replace('_', ' ')}"
                impact = f"In the conversation {each.id}, at step {finding.step}: {finding.reason}"
                yield self._card("safety", f"{finding.check} {each.id}", title, impact.rstrip(".") + ".", [each])

    def twin_skills(self) -> Iterator[Card]:
        owners = {skill.name for skill in self._open_to_doubt(Skill)} - {*self._agent.platform}
        for one, other in combinations(sorted(self._agent.its(Skill), key=lambda skill: skill.name), 2):
            names = {one.name, other.name}
            by_design = names & {one.overlays, other.overlays, *self._agent.deliberate} or not names & owners
            if not by_design and kinship(one, other) >= SAME_SUBJECT:
                title = f"The skills {one.name} and {other.name} are on one subject"
                impact = "Which one the agent opens is left to chance. Merge them."
                preview = f"{one.name}: {one.summary}\n{other.name}: {other.summary}"
                yield self._card("twin_skills", f"{one.name} {other.name}", title, impact, preview=preview)

    def repeating_memories(self) -> Iterator[Card]:
        for memory in self._open_to_doubt(Memory):
            if skill := next((skill for skill in self._agent.its(Skill) if repeats(memory, skill)), None):
                title = f"The {memory.label} repeats the {skill.label}"
                yield self._archiving("repeating_memory", title, "Two copies of one rule drift apart.", [memory])

    def _open_to_doubt(self, kind: type[P]) -> list[P]:
        chosen = {*self._agent.deliberate, *(self._agent.protected if kind is Skill else ())}
        return [part for part in self._agent.its(kind) if part.name not in chosen]

    def _was_watched(self, part: Named, span: timedelta) -> bool:
        """The part has been there, and the agent observed, for all of that time."""
        first = self._dossier.conversations[0].time
        return max(first, self._dossier.changed.get(part.label, first)) <= self._now - span

    def _queries(self, base: KnowledgeBase) -> list[float | None]:
        return [
            query.score for each in self._month for query in each.marks.queries if query.base in (base.name, base.tool)
        ]

    def _archiving(self, kind: str, title: str, impact: str, parts: Sequence[Part], detail: str = "") -> Card:
        described = ((part, getattr(part, "description", "")) for part in parts)
        names = ", ".join(f"the {part.label}" + f" ({text.rstrip('.')})" * bool(text) for part, text in described)
        blockers = [
            f"the {user.label} depends on the {part.label}"
            for part in parts
            for user in self._agent.parts
            if user not in parts and user.depends_on(part)
        ]
        change = Change.of_agent(self._agent.name, [PartEdit(before=part) for part in parts])
        fields = {"action": "archive", "change": change, "blockers": blockers}
        return self._card(kind, detail or parts[0].label, title, f"{impact} Applying archives {names}.", (), **fields)

    def _card(
        self, kind: str, detail: str, title: str, impact: str, shown: Sequence[Assessment] = (), **fields: Any
    ) -> Card:
        conversations = {each.id: each.conversation for each in shown[:_SHOWN]}
        fields = {"action": "none", "conversations": conversations} | fields
        return Card(kind=kind, subject=self._agent.name, detail=detail, title=title, impact=impact, **fields)


def _among(conversations: Sequence[Assessment], days: int) -> str:
    return f"the {len(conversations)} conversation{'s' * (len(conversations) > 1)} of the last {days} days"
