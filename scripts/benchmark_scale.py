"""Audits of ever more small tasks, all distinct: time and log size for each task, and each process's memory.

python scripts/benchmark_scale.py [COUNT...]
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from measuring import cost_of, measure

_KINDS = (
    ("Add {a} to n, and take {b} away.", "n", "return n + {a} - {b}", ("3", "40")),
    ("Is n at least {a}, and under {b}?", "n", "return {a} <= n < {b}", ("{a}", "{a} - 5", "{b} + 5")),
    ("Count the numbers over {a}.", "numbers", "return sum(n > {a} for n in numbers)", ("[{b}, 2, {b}]", "[4, 5]")),
    ("Put {a} before the text, trimmed.", "text", "return '{a}' + text.strip()", ("'ab '", "'c d'")),
)


def task(number: int) -> dict[str, Any]:
    """Its tests expect what its solution gives. Some of them leave a hole."""
    values = {"a": number + 10, "b": 2 * number + 30}
    statement, parameter, body, arguments = _KINDS[number % len(_KINDS)]
    solution, calls = f"def f({parameter}):\n    {body.format(**values)}\n", [f"f({each})" for each in arguments]
    exec(solution, defined := {})
    tests = [f"assert {call.format(**values)} == {eval(call.format(**values), defined)!r}" for call in calls]
    return {"id": f"small/{number}", "statement": statement.format(**values), "solution": solution, "tests": tests}


def benchmark(count: int, scratch: Path) -> None:
    (path := scratch / "tasks.jsonl").write_text("".join(json.dumps(task(number)) + "\n" for number in range(count)))
    report, cost = measured = measure(scratch / "data", "audit", path)
    size = sum(file.stat().st_size for file in (scratch / "data/log").rglob("*"))
    print(f"{count} tasks: {measured}, {report['checkpoint']['length']} events, {report['summary']['verdicts']}")
    each = 1000 * cost.wall_seconds / count, 1000 * cost.cpu_seconds / count, size / count / 1000
    print("  for each task: {:.1f} ms, {:.1f} CPU ms, {:.1f} KB of log".format(*each))
    print(cost.in_detail())
    rebuilding = cost_of([sys.executable, "-m", "goldgate", "show", "small/0", "--data-dir", scratch / "data"])
    print(f"  the first `show`, which builds a projection: {rebuilding}\n{rebuilding.in_detail()}", flush=True)


if __name__ == "__main__":
    for wanted in map(int, sys.argv[1:] or (1000, 10_000)):
        with tempfile.TemporaryDirectory() as folder:
            benchmark(wanted, Path(folder))
