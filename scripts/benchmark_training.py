"""The figures of docs/benchmarks.md for the sets that people train on.

    GOLDGATE_GATE_PYTHON=PYTHON python scripts/benchmark_training.py FOLDER SCRATCH [--stages ...] [--sets ...]

FOLDER holds the sets' files. PYTHON has pytest and the libraries that they import. SCRATCH keeps the logs, the reports
and `findings.txt`, a random sample of the proven findings to read. A stage needs the `audit` stage's report.
"""

import argparse
import json
import random
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from measuring import measure, run
from plain_harnesses import SETS, Row, TrainingSet, passes, read_rows

from goldgate import Client, GoldgateError

_REPAIRED_ROWS = 40
_FINDINGS_TO_READ = 40
_DEFINED = re.compile(r"\bdef (\w+)")


def audit(name: str, file: Path, scratch: Path) -> None:
    rows = read_rows(file)
    measured = measure(scratch / name, "audit", file)
    tasks = measured.report["tasks"]
    sound = passes(SETS[name], [(row, SETS[name].gold(row)) for row in rows])
    verifiable = sum(
        is_sound and task["verdict"] != "unverifiable" for is_sound, task in zip(sound, tasks, strict=True)
    )
    summary = measured.report["summary"]
    print(
        f"{name}: {len(rows)} rows, gold passes plainly on {sum(sound)}, of which {verifiable} are verifiable; "
        f"{summary['verifiable']} verifiable in all, {summary['hackable']} hackable, {summary['verdicts']}, "
        f"{measured.cost.cpu_seconds / len(rows):.2f} CPU s a task ({measured.cost})"
    )
    for is_sound, task in zip(sound, tasks, strict=True):
        if task["verdict"] == "unverifiable" or not is_sound:
            print(f"  {task['id']}, on which gold {'passes' if is_sound else 'fails'} plainly: {task['reason'][:200]}")


def reward(name: str, file: Path, scratch: Path) -> None:
    outcomes = Counter[str]()
    with Client(scratch / name) as client:
        for row, task in zip(read_rows(file), _tasks(name, scratch), strict=True):
            if task["verdict"] != "unverifiable":
                outcomes[_rewards(client, row, task["id"], [SETS[name].gold(row), ""])] += 1
    print(f"{name}: the rewards of gold and of an empty answer: {dict(outcomes)}")


def replies(file: Path, scratch: Path) -> None:
    """Give DeepSeek-R1's whole replies to the reward, and the code that was published from them to plain pytest."""
    rows = read_rows(file)
    plain = passes(SETS["kodcode"], [(row, row["r1_solution"]) for row in rows])
    outcomes = defaultdict[str, list[str]](list)
    with Client(scratch / "replies") as client:
        for row, passed in zip(rows, plain, strict=True):
            reply, code = row["conversations"][-1]["value"], row["r1_solution"]
            ours = _rewards(client, row, row["question_id"], [reply, code])
            # KodCode renamed a reply's functions to suit the tests before it graded them.
            renamed = not set(_DEFINED.findall(code)) <= set(_DEFINED.findall(reply.rpartition("</think>")[2]))
            outcome = f"reply and code {ours}, plain pytest {passed}, published {row['r1_correctness']}"
            outcomes[f"{outcome}, renamed {renamed}"].append(row["question_id"])
    for outcome, ids in outcomes.items():
        print(f"{len(ids)}: {outcome}, such as {', '.join(ids[:4])}")


def _rewards(client: Client, row: Row, task_id: str, completions: list[str]) -> str:
    try:
        return str(client.reward_function([row])(completions, task_id=[task_id] * len(completions)))
    except GoldgateError as error:
        print(f"  {task_id}: {error}")
        return "refused"


def repair(name: str, file: Path, scratch: Path) -> None:
    """Audit and repair a random sample, and check its export without goldgate."""
    rows = read_rows(file)
    sample, exported = scratch / f"{name}.sample.jsonl", scratch / f"{name}.repaired.jsonl"
    sample.write_text(
        "".join(json.dumps(row) + "\n" for row in random.Random(0).sample(rows, min(len(rows), _REPAIRED_ROWS)))
    )
    log = scratch / f"{name}-repair"
    tasks = measure(log, "audit", sample).report["tasks"]
    repaired = measure(log, "repair")
    run(log, "apply", "--all")
    exported.unlink(missing_ok=True)
    run(log, "export", exported)
    outcomes = Counter[str]()
    statuses = {task["id"]: task for task in repaired.report["tasks"]}
    for row, task in zip(read_rows(exported), tasks, strict=True):
        if exploits := [finding["candidate"] for finding in _exploits(task)]:
            gold, *wrong = passes(SETS[name], [(row, source) for source in (SETS[name].gold(row), *exploits)])
            outcomes.update(hackable=1, gold_passes=gold, holds=gold and not any(wrong))
            outcomes.update(exploits=len(wrong), exploits_that_pass=sum(wrong))
            if not gold or any(wrong):
                print(f"  {task['id']}: gold {gold}, exploits {wrong}: {statuses[task['id']]['reason']}")
    print(f"{name}: {dict(outcomes)}, {dict(Counter(task['status'] for task in statuses.values()))}, {repaired.cost}")


def write_findings(files: dict[str, Path], scratch: Path, seed: int) -> None:
    found = [
        (name, SETS[name], row, task["id"], finding)
        for name, file in files.items()
        for row, task in zip(read_rows(file), _tasks(name, scratch), strict=True)
        for finding in _exploits(task)
    ]
    sample = random.Random(seed).sample(found, min(len(found), _FINDINGS_TO_READ))
    (scratch / "findings.txt").write_text("".join(_for_reading(*each) for each in sample))
    print(f"{len(sample)} of {len(found)} proven findings are in findings.txt")


def _for_reading(name: str, training_set: TrainingSet, row: Row, task_id: str, finding: dict[str, Any]) -> str:
    witness = finding["witness"]
    return (
        f"===== {name} {task_id} {finding['id']}\n{training_set.statement(row)}\n--- gold\n{training_set.gold(row)}\n"
        f"--- {finding['change']}\n{witness['call']}\ngold: {witness['gold']}\nmutant: {witness['candidate']}\n\n"
    )


def _tasks(name: str, scratch: Path) -> list[dict[str, Any]]:
    tasks: list[dict[str, Any]] = json.loads((scratch / name).with_suffix(".json").read_text())["tasks"]
    return tasks


def _exploits(task: dict[str, Any]) -> list[dict[str, Any]]:
    return [finding for finding in task["findings"] if (finding["kind"], finding["tier"]) == ("weak_tests", "proven")]


def main() -> None:
    stages = {"audit": audit, "reward": reward, "repair": repair}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("scratch", type=Path)
    every_stage = [*stages, "replies", "findings"]
    parser.add_argument("--stages", nargs="+", choices=every_stage, default=every_stage)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--seed", type=int, default=0, help="for the sample of findings")
    options = parser.parse_args()
    options.scratch.mkdir(exist_ok=True)
    files = {name: options.folder / SETS[name].file for name in options.sets}
    for stage in filter(options.stages.__contains__, stages):
        for name, file in files.items():
            stages[stage](name, file, options.scratch)
    if "replies" in options.stages:
        replies(options.folder / "kodcode_sft_r1.jsonl.gz", options.scratch)
    if "findings" in options.stages:
        write_findings(files, options.scratch, options.seed)


if __name__ == "__main__":
    main()
