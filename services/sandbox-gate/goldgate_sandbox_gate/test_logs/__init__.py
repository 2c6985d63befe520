"""Reads test results from a runner's log, as the public harnesses read them. The tests check it against `swebench`."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from goldgate_sandbox_gate.test_logs import cargo_log, django_log, go_log, jest_log, junit_log, pytest_log, sympy_log
from goldgate_sandbox_gate.test_logs.results import TestResult

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class LogReader(NamedTuple):
    read: Callable[[list[str]], Iterator[TestResult]]
    collects_functions: bool = True
    """Whether this runner runs a Python test that is a plain function, and not only the methods of a TestCase."""


LOG_READERS = {
    "pytest": LogReader(pytest_log.read),
    "django": LogReader(django_log.read, collects_functions=False),
    "sympy": LogReader(sympy_log.read),
    "go": LogReader(go_log.read),
    "junit": LogReader(junit_log.read),
    "jest": LogReader(jest_log.read),
    "cargo": LogReader(cargo_log.read),
}


def results_in(log: str, log_format: str) -> list[TestResult]:
    lines = [line.rstrip() for line in _COLOUR.sub("", log).split("\n")]
    return list(LOG_READERS[log_format].read(lines))
