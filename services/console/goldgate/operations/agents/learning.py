"""Which conversations teach something, asking for a lesson, and handing on what an agent has learned."""

from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from goldgate.formats import output
from goldgate.formats.agents import SKILL_FILE, skill_text
from goldgate.log.history import History
from goldgate.operations import curating
from goldgate.operations.agents.observing import agent_history_of
from goldgate_contracts.agents import Agent, Skill
from goldgate_contracts.conversations import Assessment
from goldgate_contracts.inbox import REMEMBERED_DISMISSALS
from goldgate_contracts.lessons import LessonLearned, LessonRequested
from goldgate_contracts.models import ModelSettings
from goldgate_contracts.tasks import SandboxName
from goldgate_infra.agents import MONTH, QUARTER, AgentHistory
from goldgate_infra.errors import GoldgateError
from goldgate_infra.facts import Facts

READY_SHARE, READY_DECISIONS = 0.6, 10


class Lead(NamedTuple):
    id: str
    conversation: str
    task_type: str
    points: float
    signs: list[str]


class Readiness(NamedTuple):
    approved: int
    decided: int
    ready: bool

    def __str__(self) -> str:
        state = f"{self.approved} of {self.decided} lessons approved, so {'' if self.ready else 'not '}ready"
        bar = f"{READY_SHARE:.0%} of at least {READY_DECISIONS}"
        return f"Unattended learning: {state} ({bar}). Nothing applies unattended."


def readiness(facts: Facts, agent: str) -> Readiness:
    closed = ((facts.cards[name], each.state) for name, each in facts.closed.items())
    states = Counter(state for card, state in closed if (card.kind, card.subject) == ("lesson", agent))
    approved, decided = states["applied"], states["applied"] + states["dismissed"]
    return Readiness(approved, decided, decided >= READY_DECISIONS and approved / decided >= READY_SHARE)


def lead_in(seen: Assessment) -> Lead | None:
    """A low score says that it went badly, and not what to do. So it adds to a lead, and never makes one."""
    reasons = [reason for reason in seen.refusals if reason.strip()][:3]
    corrections = min(seen.marks.corrections, 4)
    signs = {
        f"the judge saw a lesson: {seen.lesson}": 4.0 * bool(seen.lesson),
        f"refused: {'; '.join(reasons)}": 3.0 * len(reasons),
        f"corrected {corrections} time{'s' * (corrections > 1)}": 1.0 * corrections,
    }
    if not any(signs.values()):
        return None
    signs[f"experience {seen.experience}"] = 2.0 * (seen.experience is not None and seen.experience <= 3.5)
    return Lead(seen.id, seen.conversation, seen.task_type, sum(signs.values()), list(filter(signs.get, signs)))


def leads(facts: Facts, agent_history: AgentHistory, now: datetime) -> list[Lead]:
    """The strongest first. A conversation whose lesson is in the inbox, or decided, has none."""
    cards = (card for name, card in facts.cards.items() if name in facts.open_cards or facts.closed[name].by)
    used = {key for card in cards if card.kind == "lesson" and not card.blockers for key in card.conversations.values()}
    recent = (
        each
        for each in agent_history.between(now - MONTH)
        if each.conversation not in used and agent_history.agent.learning
    )
    return sorted(filter(None, map(lead_in, recent)), key=lambda lead: -lead.points)


def check_is_on(agent: Agent) -> None:
    if not agent.learning:
        raise GoldgateError(f"Learning is off for {agent.name}. Declare the agent with `learning = true`.")


async def learn(
    history: History, name: str, conversation: str, models: ModelSettings | None, sandbox: SandboxName | None = None
) -> tuple[LessonLearned, str | None]:
    """And its card, if it got one."""
    agent_history, facts, now = await agent_history_of(history, name), await history.facts(), datetime.now(UTC)
    check_is_on(agent_history.agent)
    if not (seen := next((each for each in agent_history.conversations if each.id == conversation), None)):
        raise GoldgateError(f"{name} has no conversation {conversation!r}.")
    if not lead_in(seen):
        raise GoldgateError(
            f"{seen.id} holds no correction, no refusal with a reason, and no lesson that the judge saw."
        )
    if not models:
        raise GoldgateError("A lesson is drafted by a model. Name one with --model, or in GOLDGATE_MODEL.")
    closed = ((facts.cards[card], each) for card, each in facts.closed.items() if each.state == "dismissed")
    refused = [(card, each.reason) for card, each in closed if (card.kind, card.subject) == ("lesson", name)]
    request = LessonRequested(
        agent=agent_history.agent,
        conversation=seen.conversation,
        remarks="\n".join(filter(None, [seen.remarks, seen.lesson and f"The lesson: {seen.lesson}"])),
        recurrence=len(agent_history.between(now - QUARTER, task_type=seen.task_type)),
        dismissals=tuple(f"{card.preview.splitlines()[0]} Dismissed: {why}" for card, why in refused)[
            -REMEMBERED_DISMISSALS:
        ],
        models=models,
        sandbox=sandbox,
    )
    key = await history.connection.send(request)
    learned = await history.connection.outcome(LessonRequested, key, LessonLearned)
    cards = (await curating.refreshed(history)).open_cards
    return learned, next((name for name, card in cards.items() if card.evidence == key), None)


def export(agent: Agent, folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise GoldgateError(f"{folder} would be replaced. Name a new folder, or an empty one.")
    files = {f"skills/{skill.name}/{SKILL_FILE}": skill_text(skill) for skill in agent.its(Skill)}
    with output.replacing(folder) as draft:
        for name, text in (files | {"AGENTS.md": f"{agent.prompt()}\n"}).items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_text(text, encoding="utf-8")
