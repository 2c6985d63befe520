"""Reads the results in pytest's log."""

import re
from collections.abc import Iterator

from goldgate_sandbox_gate.test_logs.results import TestResult

_STATUS = "PASSED|FAILED|ERROR|SKIPPED|XFAIL"
_STATUS_FIRST = re.compile(rf"({_STATUS})\s+(?!\[\d+\])(.+)")
_STATUS_LAST, _STATUS_WITH_REASON = re.compile(rf"\s({_STATUS})$"), re.compile(rf"\s({_STATUS}) \(")
_PROGRESS = re.compile(r"\s\[ *\d+%\]$")
_WORKER = re.compile(r"^\[gw\d+\] (?:\[ *\d+(?:%|/\d+)\] )?")
"""pytest-xdist begins a result with the worker that ran the test."""


def read(lines: list[str]) -> Iterator[TestResult]:
    for line in (_WORKER.sub("", line) for line in lines):
        if first := _STATUS_FIRST.fullmatch(line):
            yield _without_reason(first[2]), first[1]
        elif "::" in line.partition(" ")[0]:  # One pattern for the whole line would take hours on a long one.
            result = _PROGRESS.sub("", line).rstrip()
            if last := (_STATUS_WITH_REASON if result.endswith(")") else _STATUS_LAST).search(result):
                yield result[: last.start()].rstrip(), last[1]


def _without_reason(text: str) -> str:
    """Remove the reason for a failure. It follows " - ", which a test's parameter may hold too."""
    for dash in re.finditer(" - ", text):
        test = text[: dash.start()]
        if "[" not in test or test.endswith("]"):
            return test
    return text
