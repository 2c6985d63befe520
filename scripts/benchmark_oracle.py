"""The figures of docs/benchmarks.md for what a repair does to solutions that models really wrote.

    python scripts/benchmark_oracle.py FOLDER [--numbers even odd] [--given references pool gold] [--costs]

FOLDER holds HumanEval.jsonl and HumanEval.samples.jsonl. Within each task and `truth`, every third sample from the
first is the exam, which goldgate never sees. The exported tests grade it as plain Python programs.
"""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from check_with_evalplus import passing, seconds_of_tests
from measuring import measure, run

Row = dict[str, Any]
_REMAINDERS = {"even": 0, "odd": 1}
_MAX_SLOWDOWN, _ALWAYS_ALLOWED_SECONDS = 10, 0.1


def benchmark(data: Path, numbers: str, given: str, scratch: Path) -> None:
    tasks = [row for row in _read(data / "HumanEval.jsonl") if _number(row) % 2 == _REMAINDERS[numbers]]
    exam, others = _split(
        [row for row in _read(data / "HumanEval.samples.jsonl") if _number(row) % 2 == _REMAINDERS[numbers]]
    )
    shown = {"references": [row for row in others if row["truth"] == "correct"], "pool": others, "gold": []}[given]
    label = {"label": "correct"} if given == "references" else {}
    rollouts = [{"task_id": row["task_id"], "solution": row["solution"], **label} for row in shown]

    log = scratch / f"{numbers}-{given}"
    options = ["--rollouts", _written(log.with_suffix(".rollouts.jsonl"), rollouts)] if rollouts else []
    audited = measure(log, "audit", _written(log.with_suffix(".tasks.jsonl"), tasks), *options)
    log.with_suffix(".json").rename(log.with_suffix(".audit.json"))
    repaired = measure(log, "repair", "--all")
    run(log, "apply", "--all")
    run(log, "export", exported := log.with_suffix(".exported.jsonl"))

    print(f"\n{numbers} tasks, given {given}")
    print(f"  audit: {audited.cost}; repair: {repaired.cost}")
    statuses = Counter(task["status"] for task in repaired.report["tasks"])
    print(f"  {dict(statuses)}, with {sum(len(task['tests']) for task in repaired.report['tasks'])} new tests")
    _print_exam(_read(exported), exam)
    _print_times(tasks, _read(exported))
    if given == "pool":
        _print_precision(audited.report, shown)


def costs(data: Path, scratch: Path) -> None:
    """Set what a rollout adds to an audit beside what the audit costs for each wrong solution that it proposes."""
    plain = measure(scratch / "plain", "audit", data / "HumanEval.jsonl")
    rollouts = [
        {name: row[name] for name in ("task_id", "solution")} for row in _read(data / "HumanEval.samples.jsonl")
    ]
    path = _written(scratch / "all.jsonl", rollouts)
    given = measure(scratch / "given", "audit", data / "HumanEval.jsonl", "--rollouts", path)
    mutants = sum(task["coverage"]["candidates"] for task in plain.report["tasks"])
    added = given.cost.cpu_seconds - plain.cost.cpu_seconds
    print(
        f"without rollouts: {plain.cost}\n{plain.cost.in_detail()}\nwith them: {given.cost}\n{given.cost.in_detail()}"
    )
    print(
        f"a mutant: {1000 * plain.cost.cpu_seconds / mutants:.1f} ms; a rollout: {1000 * added / len(rollouts):.1f} ms"
    )


def _split(samples: list[Row]) -> tuple[list[Row], list[Row]]:
    groups = defaultdict[tuple[str, str], list[Row]](list)
    for row in samples:
        groups[row["task_id"], row["truth"]].append(row)
    exam = [row for group in groups.values() for row in group[::3]]
    return exam, [row for row in samples if not any(row is examined for examined in exam)]


def _print_exam(exported: list[Row], exam: list[Row]) -> None:
    tasks = {row["task_id"]: row for row in exported}
    for truth in "wrong", "correct":
        rows = [row for row in exam if row["truth"] == truth and (truth == "correct" or row["reference_agrees"])]
        with ThreadPoolExecutor(2) as pool:
            passed = list(pool.map(lambda row: passing(tasks[row["task_id"]], [row["solution"]])[0], rows))
        rejected = [_number(row) for row, passes in zip(rows, passed, strict=True) if not passes]
        where = f", in tasks {rejected}" if truth == "correct" else ""
        print(f"  {truth} rejected: {len(rejected)} of {len(rows)} ({len(rejected) / len(rows):.1%}){where}")


def _print_times(originals: list[Row], exported: list[Row]) -> None:
    times = [(seconds_of_tests(old), seconds_of_tests(new)) for old, new in zip(originals, exported, strict=True)]
    over = sum(after > max(_MAX_SLOWDOWN * before, _ALWAYS_ALLOWED_SECONDS) for before, after in times)
    print(f"  exported tests over their time: {over}; the slowest take {max(after for _, after in times):.3f} s")


def _print_precision(report: Row, shown: list[Row]) -> None:
    accused = [
        row
        for task in report["tasks"]
        for row, rollout in zip((row for row in shown if row["task_id"] == task["id"]), task["rollouts"], strict=False)
        if rollout["proven_wrong"]
    ]
    falsely = [_number(row) for row in accused if row["truth"] != "wrong"]
    print(f"  {report['summary']['rollouts']}")
    print(f"  proven wrong and truly so: {len(accused) - len(falsely)} of {len(accused)}; the others: {falsely}")
    suspect = [
        task["id"] for task in report["tasks"] if any(each["kind"] == "gold_suspect" for each in task["findings"])
    ]
    print(f"  gold is suspect in: {suspect}")


def _number(row: Row) -> int:
    return int(row["task_id"].rpartition("/")[2])


def _read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def _written(path: Path, rows: list[Row]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--numbers", nargs="+", choices=list(_REMAINDERS), default=list(_REMAINDERS))
    sources = ["references", "pool", "gold"]
    parser.add_argument("--given", nargs="+", choices=sources, default=sources)
    parser.add_argument("--scratch", type=Path)
    parser.add_argument("--costs", action="store_true", help="measure only what a rollout costs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.scratch or Path(temporary)
        folder.mkdir(exist_ok=True)
        if arguments.costs:
            costs(arguments.folder, folder)
        for each_numbers in () if arguments.costs else arguments.numbers:
            for each_given in arguments.given:
                benchmark(arguments.folder, each_numbers, each_given, folder)
