"""An agent's scores: the means of its conversations', each of which is judged once."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from goldgate.log.history import History
from goldgate.operations.agents.observing import agent_history_of, malformed_of
from goldgate_contracts.conversations import (
    DIMENSIONS,
    Assessment,
    AssessmentFinished,
    AssessmentRequested,
    ConversationAssessed,
    Scores,
)
from goldgate_contracts.models import ModelSettings
from goldgate_infra.agents import mean_of


class AgentScore(Scores):
    agent: str
    coverage: str
    counts: dict[str, int]
    judges: tuple[str, ...]
    malformed: tuple[str, ...]
    conversations: tuple[Assessment, ...]


def summed(agent: str, conversations: Sequence[Assessment], malformed: Sequence[str]) -> AgentScore:
    examined = [each for each in conversations if each.reliability is not None]
    counts = {
        "conversations": len(conversations) + len(malformed),
        "examined": len(examined),
        "without_material": len(conversations) - len(examined),
        "malformed": len(malformed),
        "by_model": sum(each.experience is not None for each in examined),
    }
    coverage = "{examined} of {conversations} examined, {without_material} without material".format(**counts)
    coverage += f", {len(malformed)} malformed" * bool(malformed)
    coverage += f", only {counts['by_model']} by a model" * (0 < counts["by_model"] < len(examined))
    names = dict.fromkeys(name for each in examined for name in each.terms)
    means: dict[str, Any] = {name: mean_of(getattr(each, name) for each in examined) for name in DIMENSIONS}
    return AgentScore(
        **means,
        terms={name: mean_of(each.terms.get(name) for each in examined) or 0 for name in names},
        agent=agent,
        coverage=coverage,
        counts=counts,
        judges=tuple(sorted({each.judge for each in examined})),
        malformed=tuple(malformed),
        conversations=tuple(conversations),
    )


async def score(
    history: History,
    name: str,
    model: str | None = None,
    judge_model: str | None = None,
    budget: int | None = None,
    days: int | None = None,
) -> tuple[AgentScore, AssessmentFinished]:
    agent_history, connection = await agent_history_of(history, name), history.connection
    judge = judge_model or agent_history.agent.judge_model or model
    period = (
        agent_history.between(datetime.now(UTC) - timedelta(days=min(days, 36_500)))
        if days
        else agent_history.conversations
    )
    request = AssessmentRequested(
        conversations=tuple(each.conversation for each in period),
        models=ModelSettings(model=judge, judge_model=judge, budget=budget) if judge else None,
        trajectory_judges=agent_history.agent.trajectory_judges,
    )
    finished = await connection.command(request, AssessmentFinished)
    assessments = [
        (await connection.bus.get(ConversationAssessed, key)).event.assessment for key in finished.assessments
    ]
    return summed(name, assessments, malformed_of(await history.facts(), agent_history)), finished
