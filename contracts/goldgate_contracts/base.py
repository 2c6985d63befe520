"""The frozen record, the event, and the content hash that keys both."""

import hashlib
import json
from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

Service = Literal["console", "attacker", "sandbox-gate", "judge", "scorer", "curator", "scorecard"]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]

EVENTS = "goldgate.v1"
BLOBS = "goldgate.blobs.v1"


class Record(BaseModel):
    """An immutable value. Unknown fields are ignored, so that a program can read the events of a later release."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)


class Event(Record):
    author: ClassVar[Service]
    """The only account that can publish this event."""

    type: str

    @classmethod
    def topic(cls) -> str:
        return f"{cls.author}.{cls.model_fields['type'].default}"

    @classmethod
    def subject(cls, key: str) -> str:
        return f"{EVENTS}.{cls.topic()}.{key}"


class CommandFailure(Event):
    """Says why a command could not be carried out. It has the same key as the command."""

    reason: str


def key_of(subject: str) -> str:
    return subject.rpartition(".")[2]


def digest(*parts: object) -> str:
    """Return the SHA-256 of JSON values and records.

    Fields at their default are left out, so adding an optional field keeps every stored key valid.
    """
    canonical = json.dumps(parts, default=_fields, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def _fields(record: BaseModel) -> object:
    return record.model_dump(mode="json", exclude_defaults=True)
