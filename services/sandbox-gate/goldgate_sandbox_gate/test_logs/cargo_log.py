"""Reads the results of `cargo test`."""

import re
from collections.abc import Iterator

from goldgate_sandbox_gate.test_logs.results import TestResult

_STATUSES = {"ok": "PASSED", "FAILED": "FAILED", "ignored": "SKIPPED"}
_RESULT = re.compile(r"(ok|FAILED|ignored)(?:, .*)?")


def read(lines: list[str]) -> Iterator[TestResult]:
    running = None
    for line in map(str.strip, lines):
        if line.startswith("test ") and " ..." in line:
            name, _, line = line.removeprefix("test ").partition(" ...")
            running = name.strip()
        # With --nocapture, what the test prints comes between its name and its result.
        if running and (result := _RESULT.fullmatch(line.strip())):
            yield running, _STATUSES[result[1]]
            running = None
