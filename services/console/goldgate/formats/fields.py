"""The types of a row's fields, as people really store them."""

import json
import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from goldgate.formats.rows import InputError, Row
from goldgate_contracts.audits import MAX_ID_LENGTH
from goldgate_contracts.diffs import leaves_its_tree, paths_of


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


def _within_its_tree(path: str) -> str:
    if leaves_its_tree(path):
        raise ValueError(f"names {path!r}, which lies outside the tree")
    return path


def _object_from_json_string(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise ValueError("should be an object, or an object written as JSON") from None


def _safe_diff(diff: str) -> str:
    for path in paths_of(diff):
        _within_its_tree(path)
    return diff


StoredList = BeforeValidator(_from_json_string)
StoredObject = BeforeValidator(_object_from_json_string)
Text = Annotated[str, AfterValidator(_whole_characters)]
Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH), BeforeValidator(_number_as_text)]
Code = Annotated[Text, AfterValidator(_unix_newlines)]
"""Python reads every kind of line ending as one, even within a string."""
Lines = Annotated[list[Code], StoredList]
Name = Annotated[Text, AfterValidator(_python_name)]
TreePath = Annotated[Text, AfterValidator(_within_its_tree)]
Diff = Annotated[Text, AfterValidator(_safe_diff)]
"""Byte for byte: its line endings are those of the files that it changes."""


def stored_like(original: object, value: object) -> object:
    """As JSON in a string, if the original was."""
    return json.dumps(value) if isinstance(original, str) else value


def present(row: Row) -> dict[str, Any]:
    """A row's fields, less those that a table fills with null or NaN."""
    if not isinstance(row.fields, dict):
        raise InputError(row.place, f"a row must be an object, {{...}}, and this is {repr(row.fields)[:40]}")
    return {name: value for name, value in row.fields.items() if value is not None and value == value}


def first_problem(error: ValidationError) -> str:
    first = error.errors()[0]
    problem = {"missing": "is missing", "extra_forbidden": "is not known"}.get(first["type"], first["msg"])
    for preface in "Value error, ", "Input ", "String ":
        problem = problem.removeprefix(preface)
    names = ".".join(part for part in first["loc"] if isinstance(part, str))
    items = "".join(f", item {part + 1}" for part in first["loc"] if isinstance(part, int))
    return f'field "{names}"{items} {problem}' if names else problem
