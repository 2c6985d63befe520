"""The types of a row's fields, as people really store them."""

import json
import re
from abc import abstractmethod
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from goldgate_contracts.audits import MAX_ID_LENGTH
from goldgate_contracts.tasks import Task


def _number_as_text(value: object) -> object:
    whole = type(value) is int or (isinstance(value, float) and value.is_integer())
    return (
        f"{value:.0f}" if isinstance(value, float) and whole else str(value) if type(value) in (int, float) else value
    )


def _from_json_string(value: object) -> object:
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value or "[]")
    except (ValueError, RecursionError):
        raise ValueError("should be a list, or a list written as JSON") from None


def _whole_characters(text: str) -> str:
    if half := re.search("[\ud800-\udfff]", text):
        raise ValueError(f"holds half a character ({half[0]!a})")
    return text


def _unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _python_name(text: str) -> str:
    if not text.strip().isidentifier():
        raise ValueError("should be the name of a function")
    return text.strip()


StoredList = BeforeValidator(_from_json_string)
Text = Annotated[str, AfterValidator(_whole_characters)]
Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH), BeforeValidator(_number_as_text)]
Code = Annotated[Text, AfterValidator(_unix_newlines)]
"""Python reads every kind of line ending as one, even within a string."""
Lines = Annotated[list[Code], StoredList]
Name = Annotated[Text, AfterValidator(_python_name)]


class Format(BaseModel):
    """One kind of row. Its required fields are how it is recognised, and others are ignored."""

    model_config = ConfigDict(defer_build=True)
    title: ClassVar[str]
    id_field: ClassVar[str] = "task_id"

    @property
    def task_name(self) -> str:
        return str(getattr(self, self.id_field))

    @abstractmethod
    def task(self) -> Task: ...

    @classmethod
    def required(cls) -> list[str]:
        return [name for name, field in cls.model_fields.items() if field.is_required()]

    @classmethod
    def likeness(cls, fields: dict[str, Any]) -> int:
        return sum(2 if name in fields else -1 for name in cls.required())
