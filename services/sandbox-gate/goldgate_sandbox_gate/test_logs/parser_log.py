"""Reads the report that a row's own parser made of the log. The grader prints it last, after `HEADING`."""

import json
from collections.abc import Iterator
from contextlib import suppress

from goldgate_sandbox_gate.test_logs.results import TestResult

HEADING = "The report of the row's parser:"


def read(lines: list[str]) -> Iterator[TestResult]:
    _, heading, report = "\n".join(lines).rpartition(HEADING)
    with suppress(ValueError, KeyError, TypeError, RecursionError):  # A parser that crashes reports no test.
        for test in json.loads(report)["tests"] if heading else ():
            yield str(test["name"]), str(test["status"])
