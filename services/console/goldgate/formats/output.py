"""Files that commands write: whole or not at all, and never over an input."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from goldgate_infra.errors import GoldgateError


def check_writable(output: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """Before the work, so that nobody waits for a result that cannot be saved."""
    if output is None:
        return
    if output.exists() and any(each and each.exists() and output.samefile(each) for each in inputs):
        raise GoldgateError(f"{output} is an input, and would be replaced. Name another file.")
    if output.is_dir() or not os.access(output if output.exists() else output.parent, os.W_OK):
        raise GoldgateError(f"Cannot write {output}: name a file in a folder that exists and that you can write to.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields where to write. That becomes `path` only if all goes well."""
    try:
        if path.exists() and not (path.is_file() or path.is_dir()):  # A pipe, or a terminal.
            yield path
            return
        with tempfile.TemporaryDirectory(dir=(path := path.resolve()).parent, prefix=".goldgate-") as folder:
            yield (draft := Path(folder, path.name))
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    except OSError as error:
        raise GoldgateError(f"Cannot write {path}: {error.strerror}. What was done is in the log.") from None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path | None, value: object) -> None:
    if path:
        with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
            json.dump(value, file, indent=1, ensure_ascii=False)
            file.write("\n")
