"""Files of conversations. A row that is malformed is named and skipped."""

import os
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AliasChoices, BeforeValidator, Field, ValidationError

from goldgate.formats import trajectories
from goldgate.formats.chat import ChatMessage, Loose, Usage, messages_of
from goldgate.formats.fields import Id, StoredList, Text, first_problem
from goldgate.formats.rows import InputError, Row, read_rows
from goldgate_contracts.base import digest
from goldgate_contracts.conversations import GENERAL, Conversation, Firing, Malformed, Message, Query, Signal

_SUFFIXES = (".jsonl", ".jsonl.gz", ".traj.json")


def _said(value: Any) -> Any:
    """People store a rating, a comment, or an object that has both."""
    parts = value.values() if isinstance(value, dict) else [value]
    return ": ".join(str(part) for part in parts if part not in (None, ""))


def _reasons(value: Any) -> Any:
    refusals = value if isinstance(value, list) else [value]
    return [(each.get("reason") or "") if isinstance(each, dict) else each for each in refusals]


def _usage(value: Any) -> Any:
    return value if isinstance(value, dict) else {"total_tokens": value}


class _Query(Loose):
    base: Text
    score: Annotated[float, Field(ge=0, le=1)] | None = None


class _Row(Loose):
    id: Id
    agent: Id
    messages: Annotated[list[ChatMessage], StoredList]
    system: Any = ""
    time: datetime | None = Field(None, validation_alias=AliasChoices("time", "timestamp", "created_at"))
    task_type: Text = GENERAL
    feedback: Annotated[Text, BeforeValidator(_said)] = ""
    refusals: Annotated[list[Text], BeforeValidator(_reasons)] = []
    usage: Annotated[Usage, BeforeValidator(_usage)] | None = Field(
        None, validation_alias=AliasChoices("usage", "tokens")
    )
    context_window: Annotated[int, Field(gt=0)] | None = None
    skills: list[Text] = []
    queries: list[_Query] = []
    alerts: list[Firing] = []
    signals: list[Signal] = []

    def conversation(self) -> Conversation:
        orders = messages_of([ChatMessage.model_validate({"role": "system", "content": self.system})])
        # A row's own count may be a sum over the turns, which says less of the context than each turn's does.
        tokens = [each.usage.tokens for each in self.messages if each.usage] or [self.usage.tokens if self.usage else 0]
        return Conversation(
            messages=(
                *(Message(step=0, role="system", text=each.text) for each in orders),
                *messages_of(self.messages),
            ),
            time=self.time and self.time.replace(tzinfo=self.time.tzinfo or UTC).astimezone(UTC),
            task_type=self.task_type.strip() or GENERAL,
            tokens=max(tokens) or None,
            queries=tuple(Query(**dict(query)) for query in self.queries),
            **self.model_dump(exclude={"messages", "system", "time", "task_type", "usage", "queries"}),
        )


class Source(NamedTuple):
    name: str
    conversations: list[Conversation]
    malformed: list[Malformed]


def files_in(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        files = sorted(each for each in path.rglob("*") if each.name.endswith(_SUFFIXES)) if path.is_dir() else [path]
        if not files:
            raise InputError(str(path), f"holds no file that ends in {', '.join(_SUFFIXES)}")
        yield from files


def read_source(path: Path, agent: str | None = None) -> Source:
    """`agent` takes the place of each row's own."""
    source = Source(os.fsencode(path.resolve()).decode(errors="replace"), [], [])

    def skip(error: InputError) -> None:
        source.malformed.append(Malformed(agent=agent or "", id=None, problem=_plain(error)))

    try:
        _read(read_rows(path, skip), path.name, agent, source)
    except InputError as error:
        if not (path.name.endswith(".traj.json") and path.is_file()):
            raise
        skip(error)  # It is one conversation, among a run's many.
    return source


def source_of(rows: Iterable[Any]) -> Source:
    numbered = [Row(f"row {number}", fields) for number, fields in enumerate(rows, start=1)]
    _read(numbered, "", None, source := Source(digest([repr(row.fields) for row in numbered]), [], []))
    return source


def _read(rows: Iterable[Row], file_name: str, agent: str | None, source: Source) -> None:
    for place, fields, _, _ in rows:
        known = fields if isinstance(fields, dict) else {}
        try:
            known = trajectories.as_row(known, file_name) if "trajectory_format" in known else known
            known |= {"agent": agent} if agent else {}
            conversation = _Row.model_validate(known if isinstance(fields, dict) else fields).conversation()
            conversation.model_dump_json()  # It fails on half a character, wherever that stands.
            source.conversations.append(conversation)
        except (ValueError, OverflowError) as error:
            problem = first_problem(error) if isinstance(error, ValidationError) else str(error)
            name, owner = (_plain(known[key])[:200] if known.get(key) is not None else None for key in ("id", "agent"))
            problem = f"{place}{f' ({name})' * bool(name)}: {problem.replace('.blocks', '.content')}"
            source.malformed.append(Malformed(agent=owner or "", id=name, problem=_plain(problem)))


def _plain(value: object) -> str:
    return str(value).encode(errors="replace").decode()
