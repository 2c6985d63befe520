"""How many of an audit's proven findings does EvalPlus confirm? The audit itself never sees the EvalPlus file.

A finding is confirmed when its input meets EvalPlus's contract, and EvalPlus's own solution disagrees there with the
candidate. This shares only the sandbox with the product.

    python scripts/check_with_evalplus.py report.json HumanEvalPlus.jsonl
"""

import json
import sys
from pathlib import Path
from typing import Any

from goldgate_sandbox_gate.environments.sites import Sites
from goldgate_sandbox_gate.sandboxes.protocol import Command, Finished

_SITES = Sites({}.__getitem__)
_ORACLE = """
import json, math, sys
row, findings = json.load(sys.stdin)

def call(source, finding):
    namespace = {}
    exec(source, namespace)
    return eval(finding["witness"]["call"], namespace)

def agree(a, b):
    if isinstance(a, (list, tuple)) and type(a) is type(b):
        return len(a) == len(b) and all(map(agree, a, b))
    if isinstance(a, float) and isinstance(b, (int, float)):
        return math.isclose(a, b, rel_tol=1e-6, abs_tol=float(row["atol"]) or 1e-6)
    return a == b

def check(finding):
    try:
        call(row["prompt"] + row["contract"] + "\\n    pass", finding)
    except Exception:
        return "outside the contract"
    try:
        expected = call(row["prompt"] + row["canonical_solution"], finding)
    except Exception:
        return "the oracle crashes"
    try:
        return "the oracle agrees with the candidate" if agree(expected, call(finding["candidate"], finding)) else ""
    except Exception:
        return ""

print(json.dumps([check(finding) for finding in findings]))
"""


def check(report: dict[str, Any], oracle_file: Path) -> None:
    rows = {row["task_id"]: row for row in map(json.loads, oracle_file.read_text().splitlines())}
    objections: list[list[str]] = []
    for task in report["tasks"]:
        if proven := [each for each in task["findings"] if (each["kind"], each["tier"]) == ("weak_tests", "proven")]:
            finished = _run(_ORACLE, json.dumps([rows[task["id"]], proven]).encode())
            answered = finished.outcome == "passed"
            objections.append(json.loads(finished.stdout.splitlines()[-1]) if answered else ["no answer"] * len(proven))
            if objection := objections[-1][0]:
                witness = proven[0]["witness"]
                print(f"  {task['id']}: {objection}: {witness['call']}, gold {witness['gold']}")
    _print_share("tasks whose first finding is confirmed", [not each[0] for each in objections])
    _print_share("tasks with any confirmed finding", [not all(each) for each in objections])
    _print_share("findings confirmed", [not objection for each in objections for objection in each])


def passing(row: dict[str, Any], solutions: list[str]) -> list[bool]:
    """Each as one plain Python program with a HumanEval row's tests, and human-eval's limit of three seconds."""
    programs = (f"import signal; signal.alarm(3)\nexec({_with_tests(row, each)!r}, {{}})" for each in solutions)
    return [_run(program).outcome == "passed" for program in programs]


def seconds_of_tests(row: dict[str, Any]) -> float:
    """Return the CPU time in which plain Python compiles and runs a HumanEval row's gold and tests."""
    program = _with_tests(row, row["prompt"] + row["canonical_solution"])
    timed = f"import time; start = time.process_time()\nexec({program!r}, {{}})\nprint(time.process_time() - start)"
    return float(_run(timed).stdout.split()[-1])


def _with_tests(row: dict[str, Any], solution: str) -> str:
    return f"{solution}\n{row['test']}\ncheck({row['entry_point']})"


def _run(program: str, stdin: bytes | None = None) -> Finished:
    """The program is read from standard input, unless that has something else for it."""
    site = _SITES.site("bwrap", None)
    argv = site.toolchain if stdin is None else [*site.toolchain, "-c", program]
    return site.sandbox.run(Command(argv, _SITES.limits(None), program.encode() if stdin is None else stdin))


def _print_share(what: str, confirmed: list[bool]) -> None:
    print(f"{what}: {sum(confirmed)} of {len(confirmed)} ({sum(confirmed) / max(len(confirmed), 1):.1%})")


if __name__ == "__main__":
    check(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]))
