"""Reads the results of `jest --verbose`, whose ids are titles alone, and of `jest --json`, whose ids are full names."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from goldgate_sandbox_gate.test_logs.results import TestResult

_SYMBOLS = {"✓": "PASSED", "✕": "FAILED", "○": "SKIPPED"}
_WORDS = {"passed": "PASSED", "failed": "FAILED"}
_RESULT = re.compile(r"([✓✕○])\s(?:(?<=○ )skipped )?(.+)")
_DURATION = re.compile(r"\s\(\d+(?:\.\d+)? ?m?s\)$")


def read(lines: list[str]) -> Iterator[TestResult]:
    for line in map(str.strip, lines):
        if result := _RESULT.fullmatch(line):
            yield _DURATION.sub("", result[2]).strip(), _SYMBOLS[result[1]]
        elif line.startswith(("[PASSED] ", "[FAILED] ")):  # swebench has jq print the JSON in this form.
            yield line[9:], line[1:7]
        elif line.startswith("{"):
            with suppress(ValueError, KeyError, TypeError, RecursionError):  # The line may be any other JSON.
                for file in json.loads(line)["testResults"]:
                    for test in file["assertionResults"]:
                        yield str(test["fullName"]), _WORDS.get(test["status"], "SKIPPED")
