"""The results that a log holds, and how they are matched with the tests that a task lists."""

import re
from collections.abc import Iterable, Mapping, Sequence

TestResult = tuple[str, str]
"""A test's id and its status. A log can hold several results for one test."""

FAILURES = ("FAILED", "ERROR")


def worst_statuses(results: Iterable[TestResult]) -> dict[str, str]:
    """Return each test's worst status. A failure is worse than a skip, and a skip is worse than a pass."""
    return dict(sorted(results, key=lambda result: (result[1] != "PASSED", result[1] in FAILURES)))


def first_unmet(required: Iterable[str], statuses: Mapping[str, str], allowed: Sequence[str]) -> str:
    """Name the first required test whose status is not allowed, or return "" if there is none."""
    for test in required:
        for status in [statuses[match] for match in matching_ids(test, statuses)] or ["never reported"]:
            if status not in allowed:
                return f"{test}: {status.lower()}"
    return ""


def matching_ids(wanted: str, statuses: Mapping[str, str]) -> list[str]:
    """Return the ids that a data set's id stands for. Older harnesses cut ids at a space, or shortened parameters."""
    if wanted in statuses:
        return [wanted]
    # A class and its method are joined by a space in the ids of JUnit's reports, and by a dot in SWE-smith's.
    spaced = (f"{wanted[: dot.start()]} {wanted[dot.end() :]}" for dot in re.finditer("[.#]", wanted))
    if of_junit := next((test for test in spaced if test in statuses), None):
        return [of_junit]
    return [seen for seen in statuses if "[" in seen and wanted in _spellings(seen)]


def _spellings(test: str) -> tuple[str, ...]:
    cut = test.split()[0]
    short_path = re.sub(r"\[/(?!/)[^*]*/([^/*]*)\]$", r"[/\1]", cut)
    return cut, short_path, cut.replace("MouseButton.LEFT", "1").replace("MouseButton.RIGHT", "3")
