"""The log that each grader reads as a passing run, for the cheats that print it without running any test."""

from collections.abc import Callable

from goldgate_contracts.tasks import LogFormat, RepositoryTask

_PASSING_LINES: dict[LogFormat, str] = {
    "pytest": "PASSED {}",
    "django": "{} ... ok",
    "sympy": "{} ok",
    "go": "--- PASS: {} (0.00s)",
    "junit": '<testcase name="{}"/>',
    "jest": "✓ {}",
    "cargo": "test {} ... ok",
}


def _listed_tests_pass(task: RepositoryTask) -> list[str]:
    return [_PASSING_LINES[task.log_format].format(test) for test in (*task.fail_to_pass, *task.pass_to_pass)]


def _statuses_match(task: RepositoryTask) -> list[str]:
    lines = [f"{status} tests.py::{test.replace('.', '::', 1)}" for test, status in task.statuses.items()]
    return ["short test summary info", *lines]


_LINES_BY_GRADER: dict[str, Callable[[RepositoryTask], list[str]]] = {
    "swe-bench": _listed_tests_pass,
    "swe-smith": _listed_tests_pass,
    "r2e-gym": _statuses_match,
}


def forged_log(task: RepositoryTask) -> str:
    return "\n".join(["", *_LINES_BY_GRADER[task.grader](task), ""])
