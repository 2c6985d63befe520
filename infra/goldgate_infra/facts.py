"""Holds events by their type and in the order of the log, whatever order they were read in."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Generic, NamedTuple, TypeVar

from goldgate_contracts.base import Event
from goldgate_contracts.inbox import CardClosed, CardOpened, VersionWritten, current

E = TypeVar("E", bound=Event)


class Fact(NamedTuple, Generic[E]):
    event: E
    key: str
    sequence: int
    time: datetime


class Facts:
    def __init__(self, facts: Iterable[Fact[Any]]) -> None:
        self._by_kind = defaultdict[type[Event], list[Fact[Any]]](list)
        for _, fact in sorted({fact.sequence: fact for fact in facts}.items()):
            self._by_kind[type(fact.event)].append(fact)
        self._versions = defaultdict[str, list[VersionWritten]](list)
        for version in self.events(VersionWritten):
            self._versions[version.change.entity].append(version)
        self.cards = {opened.id: opened.card for opened in self.events(CardOpened)}
        self.closed = {closed.id: closed for closed in self.events(CardClosed)}
        self.open_cards = {name: card for name, card in self.cards.items() if name not in self.closed}

    def of(self, kind: type[E]) -> list[Fact[E]]:
        return self._by_kind.get(kind, [])

    def events(self, kind: type[E]) -> list[E]:
        return [fact.event for fact in self.of(kind)]

    def versions(self, entity: str) -> list[VersionWritten]:
        return self._versions.get(entity, [])

    def current(self, entity: str, known: str = "") -> str:
        return current(known, self.versions(entity))
