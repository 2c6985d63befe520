"""Passes on the owner's decisions on cards, and the owner's rulings on findings."""

from collections.abc import Sequence
from typing import Any, Literal

from goldgate.log.connection import Connection
from goldgate.log.history import History
from goldgate_contracts.audits import FindingRuled, ruling_key
from goldgate_contracts.inbox import Decided, DecisionRequested, RoutineCardsListed, RoutineCardsRequested
from goldgate_contracts.reports import CONFIRMED_BY_OWNER, Finding, Survivor
from goldgate_infra.errors import GoldgateError
from goldgate_infra.facts import Facts

DecisionName = Literal["apply", "dismiss", "revert"]


async def decide(
    connection: Connection, decision: DecisionName, card_ids: Sequence[str], *, by: str, reason: str = ""
) -> dict[str, str]:
    """Return the curator's reason for each card on which it refused the decision."""
    request = DecisionRequested(decision=decision, cards=tuple(card_ids), reason=reason, by=by)
    return (await connection.command(request, Decided)).refusals


async def routine_card_ids(connection: Connection) -> list[str]:
    """Ask the curator which cards `apply --all` may apply."""
    return list((await connection.command(RoutineCardsRequested(), RoutineCardsListed)).cards)


async def refresh_inbox(history: History) -> Facts:
    """Have the curator bring the inbox up to date, and return the facts after that."""
    await history.connection.command(DecisionRequested(), Decided)
    return await history.facts()


async def rule(
    history: History, finding_id: str, *, confirmed: bool, by: str, reason: str = "", witness: str = ""
) -> None:
    """A survivor may be confirmed again with another `witness`, in case the last one showed nothing."""
    about = (await history.look_up(finding_id)).about
    if not isinstance(about, Finding | Survivor):
        raise GoldgateError(
            f"{finding_id} is not a finding on a task. `show TASK` prints the ids of a task's findings and survivors."
        )
    if witness and not (confirmed and (isinstance(about, Survivor) or about.reason == CONFIRMED_BY_OWNER)):
        raise GoldgateError("A witness goes only with the confirmation of a survivor.")
    ruling = FindingRuled(finding=finding_id, confirmed=confirmed, reason=reason, by=by, witness=witness)
    bus = history.connection.bus
    first = (await bus.publish(ruling, ruling_key(finding_id))).event
    if first.confirmed != confirmed:
        ruled = "confirmed" if first.confirmed else "rejected"
        raise GoldgateError(f"{first.by} has already {ruled} the finding {finding_id}, and a ruling cannot be changed.")
    if witness:
        rulings = [each for each in (await history.facts()).events(FindingRuled) if each.finding == finding_id]
        if rulings[-1].witness != witness:
            await bus.publish(ruling, ruling_key(finding_id, len(rulings)))


def cards_as_json(facts: Facts) -> dict[str, Any]:
    """Return what `inbox --json` writes."""
    open_cards = [{"id": card_id} | card.model_dump() for card_id, card in facts.open_cards.items()]
    closed_cards = [
        {
            "id": card_id,
            "kind": facts.cards[card_id].kind,
            "subject": facts.cards[card_id].subject,
            "state": closed.state,
            "reason": closed.reason,
            "by": closed.by,
        }
        for card_id, closed in facts.closed.items()
    ]
    return {"cards": open_cards, "closed": closed_cards}
