"""Reads the logs in which one line gives a test's name and its result."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from goldgate_sandbox_gate.test_logs.results import TestResult

_LONGEST_LINE = 1000
"""A longer line is no result, and some of the patterns would take very long on it."""


class LineLog(NamedTuple):
    pattern: str
    """It matches a whole line, and has the groups `name` and `word`."""
    passed: str
    failed: str
    """This and its neighbours are the words for each result, with spaces between them."""
    skipped: str = ""

    def read(self, lines: list[str]) -> Iterator[TestResult]:
        words = {"PASSED": self.passed, "FAILED": self.failed, "SKIPPED": self.skipped}
        statuses = {word: status for status, listed in words.items() for word in listed.split()}
        pattern = re.compile(self.pattern)
        for line in map(str.strip, lines):
            if len(line) <= _LONGEST_LINE and (result := pattern.fullmatch(line)) and result["word"] in statuses:
                yield result["name"], statuses[result["word"]]


LINE_LOGS = {
    "ant": LineLog(r"\[junit\]\s+\[(?P<word>\w+)\]\s+(?P<name>.*)", "PASS", "FAIL ERR"),
    "automake": LineLog(r"(?P<word>\w+):\s(?P<name>.+)", "PASS", "FAIL"),
    "cucumber": LineLog(r"(?P<name>.*) \.+(?P<word>[.F]).*", ".", "F"),
    "googletest": LineLog(r".*\[ *(?P<word>OK|FAILED) *\] (?P<name>.*) \(.*\)", "OK", "FAILED"),
    "gradle": LineLog(r"(?P<name>[^>].+)\s(?P<word>\w+)", "PASSED", "FAILED"),
    "micropython": LineLog(r"(?P<word>\w+)\s+(?P<name>.+)", "pass", "FAIL", "skip"),
    "minitest": LineLog(r"(?P<name>.+)\. .*= (?P<word>[.FE])[^=]*", ".", "F E"),
    "mocha": LineLog(
        r"(?P<word>\S)\s*(?:\[.*?\]:|:)?\s*(?P<name>.+?)(?: ?\([\d.]+ ?m?s\))?", "✔ ✓", "✘ ✖ \u00d7", "○ ◌ ◦ ⚪"
    ),
    "redis": LineLog(
        r"\[(?P<word>ok|(?P<err>err)|\w+)\]: (?P<name>.+?)(?(err)(?: in \S+)?)(?: \(\d+ ?m?s\))?",
        *("ok", "err", "skip ignore"),
    ),
    "rspec": LineLog(r"(?P<name>.+) - (?P<word>passed|failed).*", "passed", "failed"),
    "tap": LineLog(r"(?P<word>ok|not)(?: ok)? \d+ (?P<name>.+)", "ok", "not"),
    "test-unit": LineLog(r"(?:test: )?(?P<name>.+):\s+(?P<word>\.|[EFO]\b).*", ".", "E F", "O"),
    "vitest": LineLog(r"(?P<word>\S)\s(?P<name>.+?)(?: \d+ ?m?s?| \[skipped\])?", "✓", "\u00d7", "↓"),
}
