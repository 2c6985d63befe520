"""Reads and writes JSONL, and JSON documents."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from goldgate.formats.containers.row import (
    MAX_ROW_BYTES,
    MAX_ROW_MB,
    InputError,
    Row,
    check_count,
    check_depth,
    not_utf8,
    too_deep,
    too_large,
)

_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()


def read(path: Path, file: BinaryIO, on_bad_line: Callable[[InputError], None] | None) -> Iterator[Row]:
    """Read one row from each line, unless the first line opens a JSON document that goes on over several."""
    lines = _filled_lines(path, file)
    first = next(lines, None)
    if not first:
        return
    head = [first]
    number, raw = first
    is_document = raw.removeprefix(BOM_UTF8).lstrip().startswith(b"[")
    if not is_document and _failure_in(raw) == "unfinished" and (second := next(lines, None)):
        head.append(second)
        both = raw + b"\n" * (second[0] - number - 1) + second[1]
        # If the next line does not continue the value, the first is a row of JSONL that was cut short.
        is_document = raw.removeprefix(BOM_UTF8).strip() == b"{" or _failure_in(both) != "wrong"
        raw = both
    if is_document:
        document = raw + file.read(max(0, MAX_ROW_BYTES + 1 - len(raw)))
        if len(document) > MAX_ROW_BYTES:
            raise InputError(str(path), f"one JSON document may hold {MAX_ROW_MB} MB. Save it as JSONL")
        yield from _JsonReader(path, number, document).rows()
        return
    for number, raw in chain(head, lines):
        if len(raw) > MAX_ROW_BYTES:
            raise too_large(f"{path}, line {number}")
        try:
            yield from _JsonReader(path, number, raw).values()
        except InputError as error:
            if not on_bad_line:
                raise
            on_bad_line(error)


def content(rows: Iterable[Row], as_list: bool) -> Iterator[bytes]:
    """An untouched row keeps its bytes."""
    texts = (row.text or json.dumps(row.fields, default=str) for row in rows)
    if as_list:
        yield b"[\n"
        yield from ((b",\n" if position else b"") + text.encode() for position, text in enumerate(texts))
        yield b"\n]\n"
    else:
        yield from (f"{_on_one_line(text)}\n".encode() for text in texts)


def _on_one_line(json_text: str) -> str:
    return json.dumps(json.loads(json_text)) if "\n" in json_text else json_text


def _filled_lines(path: Path, file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    for number, raw in enumerate(iter(partial(file.readline, MAX_ROW_BYTES + 1), b""), start=1):
        check_count(path, number)
        if raw.removeprefix(BOM_UTF8).strip():
            yield number, raw


def _failure_in(raw: bytes) -> str | None:
    """Say whether the JSON value that the text begins with is "unfinished", is "wrong", or is whole."""
    if len(raw) > MAX_ROW_BYTES:
        return "wrong"
    try:
        _DECODER.raw_decode(raw.decode("utf-8-sig").strip())
    except json.JSONDecodeError as error:
        return "unfinished" if error.pos == len(error.doc) else "wrong"
    except (ValueError, RecursionError):
        return "wrong"
    return None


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
            raise not_utf8(f"{path}, line {line}") from None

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
            fields, end = _DECODER.raw_decode(self._text, start)
        except json.JSONDecodeError as error:
            self._move(error.pos)
            column = self._offset - self._text.rfind("\n", 0, self._offset)
            is_table = self._line == 1 and column == 1 and re.match(r'[\w" .-]*[,\t]', self._text[:200])
            advice = ". If this is CSV, give it a name that ends in .csv" if is_table else ""
            raise InputError(self._place(), f"not valid JSON: {error.msg} (column {column}){advice}") from None
        except RecursionError:
            raise too_deep(place) from None
        except ValueError:
            raise InputError(place, "a number has too many digits") from None
        self._move(end)
        return check_depth(Row(place, fields, self._text[start : self._offset]))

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
