"""Which cards to open and close, and what an owner's decision may write. Pure functions of the log."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime

from goldgate_contracts.audits import FindingRuled
from goldgate_contracts.base import digest
from goldgate_contracts.inbox import Card, CardClosed, CardOpened, DecisionRequested, VersionWritten
from goldgate_contracts.lessons import LessonLearned, Mean
from goldgate_curator.inbox.detectors.agents import agent_cards
from goldgate_curator.inbox.detectors.lessons import lesson_cards
from goldgate_curator.inbox.detectors.scorecards import is_current, worse_cards
from goldgate_curator.inbox.detectors.tasks import harness_cards, looks, task_cards
from goldgate_infra.agents import MONTH, agent_histories
from goldgate_infra.facts import Facts


class RefusalError(Exception):
    pass


def detect(facts: Facts, now: datetime) -> Iterable[Card]:
    return (
        *task_cards(facts),
        *harness_cards(facts),
        *worse_cards(facts),
        *agent_cards(facts, now),
        *lesson_cards(facts),
    )


def reconcile(facts: Facts, detected: Iterable[Card]) -> Iterator[CardOpened | CardClosed]:
    """What makes the open cards those that the detectors ask for, less those that the owner has dismissed."""
    closed = [(facts.cards[name], closing.state) for name, closing in facts.closed.items()]
    dismissed = {_topic(card) for card, state in closed if state == "dismissed"}
    generations = Counter(_identity(card) for card, _ in closed)
    wanted = {_identity(card): card for card in detected if _topic(card) not in dismissed}
    still_open = {_identity(card) for card in facts.open_cards.values()}
    topics, seen = set(map(_topic, wanted.values())), looks(facts)
    applied = {version.card: version.by for version in facts.events(VersionWritten) if version.card != version.reverts}
    opened_at = {fact.event.id: fact.sequence for fact in facts.of(CardOpened)}
    rejected = {ruled.finding for ruled in facts.events(FindingRuled) if not ruled.confirmed}
    for name, card in facts.open_cards.items():
        if name in applied:  # The version was written, and the curator stopped before it closed the card.
            yield CardClosed(id=name, state="applied", by=applied[name])
        elif _identity(card) not in wanted:
            audited_again = card.subject not in seen or seen[card.subject][-1].sequence > opened_at[name]
            gone = _topic(card) not in topics and audited_again and not rejected & set(card.findings)
            yield CardClosed(id=name, state="resolved" if gone else "superseded")
    for identity, card in wanted.items():
        if identity not in still_open:
            yield CardOpened(id=digest(identity, generations[identity])[:12], card=card)


def decide(
    facts: Facts, request: DecisionRequested, name: str, command: str, now: datetime
) -> VersionWritten | CardClosed:
    """The one event that carries the decision out. `facts` must be reconciled, so that a stale card is closed."""
    if name not in facts.cards:
        raise RefusalError("there is no such card")
    if request.decision == "revert":
        return _reverting(facts, name, request.by, command)
    name = _reopened(facts, name)
    card = facts.cards[name]
    if closing := facts.closed.get(name):
        stale = f"it is {closing.state}: {card.subject} has changed since it was proposed"
        raise RefusalError(f"it is {closing.state} already" if closing.state in ("applied", "dismissed") else stale)
    if request.decision == "dismiss":
        if not request.reason.strip():
            raise RefusalError("a dismissal takes a reason")
        return CardClosed(id=name, state="dismissed", reason=request.reason, by=request.by)
    if card.blockers or not card.change:
        raise RefusalError(f"it is blocked: {card.blockers[0]}" if card.blockers else "it has nothing to apply")
    return VersionWritten(
        change=card.change,
        revision=len(facts.versions(card.change.entity)) + 1,
        card=name,
        about=card.subject,
        baseline=card.rehearsal,
        mean_before=_mean_before(facts, card, now),
        by=request.by,
        command=command,
        **card.model_dump(include={"action", "evidence", "reverts"}),
    )


def _mean_before(facts: Facts, card: Card, now: datetime) -> Mean | None:
    learned = next((fact.event for fact in facts.of(LessonLearned) if fact.key == card.evidence), None)
    return agent_histories(facts)[learned.agent].mean(learned.task_type, now - MONTH, now) if learned else None


def _reverting(facts: Facts, name: str, by: str, command: str) -> VersionWritten:
    card = facts.cards[name]
    history = facts.versions(card.change.entity) if card.change else []
    if not card.change or not any(version.card == name for version in history):
        raise RefusalError("it was never applied")
    change = card.change.undone()
    if not is_current(facts, card.subject, change):
        raise RefusalError("it is reverted already, or a later change is in place")
    written = {"card": name, "reverts": name, "about": card.subject, "by": by, "command": command}
    return VersionWritten.model_validate(written | {"change": change, "revision": len(history) + 1, "action": "revert"})


def _reopened(facts: Facts, name: str) -> str:
    """A card comes back under a new id when it is reverted, or if only its figures move. The old id reaches it."""
    state, old = name in facts.closed and facts.closed[name].state, facts.cards[name]
    if state != ("applied" if old.change else "superseded"):
        return name
    same = _identity if old.change else _topic
    return next((other for other, card in facts.open_cards.items() if same(card) == same(old)), name)


def _topic(card: Card) -> tuple[str, str, str]:
    return card.kind, card.subject, card.detail


def _identity(card: Card) -> tuple[object, ...]:
    """An agent's cards quote figures, which must not go stale."""
    change = card.change and (card.change.entity, card.change.before, card.change.after)
    return (
        *_topic(card),
        change,
        card.blockers,
        card.reverts,
        card.evidence,
        card.detail and not card.change and card.impact,
    )
