"""Reads the results of `go test -v` and of `go test -json`. As in the harnesses, an id leaves out the package."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from goldgate_sandbox_gate.test_logs.results import TestResult

_STATUSES = {"pass": "PASSED", "fail": "FAILED", "skip": "SKIPPED"}
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([^()]+\)$")
"""It need not begin its line, because a test may print without a final newline."""


def read(lines: list[str]) -> Iterator[TestResult]:
    for line in lines:
        if result := _RESULT.search(line):
            yield result[2], _STATUSES[result[1].lower()]
        elif line.startswith("{"):
            with suppress(ValueError, KeyError, TypeError, RecursionError):  # Most events are no test's result.
                event = json.loads(line)
                yield str(event["Test"]), _STATUSES[event["Action"]]
