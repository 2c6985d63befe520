"""Some topics of the log, kept short in a projection and at hand in memory."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sqlmodel import Field, SQLModel, col, select

from goldgate_contracts.base import Event
from goldgate_contracts.envelope import Entry
from goldgate_infra.facts import Fact, Facts
from goldgate_infra.log import Log
from goldgate_infra.projection import Projection

E = TypeVar("E", bound=Event)
Summarizer = Callable[[Entry[Any]], tuple[str, Event]]
"""Gives an event a name, under which only the latest is kept, and takes out what is not needed."""


class Kept(SQLModel, table=True):
    topic: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    sequence: int = Field(index=True)
    key: str
    time: str
    data: str


class FactStore:
    def __init__(self, bus: Log, folder: Path, kinds: Mapping[type[Event], Summarizer | None]) -> None:
        self._bus, self._folder, self._kinds = bus, folder, kinds
        self._projection: Projection | None = None
        self._kept: dict[type[Event], dict[str, Fact[Any]]] = defaultdict(dict)
        self._facts, self._length = Facts([]), -1
        self._reading = asyncio.Lock()

    async def projection(self) -> Projection:
        self._projection = self._projection or await Projection.open(self._bus, self._folder)
        return self._projection

    async def facts(self) -> Facts:
        """Up to date. The same object for as long as none of its topics has grown."""
        async with self._reading:
            if (length := await self._bus.length()) != self._length:
                projection = await self.projection()
                if any([await self._read(projection, kind) for kind in self._kinds]):
                    self._facts = Facts(fact for kept in self._kept.values() for fact in kept.values())
                self._length = length
            return self._facts

    async def _read(self, projection: Projection, kind: type[E]) -> bool:
        await projection.catch_up(self._bus, kind, partial(self._rows, kind), view="ledger")
        kept = self._kept[kind]
        last = max((fact.sequence for fact in kept.values()), default=0)
        with projection.session() as session:
            rows = session.exec(select(Kept).where(Kept.topic == kind.topic(), col(Kept.sequence) > last)).all()
        for row in rows:
            time = datetime.fromisoformat(row.time)
            kept[row.name] = Fact(kind.model_validate_json(row.data), row.key, row.sequence, time)
        return bool(rows)

    def _rows(self, kind: type[E], sequence: int, entry: Entry[E]) -> Iterator[Kept]:
        summarizer = self._kinds[kind]
        name, event = summarizer(entry) if summarizer else (entry.key, entry.event)
        data, time = event.model_dump_json(), entry.time.isoformat()
        yield Kept(topic=kind.topic(), name=name, sequence=sequence, key=entry.key, time=time, data=data)
