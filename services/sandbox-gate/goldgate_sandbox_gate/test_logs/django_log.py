"""Reads the results in the log of Django's runner, which is unittest's."""

import re
from collections.abc import Iterator

from goldgate_sandbox_gate.test_logs.results import TestResult

_UNITTEST_WORDS = {"ok": "PASSED", "OK": "PASSED", "FAIL": "FAILED", "ERROR": "ERROR", "skipped": "SKIPPED"}
_UNITTEST_RESULT = re.compile(r"(.*) \.\.\. +(ok|OK|FAIL|ERROR|skipped)(?: ['\"].*)?")
_UNITTEST_FAILURE = re.compile(r"(FAIL|ERROR): (\S+(?: \([\w.]+\))?).*")


def read(lines: list[str]) -> Iterator[TestResult]:
    running = None
    for line in map(str.strip, lines):
        if result := _UNITTEST_RESULT.fullmatch(line):
            running = None
            yield result[1], _UNITTEST_WORDS[result[2]]
        elif failure := _UNITTEST_FAILURE.fullmatch(line):
            yield failure[2], _UNITTEST_WORDS[failure[1]]
        elif running and line in ("ok", "FAIL", "ERROR"):  # The test printed something before its result.
            yield running, _UNITTEST_WORDS[line]
            running = None
        elif " ... " in f"{line} ":
            running = f"{line} ".partition(" ... ")[0]
