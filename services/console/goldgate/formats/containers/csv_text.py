"""Reads and writes CSV and TSV. The first line names the fields, and every value is text."""

import csv
import io
import json
from codecs import BOM_UTF8, iterencode
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

from goldgate.formats.containers.row import MAX_ROW_BYTES, InputError, Row, check_count, not_utf8, too_large


class Dialect(NamedTuple):
    delimiter: str = ","
    line_end: str = "\n"
    encoding: str = "utf-8"


def dialect_of(header: bytes) -> Dialect:
    """A spreadsheet in many countries separates the cells of a .csv with semicolons."""
    header = b"".join(header.splitlines(keepends=True)[:1])
    return Dialect(
        delimiter=chr(max(b",\t;", key=header.count)),
        line_end="\r\n" if header.endswith(b"\r\n") else "\n",
        encoding="utf-8-sig" if header.startswith(BOM_UTF8) else "utf-8",
    )


def read(path: Path, file: BinaryIO) -> Iterator[Row]:
    records = _records(path, file)
    place, names = next(records, ("", []))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(place, f"two columns have the name {repeated[0][:60]!r}")
    for place, cells in records:
        if len(cells) != len(names):
            raise InputError(place, f"the row has {len(cells)} cells, and the header has {len(names)}")
        yield Row(place, dict(zip(names, cells, strict=True)))


def content(rows: Iterable[Row], dialect: Dialect) -> Iterator[bytes]:
    names = list(dict.fromkeys(name for row in rows for name in row.fields))
    records = chain([names], ([_as_cell(row.fields.get(name)) for name in names] for row in rows))
    return iterencode((_as_line(record, dialect) for record in records), dialect.encoding, errors="backslashreplace")


def _as_line(cells: list[str], dialect: Dialect) -> str:
    """The writer quotes only the line breaks that its own lines end with, so it has to be given both."""
    line = io.StringIO()
    csv.writer(line, delimiter=dialect.delimiter, lineterminator="\r\n").writerow(cells)
    return line.getvalue().removesuffix("\r\n") + dialect.line_end


def _as_cell(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, default=str)


def _records(path: Path, file: BinaryIO) -> Iterator[tuple[str, list[str]]]:
    """Yield each record that is not blank, with the line on which it starts."""
    first = file.readline(MAX_ROW_BYTES + 1)
    start, size, count = 1, 0, 0

    def lines() -> Iterator[str]:
        nonlocal size
        raw = first.removeprefix(BOM_UTF8)
        while raw:
            size += len(raw)
            if size > MAX_ROW_BYTES:
                raise too_large(f"{path}, line {start}")
            yield from map(bytes.decode, raw.splitlines(keepends=True))  # A line may also end with CR alone.
            raw = file.readline(MAX_ROW_BYTES + 1)

    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
    reader = csv.reader(lines(), delimiter=dialect_of(first).delimiter, strict=True)
    try:
        for cells in reader:
            count += 1
            check_count(path, count)
            if any(map(str.strip, cells)):
                yield f"{path}, line {start}", cells
            start, size = reader.line_num + 1, 0
    except UnicodeDecodeError:
        raise not_utf8(f"{path}, line {reader.line_num + 1}") from None
    except csv.Error as error:
        raise InputError(f"{path}, line {start}", f"not valid CSV: {error}") from None
