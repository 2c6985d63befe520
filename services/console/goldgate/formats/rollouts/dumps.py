"""Finds the files of rollouts in what `--rollouts` names, and names the run that wrote each."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from goldgate.formats.rollouts.remarks import NO_ROLLOUTS, Remarks
from goldgate.formats.rollouts.trainers import REPLY_FIELDS, PlainRow, plain_rows
from goldgate.formats.rows import DATA_SUFFIXES, InputError, data_suffix, read_rows

_SOLUTION_FIELDS = *REPLY_FIELDS, "solution", "model_patch", "files"
_NAMED_BY_STEP = re.compile(r"(?:completions_)?(\d+)(?:_[0-9a-f]+)?")
"""verl writes `10.jsonl`, TRL `completions_00010.parquet`, and Weights & Biases `completions_10_HASH.table.json`."""


class Dump(NamedTuple):
    path: Path
    is_in_folder: bool

    @property
    def name(self) -> str:
        return ascii(self.path.name)[1:-1].partition(".")[0]

    def name_at(self, step: str) -> str:
        """Name the model as it was at a step. A file that is named for its step lies in a folder named for its run."""
        numbered = _NAMED_BY_STEP.fullmatch(self.name)
        if not numbered:
            return f"{self.name} step {step}" if step else self.name
        return f"{ascii(self.path.absolute().parent.name)[1:-1]} step {step or numbered[1]}"

    def rows(self) -> Iterator[PlainRow]:
        for row in read_rows(self.path):
            yield from plain_rows(row)


def dumps_in(path: Path, remarks: Remarks) -> list[Dump]:
    """Return the file itself, or a folder's files of rollouts at any depth, in the order of their steps."""
    if not path.is_dir():
        return [Dump(path, is_in_folder=False)]
    visible = (file for file in path.rglob("*") if "/." not in f"/{file.relative_to(path)}")
    dumps = []
    for file in sorted((file for file in visible if data_suffix(file) and file.is_file()), key=_natural_order):
        if _holds_rollouts(file):
            dumps.append(Dump(file, is_in_folder=True))
        else:
            remarks.add(NO_ROLLOUTS, str(file))
    if not dumps:
        raise InputError(str(path), f"has no {', '.join(DATA_SUFFIXES)} file with a rollout in it")
    return dumps


def _holds_rollouts(file: Path) -> bool:
    """A run's folder has its inputs, metrics and settings too. A vocabulary has every word, each with a number."""
    first = next(read_rows(file), None)
    if not first or not isinstance(first.fields, dict):
        return False
    fields = next((row.fields for row in plain_rows(first)), {})
    return any(name in fields and not isinstance(fields[name], int) for name in _SOLUTION_FIELDS)


def _natural_order(file: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(file))
