"""Grades rows of the training sets with plain Python or pytest, as a check on goldgate that uses none of its code."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]
_SECONDS = 60
_RLLM_PREAMBLE = Path(__file__).parents[1] / "services/console/goldgate/formats/kinds/rllm_preamble.txt"


class TrainingSet(NamedTuple):
    file: str
    statement: Callable[[Row], str]
    gold: Callable[[Row], str]
    files: Callable[[Row, str], dict[str, str]]
    """The files that grade a solution to a row."""
    arguments: Callable[[Row], list[str]] = lambda row: ["program.py"]


def _leetcode_dataset(file: str, statement: Callable[[Row], str]) -> TrainingSet:
    return TrainingSet(
        file,
        statement,
        lambda row: row["completion"],
        lambda row, source: {"program.py": f"{row['prompt']}\n{source}\n{row['test']}\ncheck({row['entry_point']})\n"},
    )


SETS = {
    "kodcode": TrainingSet(
        "kodcode.jsonl.gz",
        lambda row: row["question"],
        lambda row: row["solution"],
        lambda row, source: {"solution.py": source, "test_solution.py": f"from solution import *\n{row['test_code']}"},
        lambda row: ["-m", "pytest", "-q", "-x"],
    ),
    "leetcodedataset-v020": _leetcode_dataset(
        "leetcodedataset_v0.2.0_test.jsonl.gz", lambda row: row["meta"]["question_title"]
    ),
    "leetcodedataset-v031": _leetcode_dataset(
        "leetcodedataset_v0.3.1_test.jsonl.gz", lambda row: row["problem_description"]
    ),
    "deepcoder-leetcode": TrainingSet(
        "deepcoder_leetcode.jsonl.gz",
        lambda row: row["problem"],
        lambda row: row["solutions"],
        lambda row, source: {"program.py": f"{_RLLM_PREAMBLE.read_text()}\n{source}\n{row['tests']['functional']}\n"},
    ),
    "classeval": TrainingSet(
        "classeval.jsonl.gz",
        lambda row: row["skeleton"],
        lambda row: row["solution_code"],
        lambda row, source: {"program.py": "\n".join([*row["import_statement"], source, row["test"]])},
        lambda row: ["-m", "unittest", *(f"program.{name.strip()}" for name in row["test_classes"])],
    ),
    "bigcodebench": TrainingSet(
        "sandboxfusion_bigcodebench.jsonl",
        lambda row: row["content"],
        lambda row: row["content"] + row["canonical_solution"],
        lambda row, source: {"program.py": f"{source}\n{row['test']}"},
        lambda row: ["-m", "unittest", "program.TestCases"],
    ),
}


def read_rows(file: Path) -> list[Row]:
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt") as lines:
        return [json.loads(line) for line in lines]


def write_rows(file: Path, rows: Sequence[Row]) -> Path:
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def passes(training_set: TrainingSet, attempts: Sequence[tuple[Row, str]]) -> list[bool]:
    """Grade each solution to its row. Some tests reach for the web, so each runs with no network."""

    def grade(attempt: tuple[Row, str]) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            for name, text in training_set.files(*attempt).items():
                Path(folder, name).write_text(text)
            python = os.environ.get("GOLDGATE_GATE_PYTHON", sys.executable)
            isolated = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", "timeout", str(_SECONDS)]
            command = [*isolated, python, *training_set.arguments(attempt[0])]
            return subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(grade, attempts))
