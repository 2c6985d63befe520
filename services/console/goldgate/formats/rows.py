"""Reads the rows of a file, each with its place in it, and writes rows in the same kind of file."""

import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from goldgate.formats.containers import compression, csv_text, json_text, tables
from goldgate.formats.containers.row import MAX_ROW_BYTES, MAX_ROW_MB, InputError, Row, check_count

__all__ = ["DATA_SUFFIXES", "MAX_ROW_MB", "InputError", "Row", "copy_rows", "data_suffix", "read_rows", "write_rows"]

_LINES = (".jsonl", ".ndjson")
_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_TABLES: dict[str, tables.Table] = {".parquet": "Parquet", ".arrow": "Arrow stream", ".feather": "Arrow"}
DATA_SUFFIXES = (*_LINES, ".json", *_DELIMITERS, *_TABLES)


class _Container(NamedTuple):
    """How a file stores its rows. One that is neither a table nor CSV is JSON."""

    table: tables.Table | None = None
    dialect: csv_text.Dialect | None = None
    compressed_by: compression.Compression | None = None


def data_suffix(path: Path) -> str | None:
    """Return the suffix that says how the file stores its rows, such as `.jsonl` for `tasks.jsonl.gz`."""
    suffix = (Path(path.stem) if path.suffix.lower() in compression.SUFFIXES else path).suffix.lower()
    return suffix if suffix in DATA_SUFFIXES else None


def read_rows(path: Path, on_bad_line: Callable[[InputError], None] | None = None) -> Iterator[Row]:
    """Yield the file's rows. An unreadable line of JSONL is an error, unless `on_bad_line` is there to take it."""
    try:
        with path.open("rb") as file:
            if table := tables.table_of(file.peek(8)):
                rows = tables.read(path, table)
            elif data_suffix(path) in _DELIMITERS:
                rows = csv_text.read(path, compression.decompressed(path, file))
            else:
                rows = json_text.read(path, compression.decompressed(path, file), on_bad_line)
            for count, row in enumerate(rows, start=1):
                check_count(path, count)
                yield row
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(str(path), f"cannot be read: {getattr(error, 'strerror', None) or error}") from error


def write_rows(path: Path, rows: Iterable[Row], sources: Sequence[Path]) -> None:
    """Write rows as the first of the files that they came from stores them, unless `path`'s name asks otherwise.

    The rows may be gone through several times, so they cannot be an iterator.
    """
    container = _container_for(path, sources[0])
    if container.table:
        schemas = [tables.schema_of(source, table) for source in sources if (table := _container_of(source).table)]
        tables.write(path, rows, container.table, schemas)
        return
    if container.dialect:
        content = csv_text.content(rows, container.dialect)
    else:
        asks_for_list = data_suffix(path) == ".json" and data_suffix(sources[0]) not in (*_LINES, ".json")
        as_list = data_suffix(path) not in _LINES and (asks_for_list or any(row.in_list for row in rows))
        content = json_text.content(rows, as_list)
    with compression.compressing(path, container.compressed_by) as file:
        file.writelines(content)


def copy_rows(path: Path, rows: Iterable[Row], source: Path) -> None:
    """Write all the rows of a file, unchanged. The copy has the same bytes, unless its name asks otherwise."""
    if data_suffix(path) in (None, data_suffix(source)) and _container_for(path, source) == _container_of(source):
        with source.open("rb") as original, path.open("wb") as copy:
            shutil.copyfileobj(original, copy)
    else:
        write_rows(path, rows, [source])


def _container_of(path: Path) -> _Container:
    with path.open("rb") as file:
        start = file.peek(8)
        is_csv = data_suffix(path) in _DELIMITERS and not tables.table_of(start)
        dialect = csv_text.dialect_of(compression.decompressed(path, file).readline(MAX_ROW_BYTES)) if is_csv else None
    return _Container(tables.table_of(start), dialect, compression.compression_of(start))


def _container_for(path: Path, source: Path) -> _Container:
    suffix = data_suffix(path)
    original = _container_of(source)
    compressed_by = compression.SUFFIXES.get(path.suffix.lower())
    if not suffix:
        return original._replace(compressed_by=compressed_by or original.compressed_by)
    if suffix == data_suffix(source):
        return original._replace(compressed_by=compressed_by)
    dialect = csv_text.Dialect(_DELIMITERS[suffix]) if suffix in _DELIMITERS else None
    return _Container(_TABLES.get(suffix), dialect, compressed_by)
