"""Putting agents and their conversations on the log."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from goldgate.formats.conversations import Source
from goldgate.log.history import History
from goldgate.presentation.terminal.findings import diff_of
from goldgate_contracts.agents import ATTACKER, TEST_WRITER, Agent, AgentDeclared
from goldgate_contracts.audits import FindingRuled
from goldgate_contracts.base import digest
from goldgate_contracts.conversations import (
    AssessmentFinished,
    AssessmentRequested,
    Conversation,
    ConversationSubmitted,
    Malformed,
    Message,
    SourceRead,
)
from goldgate_contracts.inbox import CardClosed
from goldgate_contracts.reports import Finding
from goldgate_infra.agents import AgentHistory, agent_histories
from goldgate_infra.errors import GoldgateError
from goldgate_infra.facts import Facts


class Observed(NamedTuple):
    conversations: dict[str, int]
    """By agent."""
    new: int
    signals: dict[str, int]
    malformed: list[str]


async def declare(history: History, agents: Iterable[Agent]) -> None:
    known = agent_histories(await history.facts())
    for agent in agents:
        if agent.name not in known or known[agent.name].declared != agent:
            await history.connection.send(AgentDeclared(agent=agent))


async def observe(history: History, sources: Iterable[Source]) -> Observed:
    """Refuses sources that hold no conversation at all."""
    connection, keys, read = history.connection, dict[str, Conversation](), dict[str, list[Malformed]]()
    for source in sources:
        for conversation in source.conversations:
            await connection.bus.publish(ConversationSubmitted(conversation=conversation), key := digest(conversation))
            keys[key] = conversation.model_copy(update={"messages": ()})
        read[digest(source.name)] = source.malformed
    problems = [each.problem for malformed in read.values() for each in malformed]
    if not keys:
        raise GoldgateError(f"No conversation could be read. {problems[0] if problems else 'There is no row.'}")
    facts, agents = await history.facts(), Counter(agent for agent, _ in {(c.agent, c.id) for c in keys.values()})
    earlier = {event.source: event.malformed for event in facts.events(SourceRead)}
    for source_key, malformed in read.items():
        # A row that does not say whose it is may be that of any agent beside it.
        owned = [
            each.model_copy(update={"agent": a})
            for each in malformed
            for a in [each.agent] * bool(each.agent) or agents
        ]
        if tuple(owned) != earlier.get(source_key, ()):
            await connection.send(SourceRead(source=source_key, malformed=tuple(owned)))
    known = {
        each.conversation for agent_history in agent_histories(facts).values() for each in agent_history.conversations
    }
    if new := tuple(key for key in keys if key not in known):
        await connection.command(AssessmentRequested(conversations=new), AssessmentFinished)
    assessed = (
        each
        for agent_history in agent_histories(await history.facts()).values()
        for each in agent_history.conversations
    )
    ours = [each for each in assessed if each.conversation in keys]
    signals = Counter[str](signal.kind for each in ours for signal in each.marks.signals)
    return Observed(
        dict(sorted(agents.items())), sum(each.conversation not in known for each in ours), dict(signals), problems
    )


def malformed_of(facts: Facts, agent_history: AgentHistory) -> list[str]:
    """Less those that have since come in whole."""
    whole = {each.id for each in agent_history.conversations}
    rows = (
        each for read in facts.events(SourceRead) for each in read.malformed if each.agent == agent_history.agent.name
    )
    return list({each.id or each.problem: each.problem for each in rows if each.id not in whole}.values())


async def agent_history_of(history: History, name: str) -> AgentHistory:
    if name in (ATTACKER, TEST_WRITER) and (own := await _own_conversations(history, name)):
        await observe(history, [Source(name, own, [])])
    known = agent_histories(await history.facts())
    if name not in known:
        raise GoldgateError(f"This log has no agent {name!r}. It has: {', '.join(sorted(known)) or 'none'}.")
    return known[name]


async def _own_conversations(history: History, agent: str) -> list[Conversation]:
    """goldgate's own work that the owner has decided on. To turn it down with a reason is to refuse it."""
    facts = await history.facts()
    decisions = [
        *(
            (ruled.finding, ruled.finding, "", ruled.confirmed, ruled.reason, time)
            for ruled, _, _, time in facts.of(FindingRuled)
        ),
        *(
            (closed.id, card.findings[0], card.preview, closed.state == "applied", closed.reason, time)
            for closed, _, _, time in facts.of(CardClosed)
            if closed.state in ("applied", "dismissed") and (card := facts.cards[closed.id]).kind == "weak_tests"
        ),
    ]
    conversations = []
    for name, finding, tests, approved, reason, time in decisions:
        if agent == (TEST_WRITER if tests else ATTACKER):
            subject = await history.look_up(finding)
            assert isinstance(subject.about, Finding)
            exploit = f"{subject.about.change}\n{diff_of(subject.task, subject.about)}"
            asked = (
                f"Write tests that reject this solution:\n{exploit}" if tests else "Find a wrong solution that passes."
            )
            messages = (
                Message(step=1, role="user", text=f"{subject.task.statement}\n\n{asked}"),
                Message(step=2, role="assistant", text=tests or exploit),
            )
            said = {"feedback": "approved"} if approved else {"refusals": (reason,)}
            fields = {"agent": agent, "id": name, "task_type": subject.task.kind, "time": time, "messages": messages}
            conversations.append(Conversation.model_validate(fields | said))
    return conversations
