"""The figures of docs/benchmarks.md for function tasks.

    python scripts/benchmark_functions.py FOLDER

FOLDER holds HumanEval.jsonl, HumanEvalPlus.jsonl and sanitized-mbpp.json.
"""

import sys
import tempfile
from pathlib import Path

from check_with_evalplus import check
from measuring import measure


def benchmark(data: Path, scratch: Path) -> None:
    print("demo:", measure(scratch / "demo", "demo"))
    audit = scratch / "humaneval", "audit", data / "HumanEval.jsonl"
    first = measure(*audit)
    print("HumanEval:", first, first.report["summary"]["verdicts"])
    check(first.report, data / "HumanEvalPlus.jsonl")
    for name, settings in ("repeated", {}), ("with a new judge revision", {"GOLDGATE_JUDGE_REVISION": "2"}):
        again = measure(*audit, **settings)
        print(f"HumanEval {name}: {again}, identical: {again.report['tasks'] == first.report['tasks']}")
    mbpp = measure(scratch / "mbpp", "audit", data / "sanitized-mbpp.json")
    print("sanitized MBPP:", mbpp, mbpp.report["summary"]["verdicts"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        benchmark(Path(sys.argv[1]), Path(folder))
