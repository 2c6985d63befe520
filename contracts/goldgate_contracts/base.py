"""The frozen record, the event, and the content hash that keys both."""

import ast
import hashlib
import inspect
import json
import textwrap
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler, StringConstraints
from pydantic_core import CoreSchema

Service = Literal["console", "attacker", "sandbox-gate", "judge", "scorer", "curator", "scorecard"]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]

EVENTS = "goldgate.v1"
BLOBS = "goldgate.blobs.v1"


class Record(BaseModel):
    """An immutable value. Unknown fields are ignored, so that a program can read the events of a later release."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        """Describe each field by its docstring. Reading those at import would take a third of a process's start."""
        schema = handler(core_schema)
        properties = handler.resolve_ref_schema(schema).get("properties", {})
        for base in reversed(cls.__mro__):
            for name, text in _field_docstrings(base).items() if issubclass(base, Record) else ():
                if name in properties:
                    properties[name]["description"] = text
        return schema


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


def _field_docstrings(record: type) -> dict[str, str]:
    """Return the docstring of each field that the class itself declares."""
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(record))).body[0]
    except (OSError, TypeError):  # A program has made a record whose source is not at hand.
        return {}
    docstrings = {}
    for statement, following in pairwise([*getattr(definition, "body", ()), None]):
        match statement, following:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                docstrings[name] = inspect.cleandoc(text)
    return docstrings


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
