"""The detector that proposes to revert an applied card whose scorecard shows that it made things worse."""

from collections.abc import Iterator

from goldgate_contracts.inbox import Card, Change, Comparison, VersionWritten
from goldgate_contracts.scorecards import ScorecardClosed
from goldgate_infra.agents import agent_histories
from goldgate_infra.facts import Facts


def revert_cards(facts: Facts) -> Iterator[Card]:
    versions = {fact.key: fact.event for fact in facts.of(VersionWritten)}
    for fact in facts.of(ScorecardClosed):
        scorecard = fact.event
        version = versions.get(fact.key)  # A scorecard is keyed like the version that it measures.
        if scorecard.outcome != "worse" or not version:
            continue
        change = version.change.undone()
        if any(later.reverts == scorecard.card for later in facts.versions(change.entity)):
            continue
        is_blocked = not can_apply(facts, version.about, change)
        yield Card(
            kind="worse",
            subject=version.about,
            detail=scorecard.card if change.edits else "",
            title="An applied card made things worse",
            impact=f"Since the card {scorecard.card}, {scorecard.reason}. Applying restores the version before it.",
            action="revert",
            change=change,
            blockers=("a later change is in place: revert that first",) if is_blocked else (),
            rehearsal=tuple(
                Comparison(measure=figure.measure, before=figure.after, after=figure.before)
                for figure in scorecard.measured
            ),
            reverts=scorecard.card,
        )


def can_apply(facts: Facts, subject: str, change: Change) -> bool:
    """Return whether the version that the change starts from is the one in place."""
    if change.edits:
        return not agent_histories(facts)[subject].agent.has_changed_under(change.edits)
    return facts.versions(change.entity)[-1].change.after == change.before
