"""Writes the files that commands produce: whole or not at all, and never over an input."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from goldgate_infra.errors import GoldgateError


def check_writable(output: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse a bad output path before the work starts, so that nobody waits for a result that cannot be saved."""
    if output is None:
        return
    if output.exists() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise GoldgateError(f"{output} is an input, and would be replaced. Name another file.")
    if output.is_dir() or not os.access(output if output.exists() else output.parent, os.W_OK):
        raise GoldgateError(f"Cannot write {output}: name a file in a folder that exists and that you can write to.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write a file or a folder at. It takes the place of `path` only if all goes well."""
    try:
        if path.exists() and not (path.is_file() or path.is_dir()):  # A pipe or a terminal cannot be replaced.
            yield path
            return
        path = path.resolve()
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".goldgate-") as folder:
            draft = Path(folder, path.name)
            yield draft
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    except OSError as error:
        raise GoldgateError(
            f"Cannot write {path}: {error.strerror}. The work is in the log, so repeating the command is quick."
        ) from None


def write_text(path: Path, text: str) -> None:
    write_pieces(path, [text])


def write_pieces(path: Path, pieces: Iterable[str]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(pieces)


def write_json(path: Path | None, value: object, convert: Callable[[Any], object] | None = None) -> None:
    """Write the value if the user asked for a file. `convert` turns each part that is not JSON, when its turn comes."""
    if path:
        with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
            json.dump(value, file, indent=1, ensure_ascii=False, default=convert)
            file.write("\n")
