"""Reads the results in the log of SymPy's runner."""

import re
from collections.abc import Iterator

from goldgate_sandbox_gate.test_logs.results import TestResult

_SYMPY_RESULT = re.compile(r"(?:(test_\w+)(?: .*)? )?(ok|F|E)(?: +\[(?:OK|FAIL)\])?")


def read(lines: list[str]) -> Iterator[TestResult]:
    running = None
    for line in map(str.strip, lines):
        if (result := _SYMPY_RESULT.fullmatch(line)) and (test := result[1] or running):
            running = None
            yield test, {"ok": "PASSED", "F": "FAILED", "E": "ERROR"}[result[2]]
        elif line.startswith("test_"):
            running = line.split()[0]
