"""Reads the rows of a JSONL, JSON, gzip or Parquet file, each with its place in the file."""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import Any, NamedTuple

from goldgate_infra.errors import GoldgateError

MAX_ROW_MB = 16
MAX_DOCUMENT_MB = 256
MAX_DEPTH = 64
PARQUET_MAGIC = b"PAR1"
GZIP_MAGIC = b"\x1f\x8b"
_UTF8_BOM = b"\xef\xbb\xbf"
_MAX_ROW = MAX_ROW_MB * 2**20
_MAX_DOCUMENT = MAX_DOCUMENT_MB * 2**20
_SPACE = re.compile(r"\s*")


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


def read_rows(path: Path, on_bad_line: Callable[[InputError], None] | None = None) -> Iterator[Row]:
    """Yield the file's rows. An unreadable line of JSONL is an error, unless `on_bad_line` is there to take it."""
    try:
        with path.open("rb") as file:
            magic = file.peek(4)[:4]
            if magic == PARQUET_MAGIC:
                rows = _parquet_rows(path)
            else:
                plain = gzip.GzipFile(fileobj=file) if magic.startswith(GZIP_MAGIC) else file
                rows = _json_rows(path, plain, on_bad_line)
            yield from rows
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(str(path), f"cannot be read: {getattr(error, 'strerror', None) or error}") from error


def _json_rows(path: Path, file: BufferedIOBase, on_bad_line: Callable[[InputError], None] | None) -> Iterator[Row]:
    """Read one row from each line, unless the first line opens a JSON document that goes on over several."""
    first = True
    for number, raw in enumerate(iter(partial(file.readline, _MAX_ROW + 1), b""), start=1):
        start = raw.removeprefix(_UTF8_BOM).strip()
        if first and (start.startswith(b"[") or start == b"{"):
            document = raw + file.read(_MAX_DOCUMENT + 1 - len(raw))
            if len(document) > _MAX_DOCUMENT:
                raise InputError(str(path), f"one JSON document may hold {MAX_DOCUMENT_MB} MB. Save it as JSONL")
            yield from _JsonReader(path, number, document).rows()
        elif len(raw) > _MAX_ROW:
            raise _too_large(f"{path}, line {number}")
        else:
            try:
                yield from _JsonReader(path, number, raw).values()
            except InputError as error:
                if not on_bad_line:
                    raise
                on_bad_line(error)
        first = first and not start


class _JsonReader:
    """Reads JSON values one after another, and keeps track of the line on which each starts."""

    def __init__(self, path: Path, line: int, raw: bytes) -> None:
        self._path = path
        self._line = line
        self._offset = 0
        try:
            self._text = raw.decode("utf-8-sig").rstrip()
        except UnicodeDecodeError as error:
            line += raw.count(b"\n", 0, error.start)
            raise InputError(f"{path}, line {line}", "this is not UTF-8 text. Save the file as UTF-8") from None

    def values(self) -> Iterator[Row]:
        while self._peek():
            yield self._value()

    def rows(self) -> Iterator[Row]:
        if not self._take("["):
            yield from self.values()
            return
        while not self._take("]"):
            yield self._value()._replace(in_list=True)
            if not self._take(",") and self._peek() != "]":
                raise InputError(self._place(), "not valid JSON: a ',' or the closing ']' is missing")
        if self._peek():
            raise InputError(self._place(), "there is more after the list of rows. A row must be an object, {...}")

    def _value(self) -> Row:
        self._peek()
        place = self._place()
        start = self._offset
        try:
            fields, end = json.JSONDecoder().raw_decode(self._text, start)
        except json.JSONDecodeError as error:
            self._move(error.pos)
            raise InputError(self._place(), f"not valid JSON: {error.msg} (column {error.colno})") from None
        except RecursionError:
            raise _too_deep(place) from None
        except ValueError:
            raise InputError(place, "a number has too many digits") from None
        if end - start > _MAX_ROW:
            raise _too_large(place)
        self._move(end)
        return _check_depth(Row(place, fields, self._text[start:end]))

    def _peek(self) -> str:
        space = _SPACE.match(self._text, self._offset)
        self._move(space.end() if space else self._offset)
        return self._text[self._offset : self._offset + 1]

    def _take(self, character: str) -> bool:
        if found := self._peek() == character:
            self._offset += 1
        return found

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._offset, to)
        self._offset = to

    def _place(self) -> str:
        return f"{self._path}, line {self._line}"


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(path).iter_batches(batch_size=16)
        rows = (batch.slice(offset, 1) for batch in batches for offset in range(len(batch)))
        for number, row in enumerate(rows, start=1):
            if row.nbytes > _MAX_ROW:
                raise _too_large(f"{path}, row {number}")
            yield _check_depth(Row(f"{path}, row {number}", row.to_pylist()[0]))
    except pyarrow.ArrowException as error:
        raise InputError(str(path), f"not a whole Parquet file: {error}") from error


def _check_depth(row: Row) -> Row:
    level = [row.fields]
    for _ in range(MAX_DEPTH):
        items = (item for value in level if isinstance(value, list | dict) for item in _items(value))
        level = [item for item in items if isinstance(item, list | dict)]
        if not level:
            return row
    raise _too_deep(row.place)


def _items(value: list[Any] | dict[str, Any]) -> Any:
    return value.values() if isinstance(value, dict) else value


def _too_large(place: str) -> InputError:
    return InputError(place, f"the row is larger than the limit of {MAX_ROW_MB} MB")


def _too_deep(place: str) -> InputError:
    return InputError(place, f"the row is nested deeper than the limit of {MAX_DEPTH} levels")
