"""Sorts a suite's tests by their results without a fix and with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

Statuses = Mapping[str, str]
_FAILURES = ("FAILED", "ERROR", None)
"""None stands for a test that a run never reported, as when its file does not compile."""


@dataclass
class SortedTests:
    fail_to_pass: list[str] = field(default_factory=list)
    pass_to_pass: list[str] = field(default_factory=list)
    flaky: list[str] = field(default_factory=list)
    broken_by_fix: list[str] = field(default_factory=list)
    always_failing: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """The tests that are skipped or expected to fail, on either side. Harnesses disagree on how those count."""


def sort_tests(before: Sequence[Statuses], after: Sequence[Statuses]) -> SortedTests:
    """Each argument has the statuses of several runs. A test that only runs without the fix report is no test of it."""
    tests = SortedTests()
    for test in sorted({test for run in after for test in run}):
        results_before, results_after = ({_result(run.get(test)) for run in side} for side in (before, after))
        if len(results_before) > 1 or len(results_after) > 1:
            tests.flaky.append(test)
            continue
        groups = {
            ("fails", "passes"): tests.fail_to_pass,
            ("passes", "passes"): tests.pass_to_pass,
            ("passes", "fails"): tests.broken_by_fix,
            ("fails", "fails"): tests.always_failing,
        }
        groups.get((results_before.pop(), results_after.pop()), tests.skipped).append(test)
    return tests


def _result(status: str | None) -> str:
    if status in _FAILURES:
        return "fails"
    return "passes" if status == "PASSED" else "is skipped"
