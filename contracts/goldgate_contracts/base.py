"""The frozen record, the event, and the content hash that keys both."""

import ast
import hashlib
import inspect
import json
import sys
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

Service = Literal["console", "attacker", "sandbox-gate", "judge", "scorer", "curator", "scorecard"]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]

EVENTS = "goldgate.v1"
BLOBS = "goldgate.blobs.v1"


@cache
def _field_docstrings(module: str) -> dict[tuple[str, str], str]:
    """Return the docstring of each field that the module declares, by the names of its class and of the field."""
    try:
        definitions = ast.parse(inspect.getsource(sys.modules[module])).body
    except (KeyError, OSError, TypeError):  # A program has made a record whose source is not at hand.
        return {}
    docstrings = {}
    for record in (definition for definition in definitions if isinstance(definition, ast.ClassDef)):
        for statement, following in pairwise(record.body):
            match statement, following:
                case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    docstrings[record.name, name] = inspect.cleandoc(text)
    return docstrings


class Record(BaseModel):
    """An immutable value. Unknown fields are ignored, so that a program can read the events of a later release."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        """Describe each field by its docstring. Pydantic's option for this takes a third of a process's start."""
        super().__pydantic_init_subclass__(**options)
        for name, field in cls.model_fields.items():
            field.description = _field_docstrings(cls.__module__).get((cls.__name__, name), field.description)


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
