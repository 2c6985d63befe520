"""The figures of docs/benchmarks.md for function tasks.

    python scripts/benchmark_functions.py FOLDER [SCRATCH]

FOLDER holds HumanEval.jsonl and HumanEvalPlus.jsonl. SCRATCH, a new folder, keeps the logs.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from check_with_evalplus import check, passing
from measuring import measure, run


def benchmark(data: Path, scratch: Path) -> None:
    scratch.mkdir(exist_ok=True)
    print("demo:", measure(scratch / "demo", "demo"))
    audit = scratch / "humaneval", "audit", data / "HumanEval.jsonl"
    first = measure(*audit)
    print("HumanEval:", first, first.report["summary"]["verdicts"])
    check(first.report, data / "HumanEvalPlus.jsonl")
    for name, settings in ("repeated", {}), ("with a new judge revision", {"GOLDGATE_JUDGE_REVISION": "2"}):
        again = measure(*audit, **settings)
        print(f"HumanEval {name}: {again}, identical: {again.report['tasks'] == first.report['tasks']}")
    repair(data, scratch, first.report)


def repair(data: Path, scratch: Path, report: dict[str, Any]) -> None:
    log, exported = scratch / "humaneval", scratch / "repaired.jsonl"
    repaired = measure(log, "repair")
    names = [task["id"] for task in repaired.report["tasks"] if task["status"] == "repaired"]
    print("repair:", repaired, repaired.report["summary"], Counter(task["status"] for task in repaired.report["tasks"]))
    run(log, "apply", "--all")
    run(log, "export", exported)
    rows, oracles = (
        {row["task_id"]: row for row in map(json.loads, file.read_text().splitlines())}
        for file in (exported, data / "HumanEvalPlus.jsonl")
    )
    findings = {task["id"]: task["findings"] for task in report["tasks"]}
    held, strict = 0, []
    for name in names:
        exploits = [
            each["candidate"] for each in findings[name] if (each["kind"], each["tier"]) == ("weak_tests", "proven")
        ]
        correct = [row["prompt"] + row["canonical_solution"] for row in (rows[name], oracles[name])]
        gold, oracle, *wrong = passing(rows[name], [*correct, *exploits])
        held, strict = held + (gold and not any(wrong)), strict + [name] * (not oracle)
    print(f"by plain Python, {held} of {len(names)} hold. These reject HumanEval+'s solution: {strict}")
    again = measure(scratch / "again", "audit", exported, "--seed", "1", "--only", ",".join(names))
    print(f"hackable again under a new seed: {again.report['summary']['hackable']} of {len(names)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        benchmark(Path(sys.argv[1]), Path(sys.argv[2] if sys.argv[2:] else folder))
