"""Rows that come in memory. They are saved in the data folder, so that they are read and exported as a file's are."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from goldgate.formats import output
from goldgate.formats.context import LoadContext
from goldgate.formats.loading import inputs_of, load_tasks
from goldgate.formats.rollouts import load_rollouts
from goldgate.operations.auditing import AuditInput
from goldgate_contracts.audits import Input
from goldgate_infra.errors import GoldgateError

Rows = Iterable[Mapping[str, Any]]
CHEAT_SAMPLE = 2


def material_of(
    data_dir: Path, rows: Rows, rollouts: Rows, context: LoadContext
) -> tuple[AuditInput, tuple[Input, ...]]:
    with _saved(data_dir, rows, "tasks") as path:
        tasks, inputs = load_tasks([path], context), inputs_of([path])
    material = AuditInput(tasks, context.archives, cheat_sample=CHEAT_SAMPLE)
    return with_rollouts(data_dir, material, rollouts), inputs


def with_rollouts(data_dir: Path, material: AuditInput, rollouts: Rows) -> AuditInput:
    if not (rollouts := list(rollouts)):
        return material
    with _saved(data_dir, rollouts, "rollouts") as path:
        return material._replace(rollouts=load_rollouts(path, material.tasks)[0])


@contextmanager
def _saved(data_dir: Path, rows: Rows, what: str) -> Iterator[Path]:
    """An error names the row, and not the file."""
    text = "".join(json.dumps(dict(row), default=_plain) + "\n" for row in rows)
    (folder := data_dir / "uploads").mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / f"{hashlib.sha256(text.encode()).hexdigest()}.jsonl"
    is_new = not path.exists()
    output.write_text(path, text)
    try:
        yield path
    except GoldgateError as error:
        if is_new:
            path.unlink()
        raise GoldgateError(str(error).replace(f"{path}, line", f"{what}, row").replace(str(path), what)) from None


def _plain(value: Any) -> Any:
    """A data frame's rows hold NumPy's arrays and numbers."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
