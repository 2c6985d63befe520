"""The detector for an applied card that made things worse."""

from collections.abc import Iterator

from goldgate_contracts.inbox import Card, Change, Comparison, VersionWritten
from goldgate_contracts.scorecards import ScorecardClosed
from goldgate_infra.agents import agent_histories
from goldgate_infra.facts import Facts


def worse_cards(facts: Facts) -> Iterator[Card]:
    versions = {fact.key: fact.event for fact in facts.of(VersionWritten)}
    for closed, key, _, _ in facts.of(ScorecardClosed):
        if closed.outcome == "worse" and key in versions:
            about, change = versions[key].about, versions[key].change.undone()
            if not any(later.reverts == closed.card for later in facts.versions(change.entity)):
                yield Card(
                    kind="worse",
                    subject=about,
                    detail=closed.card if change.edits else "",
                    title="An applied card made things worse",
                    impact=f"Since the card {closed.card}, {closed.reason}. Applying restores the version before it.",
                    action="revert",
                    change=change,
                    blockers=("a later change is in place: revert that first",)
                    * (not is_current(facts, about, change)),
                    rehearsal=tuple(
                        Comparison(measure=m.measure, before=m.after, after=m.before) for m in closed.measured
                    ),
                    reverts=closed.card,
                )


def is_current(facts: Facts, subject: str, change: Change) -> bool:
    """Whether what the change starts from is in place."""
    if change.edits:
        return not agent_histories(facts)[subject].agent.has_changed_under(change.edits)
    return facts.versions(change.entity)[-1].change.after == change.before
