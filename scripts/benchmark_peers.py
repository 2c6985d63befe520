"""Candidates for each CPU second, beside mutmut and cosmic-ray, on the same tasks in the same run.

    python scripts/benchmark_peers.py HumanEval.jsonl

It installs the peers in a folder of their own. They run their mutants with no sandbox.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from measuring import Cost, cost_of, measure

PEERS = "mutmut==3.10.0", "cosmic-ray==8.9.0", "pytest==9.2.0"
COSMIC_RAY_TAKES_EVERY = 16
"""It would need an hour for them all."""

# One project for all the tasks, and about a second for an endless loop in place of 15. Both favour mutmut.
_MUTMUT = """
[tool.mutmut]
source_paths = ["src/"]
timeout_multiplier = 3.0
timeout_constant = 0.3
[tool.pytest.ini_options]
pythonpath = ["src"]
"""
_COSMIC_RAY = """
[cosmic-ray]
module-path = "src/{name}.py"
timeout = 2.0
excluded-modules = []
test-command = "pytest -x -q tests/test_{name}.py"
distributor.name = "local"
"""


def write_project(folder: Path, rows: list[dict[str, Any]]) -> list[str]:
    names = [f"task{number}" for number in range(len(rows))]
    for part in "src", "tests":
        (folder / part).mkdir(parents=True)
    (folder / "pyproject.toml").write_text(_MUTMUT)
    for name, row in zip(names, rows, strict=True):
        test = f"from {name} import *\n{row['test']}\n\ndef test_it():\n    check({row['entry_point']})\n"
        (folder / f"src/{name}.py").write_text(row["prompt"] + row["canonical_solution"])
        (folder / f"tests/test_{name}.py").write_text(test)
    return names


def mutmut(folder: Path, rows: list[dict[str, Any]]) -> tuple[int, float]:
    write_project(folder, rows)
    cost = _peer(folder, "mutmut", "run")
    codes = (json.loads(meta.read_text())["exit_code_by_key"] for meta in folder.glob("mutants/src/*.meta"))
    return sum(code is not None for each in codes for code in each.values()), cost.cpu_seconds


def cosmic_ray(folder: Path, rows: list[dict[str, Any]]) -> tuple[int, float]:
    mutants, seconds = 0, 0.0
    for name in write_project(folder, rows):
        (folder / "ray.toml").write_text(_COSMIC_RAY.format(name=name))
        seconds += sum(_peer(folder, "cosmic-ray", step, "ray.toml", name).cpu_seconds for step in ("init", "exec"))
        mutants += len(subprocess.check_output(["cosmic-ray", "dump", name], cwd=folder).splitlines())
    return mutants, seconds


def goldgate(folder: Path, path: Path) -> tuple[int, float]:
    """Wrong solutions alone. The time also covers rewrites, cheats, probes, the judge and the cold proofs."""
    report, cost = measure(folder, "audit", path)
    print(cost.in_detail())
    return sum(task["coverage"]["candidates"] for task in report["tasks"]), cost.cpu_seconds


def _peer(folder: Path, *argv: str) -> Cost:
    """With a limit on memory, since some mutants fill it."""
    return cost_of(list(argv), cwd=folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)))


def benchmark(path: Path, scratch: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", scratch / "peers"], check=True)
    subprocess.run([scratch / "peers/bin/pip", "install", "--quiet", *PEERS], check=True)
    os.environ["PATH"] = f"{scratch / 'peers/bin'}{os.pathsep}{os.environ['PATH']}"
    rows = list(map(json.loads, path.read_text().splitlines()))
    ours = goldgate(scratch / "goldgate", path)
    for name, (count, seconds) in {
        "goldgate": ours,
        "mutmut": mutmut(scratch / "mutmut", rows),
        "cosmic-ray": cosmic_ray(scratch / "cosmic-ray", rows[::COSMIC_RAY_TAKES_EVERY]),
    }.items():
        times = ours[0] / ours[1] / (count / seconds)
        print(f"{name}: {count} in {seconds:.1f} CPU s, {1000 * seconds / count:.1f} ms each; goldgate is {times:.1f}×")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        benchmark(Path(sys.argv[1]), Path(temporary))
