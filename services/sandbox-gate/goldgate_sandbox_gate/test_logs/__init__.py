"""Reads test results from a runner's log, as the public harnesses read them. The tests check it against `swebench`."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from goldgate_sandbox_gate.test_logs import (
    cargo_log,
    django_log,
    go_log,
    jest_log,
    junit_log,
    karma_log,
    maven_log,
    parser_log,
    phpunit_log,
    pytest_log,
    sympy_log,
)
from goldgate_sandbox_gate.test_logs.line_logs import LINE_LOGS
from goldgate_sandbox_gate.test_logs.results import TestResult

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class LogReader(NamedTuple):
    read: Callable[[list[str]], Iterator[TestResult]]
    collects_functions: bool = True
    """Whether this runner reports a test that is a plain function or method, and needs no class of its own."""


LOG_READERS = {
    "pytest": LogReader(pytest_log.read),
    "django": LogReader(django_log.read, collects_functions=False),
    "sympy": LogReader(sympy_log.read),
    "go": LogReader(go_log.read),
    "junit": LogReader(junit_log.read),
    "jest": LogReader(jest_log.read),
    "cargo": LogReader(cargo_log.read),
    "karma": LogReader(karma_log.read),
    "maven": LogReader(maven_log.read_runs),
    "surefire": LogReader(maven_log.read_classes, collects_functions=False),
    "phpunit": LogReader(phpunit_log.read),
    "parser": LogReader(parser_log.read),
    **{name: LogReader(log.read) for name, log in LINE_LOGS.items()},
}


def results_in(log: str, log_format: str) -> list[TestResult]:
    lines = [line.rstrip() for line in _COLOUR.sub("", log).split("\n")]
    return list(LOG_READERS[log_format].read(lines))
