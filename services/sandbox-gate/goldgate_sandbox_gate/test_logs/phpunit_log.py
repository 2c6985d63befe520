"""Reads the results of `phpunit --testdox`. An id is the class's heading and the test's, with " > " between them."""

import re
from collections.abc import Iterator

from goldgate_sandbox_gate.test_logs.results import TestResult

_STATUSES = {"✔": "PASSED", "✘": "FAILED", "↩": "SKIPPED"}


def read(lines: list[str]) -> Iterator[TestResult]:
    heading = ""
    for line in lines:
        if re.match(r"\w", line) and line.endswith(")") and " (" in line:
            heading = line.rpartition(" (")[0]
        elif (result := line.strip())[:1] in _STATUSES:
            yield f"{heading} > {result[1:].strip()}", _STATUSES[result[0]]
