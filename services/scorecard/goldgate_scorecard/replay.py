"""Recomputes the scorecard's outcomes and measurements from an exported log."""

from collections.abc import AsyncIterator
from pathlib import Path

from goldgate_contracts.impact import ImpactMeasured, ImpactRequested
from goldgate_contracts.inbox import VersionWritten
from goldgate_contracts.scorecards import ComparisonRequested, ScorecardClosed, VersionsCompared
from goldgate_infra.agents import agent_histories
from goldgate_infra.exported import ExportedLog
from goldgate_infra.fact_store import FactStore
from goldgate_infra.facts import Facts
from goldgate_infra.replaying import Check, replay_main
from goldgate_scorecard import outcomes
from goldgate_scorecard.inflation import measure
from goldgate_scorecard.keeper import KINDS


async def replay(log: ExportedLog, scratch: Path) -> AsyncIterator[Check]:
    facts = await FactStore(log, scratch, KINDS).facts()
    yield "projection", None
    requests = [entry async for _, entry in log.scan(ComparisonRequested, after=0)]
    lessons = {fact.key: fact for fact in facts.of(VersionWritten) if fact.event.mean_before}
    for closed, key, sequence, _ in facts.of(ScorecardClosed):
        if closed.measured and key in lessons:
            then = Facts(fact for kind in KINDS for fact in facts.of(kind) if fact.sequence < sequence)
            again = outcomes.of_lesson(lessons[key], agent_histories(then)[lessons[key].event.about], is_final=True)
            same = bool(again and again.outcome == closed.outcome)
            yield "scorecard", None if same else f"the evidence does not make the card {closed.card} {closed.outcome}"
        elif closed.measured:
            asked = (each.key for each in requests if each.cause == VersionWritten.subject(key))
            evidence = [found.event for each in asked if (found := await log.find(VersionsCompared, each))]
            same = any(outcomes.of_repair(closed.card, each).outcome == closed.outcome for each in evidence)
            yield "scorecard", None if same else f"the evidence does not make the card {closed.card} {closed.outcome}"
    async for _, entry in log.scan(ImpactMeasured, after=0):
        effect = measure((await log.get(ImpactRequested, entry.key)).event).effect_pp
        yield "impact", None if effect == entry.event.effect_pp else f"the impact {entry.key[:12]} is {effect}"


if __name__ == "__main__":
    replay_main("scorecard", replay)
