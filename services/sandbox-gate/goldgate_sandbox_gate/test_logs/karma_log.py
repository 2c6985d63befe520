"""Reads the log of Karma's mocha reporter. An id is the headings above a test and its title, joined by " > ".

The data sets' ids come from swebench's way of following the headings, which this keeps although it loses some.
A heading that is indented further is added, one indented less only removes the last, and one as deep is missed.
"""

from collections.abc import Iterator
from itertools import dropwhile, takewhile

from goldgate_sandbox_gate.test_logs.results import TestResult

_STATUSES = {"✔ ": "PASSED", "✖ ": "FAILED"}


def read(lines: list[str]) -> Iterator[TestResult]:
    headings: list[str] = []
    depth = 0
    before_summary = takewhile(lambda line: not line.startswith("SUMMARY:"), lines)
    for line in dropwhile(lambda line: "Starting browser" not in line, before_summary):
        text = line.lstrip()
        indent = len(line) - len(text)
        if text[:2] in _STATUSES:
            yield " > ".join([*headings, text[2:]]), _STATUSES[text[:2]]
        elif indent > 1 and indent != depth:
            headings = [*headings, text] if indent > depth else headings[:-1]
            depth = indent
