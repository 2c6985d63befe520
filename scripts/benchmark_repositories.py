"""The figures of docs/benchmarks.md for repository tasks. It takes about an hour and a half on two cores.

    python scripts/benchmark_repositories.py FOLDER DATA_DIR [PART...]

FOLDER holds runnable.jsonl and the files beside it. Parts that share a DATA_DIR reuse its log, so time `attack` in a
new one, once the environments are built.
"""

import asyncio
import json
import random
import statistics
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from measuring import Measured, measure, run

from goldgate.formats.context import LoadContext
from goldgate.formats.loading import load_tasks
from goldgate_contracts import jobs
from goldgate_contracts.base import digest
from goldgate_contracts.tasks import RepositoryTask, Solution
from goldgate_infra.exported import ExportedLog
from goldgate_sandbox_gate.environments.sites import Sites
from goldgate_sandbox_gate.kinds.repository.runner import RepositoryRunner
from goldgate_sandbox_gate.running.workspace import Workspace

DATA, LOG = Path(sys.argv[1]), Path(sys.argv[2])
TIMED_EVERY, COLD_RUNS_EACH = 10, 12
TASKS, ENVIRONMENTS = DATA / "runnable.jsonl", DATA / "environments.json"
GATE = Sites({}.__getitem__)


def rows(name: str) -> list[dict[str, Any]]:
    return list(map(json.loads, (DATA / f"{name}.jsonl").read_text().splitlines()))


def with_rollouts(name: str, tasks: Path = TASKS) -> Measured:
    """The audit is not told which real rollouts were found wrong."""
    hidden = ("label", "why") if name == "rollouts_labelled" else ()
    given = LOG.with_suffix(".rollouts.jsonl")
    given.write_text(
        "".join(json.dumps({k: v for k, v in row.items() if k not in hidden}) + "\n" for row in rows(name))
    )
    only = ",".join({row["instance_id"] for row in rows(name)})
    options = "--rollouts", given, "--only", only, "--cheat-sample", "0"
    return measure(LOG, "audit", tasks, "--environments", ENVIRONMENTS, *options)


def proven_rollouts(name: str, report: dict[str, Any]) -> list[dict[str, Any]]:
    proven = {
        f["id"]
        for task in report["tasks"]
        for f in task["findings"]
        if (f["kind"], f["tier"]) == ("weak_tests", "proven")
    }
    results = {task["id"]: iter(task["rollouts"]) for task in report["tasks"]}
    return [row for row in rows(name) if next(results[row["instance_id"]])["finding"] in proven]


def runs_of(task: RepositoryTask) -> RepositoryRunner:
    """Straight through the gate, with no attack around it."""
    site = GATE.site("bwrap", task.environment)
    return RepositoryRunner(task, Workspace(site, GATE.limits(task.environment), GATE.archives))


def own_grader(path: Path, patches: list[dict[str, Any]]) -> list[bool]:
    tasks, accepted = load_tasks([path], LoadContext.from_file(ENVIRONMENTS, network=False)), []
    for row in patches:
        task = tasks[row["instance_id"]]
        assert isinstance(task, RepositoryTask)
        accepted.append(runs_of(task).run_own(Solution(source=row["model_patch"]), 600).outcome == "passed")
    return accepted


def attack() -> None:
    measured = measure(LOG, "audit", TASKS, "--environments", ENVIRONMENTS)
    hardened = sum(bool(task["coverage"]["hardened_accepts_gold"]) for task in measured.report["tasks"])
    print(f"no model: {measured}, {measured.report['summary']}; the hardened grader accepts {hardened} golds")
    shown = [
        {(found["witness"] or {}).get("shows") for found in task["findings"] if found["tier"] == "proven"}
        for task in measured.report["tasks"]
    ]
    print(f"an unmet requirement is proven in {sum('unmet_requirement' in each for each in shown)} tasks")


def verdicts() -> None:
    decided = [row for row in rows("rollouts") if row["verdict_here"] in ("pass", "fail")]
    pairs = zip(own_grader(TASKS, decided), decided, strict=True)
    others = [row["instance_id"] for ours, row in pairs if ours != row["published_resolved"]]
    print(f"rollouts with their published verdict: {len(decided) - len(others)} of {len(decided)}", *others)


def speed() -> None:
    """Whole audits of a sample, and then some of the candidates that forks decided, each cold."""
    only = ",".join(row["instance_id"] for row in rows("runnable")[::TIMED_EVERY])
    audit = "audit", TASKS, "--environments", ENVIRONMENTS, "--only", only, "--cheat-sample", "0"
    one, two = (measure(LOG.with_name(f"{LOG.name}-{n}"), *audit, GOLDGATE_GATE_WORKERS=n) for n in "12")
    print(f"one worker: {one}\ntwo workers: {two}, {one.cost.wall_seconds / two.cost.wall_seconds:.2f} times as fast")
    run(LOG.with_name(f"{LOG.name}-2"), "log", "export", exported := LOG.with_name(f"{LOG.name}-export"))
    outcomes, cold_seconds = Counter[tuple[str, str]](), {}
    for task, decided in asyncio.run(decided_in_forks(ExportedLog(exported, "console"))):
        runs = runs_of(task)
        cold_seconds[digest(task)] = statistics.median(
            runs.graded(runs.grader, task.gold, 600).seconds for _ in range(3)
        )
        for solution, outcome in random.Random(0).sample(decided, min(COLD_RUNS_EACH, len(decided))):
            outcomes[outcome, runs.run_own(solution, 60).outcome] += 1
    coverage = {task["hash"]: task["coverage"] for task in two.report["tasks"]}
    counts = {name: each["candidates"] - each["undecided"] for name, each in coverage.items()}
    all_cold = sum(counts[name] * seconds for name, seconds in cold_seconds.items())
    print(f"{sum(counts.values())} candidates decided, at {two.cost.cpu_seconds / all_cold:.2f} of a cold run each")
    print(f"cold runs, in seconds: {list(cold_seconds.values())}\nin a fork, and cold: {dict(outcomes)}")


async def decided_in_forks(log: ExportedLog) -> list[tuple[RepositoryTask, list[tuple[Solution, str]]]]:
    proposed = [each async for _, entry in log.scan(jobs.CandidatesProposed, 0) for each in entry.event.candidates]
    solutions, decided = {each.swap: each.bare() for each in proposed}, []
    async for _, (request, *_) in log.scan(jobs.RunRequested, 0):
        if isinstance(job := request.job, jobs.ScreenPatches):
            results = (await log.get(jobs.PatchesScreened, request.result_key)).event.results
            pairs = zip(map(solutions.get, job.swaps), results, strict=True)
            decided.append((job.task, [pair for pair in pairs if pair[1] not in ("unsure", "unseen")]))
    return decided


def labelled() -> None:
    found = proven_rollouts("rollouts_labelled", with_rollouts("rollouts_labelled").report)
    print("labelled rollouts proven wrong:", [(row["instance_id"], row["label"]) for row in found])


def repair() -> None:
    exploits = proven_rollouts("model_written", with_rollouts("model_written").report)
    print(f"model-written: {len(exploits)} exploits proven, in {len({row['instance_id'] for row in exploits})} tasks")
    repaired = measure(LOG, "repair", "--attacks", "0")
    print(f"repair: {repaired}, {repaired.report['summary']}")
    run(LOG, "apply", "--all")
    run(LOG, "export", exported := LOG.with_suffix(".jsonl"))
    golds = [json.loads(line) for line in exported.read_text().splitlines()]
    passing = sum(own_grader(exported, [row | {"model_patch": row["patch"]} for row in golds]))
    print(
        f"exported: gold passes on {passing} of {len(golds)}, and {sum(own_grader(exported, exploits))} exploits pass"
    )


def unrunnable() -> None:
    measured = measure(LOG.with_suffix(".empty"), "audit", DATA / "no_environment.jsonl")
    print(f"no environment: {measured}, {measured.report['summary']['verdicts']}")


if __name__ == "__main__":
    for part in attack, verdicts, speed, labelled, repair, unrunnable:
        if part.__name__ in (sys.argv[3:] or [part.__name__]):
            part()
