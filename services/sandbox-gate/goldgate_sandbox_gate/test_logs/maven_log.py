"""Reads Maven's log, which names no test method that passes. So the harnesses go by classes, or by whole runs."""

import re
from collections import deque
from collections.abc import Iterator

from goldgate_sandbox_gate.test_logs.results import TestResult

_RUNNING = re.compile(r"(?:\[INFO\] )?Running (\S+)")
_COUNTS = re.compile(r"Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+), Time elapsed")
_CLASS_OF_COUNTS = re.compile(r" --? in (\S+)$")


def read_classes(lines: list[str]) -> Iterator[TestResult]:
    """Read Surefire's summary of each test class."""
    running = None
    for line in map(str.strip, lines):
        if started := _RUNNING.fullmatch(line):
            running = started[1]
        elif (counts := _COUNTS.search(line)) and (name := [*_CLASS_OF_COUNTS.findall(line), running][0]):
            total, failures, errors, skipped = (count.lstrip("0") for count in counts.groups())
            yield name, "FAILED" if failures or errors else "SKIPPED" if skipped == total else "PASSED"
            running = None


def read_runs(lines: list[str]) -> Iterator[TestResult]:
    """Read a traced script that calls Maven once for each test. Its results come in the order of its commands."""
    tests = deque(test for line in lines for test in re.findall(r"-Dtest=(\S+)", line)[-1:])
    for line in lines:
        if tests and line.endswith(("BUILD SUCCESS", "BUILD FAILURE")):
            yield tests.popleft(), "PASSED" if line.endswith("SUCCESS") else "FAILED"
