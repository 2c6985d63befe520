"""Loads rows that come in memory. They are saved in the data folder, so that they are read and exported like a file."""

import hashlib
import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from goldgate.formats import output
from goldgate.formats.context import LoadContext
from goldgate.formats.loading import inputs_of, load_tasks
from goldgate.formats.rollouts import load_rollouts
from goldgate.formats.spool import Spool
from goldgate.formats.trainer_columns import as_json_value
from goldgate.operations.auditing import AuditInput
from goldgate_infra.errors import GoldgateError

Rows = Iterable[Mapping[str, Any]]
CHEAT_SAMPLE = 2
"""The client and the HTTP API have no `--cheat-sample`, and pass its default."""


def load_rows(data_dir: Path, rows: Rows, rollouts: Rows, context: LoadContext) -> AuditInput:
    with _saved(data_dir, rows, label="tasks") as path:
        tasks = load_tasks([path], context)
        audit_input = AuditInput(tasks, context.archives, sources=inputs_of([path], context.field_map))
    return with_rollouts(data_dir, audit_input, rollouts)


def load_rows_once(rows: Rows, context: LoadContext) -> AuditInput:
    """Load rows that will not be exported, and keep no copy of them."""
    with tempfile.TemporaryDirectory() as folder, _saved(Path(folder), rows, label="tasks") as path:
        return AuditInput(load_tasks([path], context), context.archives)


def with_rollouts(data_dir: Path, audit_input: AuditInput, rollouts: Rows) -> AuditInput:
    rows = list(rollouts)
    if not rows:
        return audit_input
    with _saved(data_dir, rows, label="rollouts") as path:
        return audit_input._replace(rollouts=load_rollouts(path, audit_input.tasks).by_task)


@contextmanager
def _saved(data_dir: Path, rows: Rows, label: str) -> Iterator[Path]:
    """Save the rows as a file. An error about them names `label` and the row, since the caller never saw the file."""
    folder = data_dir / "uploads"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lines = Spool[str]()
    content = hashlib.sha256()
    for number, row in enumerate(rows):
        lines[str(number)] = line = json.dumps(dict(row), default=as_json_value) + "\n"
        content.update(line.encode())
    path = folder / f"{content.hexdigest()}.jsonl"
    is_new = not path.exists()
    output.write_pieces(path, lines.values())
    try:
        yield path
    except GoldgateError as error:
        if is_new:
            path.unlink()
        raise GoldgateError(str(error).replace(f"{path}, line", f"{label}, row").replace(str(path), label)) from None
