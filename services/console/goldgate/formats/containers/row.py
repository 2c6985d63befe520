"""A row of a file, and the limits on what a file may hold."""

from pathlib import Path
from typing import Any, NamedTuple

from goldgate_infra.errors import GoldgateError

MAX_ROW_MB = 256
MAX_ROW_BYTES = MAX_ROW_MB * 2**20
MAX_DEPTH = 64
MAX_ROWS = 2_000_000
MAX_EXPANSION = 500
FREE_EXPANSION_MB = 64


class InputError(GoldgateError):
    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"{place}: {problem}")


class Row(NamedTuple):
    place: str
    fields: Any
    text: str = ""
    """The row as a JSON file spells it, so that an export can keep its bytes."""
    in_list: bool = False
    """Whether the row is an item of a JSON array."""


def check_count(path: Path, count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(str(path), f"has more than the limit of {MAX_ROWS:,} rows or lines. Split the file")


def check_expansion(path: Path, stored_bytes: int, expanded_bytes: int) -> None:
    """Refuse a small file that would fill the memory. Real tasks compress to a tenth or so."""
    if expanded_bytes > max(FREE_EXPANSION_MB * 2**20, MAX_EXPANSION * stored_bytes):
        raise InputError(
            str(path),
            f"expands past the limit of {MAX_EXPANSION} times its size, or {FREE_EXPANSION_MB} MB if that is more. "
            "If that is intended, save it as plain JSONL",
        )


def check_depth(row: Row) -> Row:
    level = [row.fields]
    for _ in range(MAX_DEPTH):
        items = (item for value in level if isinstance(value, list | dict) for item in _items(value))
        level = [item for item in items if isinstance(item, list | dict)]
        if not level:
            return row
    raise too_deep(row.place)


def _items(value: list[Any] | dict[str, Any]) -> Any:
    return value.values() if isinstance(value, dict) else value


def too_large(place: str) -> InputError:
    return InputError(place, f"the row is larger than the limit of {MAX_ROW_MB} MB")


def too_deep(place: str) -> InputError:
    return InputError(place, f"the row is nested deeper than the limit of {MAX_DEPTH} levels")


def not_utf8(place: str) -> InputError:
    return InputError(place, "this is not UTF-8 text. Save the file as UTF-8")
