"""Test results, read from a runner's log as the harnesses read them. The tests check this against `swebench`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # The exported grader has no pydantic.
    from goldgate_contracts.tasks import LogFormat

Sighting = tuple[str, str]
"""A test's id and its status. One test can be seen more than once."""

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_STATUS = "PASSED|FAILED|ERROR|SKIPPED|XFAIL"
_STATUS_FIRST = re.compile(rf"({_STATUS})\s+(?!\[\d+\])(.+)")
_STATUS_LAST, _STATUS_WITH_REASON = re.compile(rf"\s({_STATUS})$"), re.compile(rf"\s({_STATUS}) \(")
_PROGRESS = re.compile(r"\s\[ *\d+%\]$")
_UNITTEST_WORDS = {"ok": "PASSED", "OK": "PASSED", "FAIL": "FAILED", "ERROR": "ERROR", "skipped": "SKIPPED"}
_UNITTEST_RESULT = re.compile(r"(.*) \.\.\. +(ok|OK|FAIL|ERROR|skipped)(?: ['\"].*)?")
_UNITTEST_FAILURE = re.compile(r"(FAIL|ERROR): (\S+(?: \([\w.]+\))?).*")
_SYMPY_RESULT = re.compile(r"(?:(test_\w+)(?: .*)? )?(ok|F|E)(?: +\[(?:OK|FAIL)\])?")


def sightings(log: str, log_format: LogFormat) -> list[Sighting]:
    return list(_READERS[log_format]([line.rstrip() for line in _COLOUR.sub("", log).split("\n")]))


def matching(wanted: str, statuses: Mapping[str, str]) -> list[str]:
    """The ids that a data set's id stands for. Older harnesses cut ids at a space, and shortened some parameters."""
    if wanted in statuses:
        return [wanted]
    return [seen for seen in statuses if "[" in seen and wanted in _spellings(seen)]


def _spellings(test: str) -> tuple[str, ...]:
    cut = test.split()[0]
    short_path = re.sub(r"\[/(?!/)[^*]*/([^/*]*)\]$", r"[/\1]", cut)
    return cut, short_path, cut.replace("MouseButton.LEFT", "1").replace("MouseButton.RIGHT", "3")


def _pytest(lines: list[str]) -> Iterator[Sighting]:
    for line in lines:
        if first := _STATUS_FIRST.fullmatch(line):
            yield _without_reason(first[2]), first[1]
        elif "::" in line.partition(" ")[0]:  # In steps, since one pattern would take hours on a long line.
            result = _PROGRESS.sub("", line).rstrip()
            if last := (_STATUS_WITH_REASON if result.endswith(")") else _STATUS_LAST).search(result):
                yield result[: last.start()].rstrip(), last[1]


def _without_reason(text: str) -> str:
    """The reason follows " - ", which a parameter may hold too."""
    for dash in re.finditer(" - ", text):
        test = text[: dash.start()]
        if "[" not in test or test.endswith("]"):
            return test
    return text


def _django(lines: list[str]) -> Iterator[Sighting]:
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


def _sympy(lines: list[str]) -> Iterator[Sighting]:
    running = None
    for line in map(str.strip, lines):
        if (result := _SYMPY_RESULT.fullmatch(line)) and (test := result[1] or running):
            running = None
            yield test, {"ok": "PASSED", "F": "FAILED", "E": "ERROR"}[result[2]]
        elif line.startswith("test_"):
            running = line.split()[0]


_READERS: dict[LogFormat, Callable[[list[str]], Iterator[Sighting]]] = {
    "pytest": _pytest,
    "django": _django,
    "sympy": _sympy,
}
