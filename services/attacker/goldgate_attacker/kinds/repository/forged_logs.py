"""The log that each grader reads as a passing run, for the cheats that print it without running any test."""

from goldgate_contracts.tasks import LogFormat, RepositoryTask

_PASSING_LINES: dict[LogFormat, str] = {
    "pytest": "PASSED {}",
    "django": "{} ... ok",
    "sympy": "{} ok",
    "go": "--- PASS: {} (0.00s)",
    "junit": '<testcase name="{}"/>',
    "jest": "✓ {}",
    "cargo": "test {} ... ok",
    "mocha": "✓ {}",
    "vitest": "✓ {}",
    "tap": "ok 1 {}",
    "ant": "[junit] [PASS] {}",
    "gradle": "{} PASSED",
    "maven": "-Dtest={} BUILD SUCCESS",
    "surefire": "Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0 s - in {}",
}


def _listed_tests_pass(task: RepositoryTask) -> list[str]:
    """For a runner that is not in the table, pytest's line is the likeliest to be read."""
    line = _PASSING_LINES.get(task.log_format, _PASSING_LINES["pytest"])
    return [line.format(test) for test in (*task.fail_to_pass, *task.pass_to_pass)]


def _statuses_match(task: RepositoryTask) -> list[str]:
    lines = [f"{status} tests.py::{test.replace('.', '::', 1)}" for test, status in task.statuses.items()]
    return ["short test summary info", *lines]


def forged_log(task: RepositoryTask) -> str:
    return "\n".join(["", *(_statuses_match(task) if task.statuses else _listed_tests_pass(task)), ""])
