"""The two shapes of card that the detectors for agents open."""

from collections.abc import Sequence

from goldgate_contracts.agents import Agent, Memory, Part, PartEdit, Skill
from goldgate_contracts.conversations import Assessment
from goldgate_contracts.inbox import Card, Change

MAX_EXAMPLES = 5


def notice_card(
    agent: Agent,
    *,
    kind: str,
    detail: str,
    title: str,
    impact: str,
    examples: Sequence[Assessment] = (),
    preview: str = "",
) -> Card:
    """Return a card that has nothing to apply, because only the owner can mend the defect."""
    return Card(
        kind=kind,
        subject=agent.name,
        detail=detail,
        title=title,
        impact=impact,
        action="none",
        preview=preview,
        conversations={example.id: example.conversation for example in examples[:MAX_EXAMPLES]},
    )


def archive_card(agent: Agent, parts: Sequence[Part], *, kind: str, title: str, impact: str, detail: str = "") -> Card:
    """Return a card that archives some of an agent's parts. It is blocked while another part depends on one."""
    blockers = [
        f"the {dependent.label} depends on the {part.label}"
        for part in parts
        for dependent in agent.parts
        if dependent not in parts and dependent.depends_on(part)
    ]
    return Card(
        kind=kind,
        subject=agent.name,
        detail=detail or parts[0].label,
        title=title,
        impact=f"{impact} Applying archives {', '.join(map(_describe, parts))}.",
        action="archive",
        change=Change.of_agent(agent.name, [PartEdit(before=part) for part in parts]),
        blockers=tuple(blockers),
    )


def describe_period(conversations: Sequence[Assessment], days: int) -> str:
    """Say how much a detector looked at, since every figure must show its coverage."""
    noun = "conversations" if len(conversations) > 1 else "conversation"
    return f"the {len(conversations)} {noun} of the last {days} days"


def _describe(part: Part) -> str:
    if isinstance(part, Skill | Memory) or not part.description:
        return f"the {part.label}"
    return f"the {part.label} ({part.description.rstrip('.')})"
