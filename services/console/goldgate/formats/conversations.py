"""Reads files of conversations. A malformed row is reported and skipped."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AliasChoices, BeforeValidator, Field, ValidationError

from goldgate.formats import trajectories
from goldgate.formats.chat import ChatMessage, NullTolerantModel, Usage, messages_of
from goldgate.formats.fields import Id, StoredList, Text, encodable, first_problem, os_text
from goldgate.formats.rows import InputError, Row, read_rows
from goldgate_contracts.base import digest
from goldgate_contracts.conversations import GENERAL, Conversation, Firing, Malformed, Message, Query, Signal

_SUFFIXES = (".jsonl", ".jsonl.gz", ".traj.json")


def _feedback_text(value: Any) -> Any:
    """Read feedback, which people store as a rating, a comment, or an object that has both."""
    parts = value.values() if isinstance(value, dict) else [value]
    return ": ".join(str(part) for part in parts if part not in (None, ""))


def _reasons(value: Any) -> Any:
    refusals = value if isinstance(value, list) else [value]
    return [(refusal.get("reason") or "") if isinstance(refusal, dict) else refusal for refusal in refusals]


def _usage(value: Any) -> Any:
    return value if isinstance(value, dict) else {"total_tokens": value}


class _Query(NullTolerantModel):
    base: Text
    score: Annotated[float, Field(ge=0, le=1)] | None = None


class _Row(NullTolerantModel):
    id: Id
    agent: Id
    messages: Annotated[list[ChatMessage], StoredList]
    system: Any = ""
    time: datetime | None = Field(None, validation_alias=AliasChoices("time", "timestamp", "created_at"))
    task_type: Text = GENERAL
    feedback: Annotated[Text, BeforeValidator(_feedback_text)] = ""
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
        system_prompt = messages_of([ChatMessage.model_validate({"role": "system", "content": self.system})])
        opening = [Message(step=0, role="system", text=message.text) for message in system_prompt]
        time = self.time.replace(tzinfo=self.time.tzinfo or UTC).astimezone(UTC) if self.time else None
        return Conversation(
            id=self.id,
            agent=self.agent,
            messages=(*opening, *messages_of(self.messages)),
            time=time,
            task_type=self.task_type.strip() or GENERAL,
            feedback=self.feedback,
            refusals=tuple(self.refusals),
            tokens=self._context_tokens() or None,
            context_window=self.context_window,
            skills=tuple(self.skills),
            queries=tuple(Query(base=query.base, score=query.score) for query in self.queries),
            alerts=tuple(self.alerts),
            signals=tuple(self.signals),
        )

    def _context_tokens(self) -> int:
        """Prefer the largest turn's count, because the row's own may be a sum over all turns."""
        by_turn = [message.usage.tokens for message in self.messages if message.usage]
        return max(by_turn, default=self.usage.tokens if self.usage else 0)


class ConversationBatch(NamedTuple):
    """What was read from one file, or from one request to the API."""

    origin: str
    """Identifies the file or the request, so that reading it again replaces its malformed rows."""
    conversations: list[Conversation]
    malformed: list[Malformed]


def files_in(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        files = sorted(file for file in path.rglob("*") if file.name.endswith(_SUFFIXES)) if path.is_dir() else [path]
        if not files:
            raise InputError(str(path), f"holds no file that ends in {', '.join(_SUFFIXES)}")
        yield from files


def read_conversations(path: Path, agent: str | None = None) -> ConversationBatch:
    """Read one file. If `agent` is given, it takes the place of the agent that each row names."""
    batch = ConversationBatch(os_text(path.resolve()), conversations=[], malformed=[])

    def skip(error: InputError) -> None:
        batch.malformed.append(Malformed(agent=agent or "", id=None, problem=encodable(str(error))))

    try:
        for row in read_rows(path, on_bad_line=skip):
            _add_row(batch, row, path.name, agent)
    except InputError as error:
        if not (path.name.endswith(".traj.json") and path.is_file()):
            raise
        skip(error)  # A trajectory is only one conversation among a run's many.
    return batch


def conversations_in_rows(rows: Sequence[Any]) -> ConversationBatch:
    batch = ConversationBatch(digest([repr(fields) for fields in rows]), conversations=[], malformed=[])
    for number, fields in enumerate(rows, start=1):
        _add_row(batch, Row(f"row {number}", fields), file_name="", agent=None)
    return batch


def _add_row(batch: ConversationBatch, row: Row, file_name: str, agent: str | None) -> None:
    is_object = isinstance(row.fields, dict)
    fields = row.fields if is_object else {}
    try:
        if "trajectory_format" in fields:
            fields = trajectories.as_row(fields, file_name)
        if agent:
            fields["agent"] = agent
        conversation = _Row.model_validate(fields if is_object else row.fields).conversation()
        conversation.model_dump_json()  # This fails on a lone surrogate in any field.
    except (ValueError, OverflowError) as error:
        batch.malformed.append(_malformed(row.place, fields, error))
    else:
        batch.conversations.append(conversation)


def _malformed(place: str, fields: dict[str, Any], error: Exception) -> Malformed:
    def text_of(name: str) -> str | None:
        return None if fields.get(name) is None else encodable(str(fields[name]))[:200]

    problem = first_problem(error) if isinstance(error, ValidationError) else str(error)
    problem = problem.replace(".blocks", ".content")  # Use the name that the field has in the user's file.
    conversation_id = text_of("id")
    if conversation_id:
        place += f" ({conversation_id})"
    return Malformed(agent=text_of("agent") or "", id=conversation_id, problem=encodable(f"{place}: {problem}"))
