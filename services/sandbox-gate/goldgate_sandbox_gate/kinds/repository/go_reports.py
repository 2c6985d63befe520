"""Reads what one Go test reported, as an observation that can be compared with another solution's."""

import re

from goldgate_contracts.evidence import Observation
from goldgate_contracts.probes import ENDS, FAILS

_MAX_LENGTH = 600
_FRAMEWORK_LINE = re.compile(r"(--- (FAIL|SKIP|PASS)|Error Trace:|Test:|coverage:|exit status).*|FAIL|PASS")
_PLACE = re.compile(r"\S+\.go:\d+:? ?")
_COMPARES_VALUES = re.compile(r"\b(got|want(ed)?|expect(ed|ing)?|actual|have|not equal|mismatch)\b|!=", re.IGNORECASE)
_SPEAKS_OF_AN_ERROR = re.compile(r"err|\bnil\b|invalid|fail|panic|\bcannot\b|\bunable\b", re.IGNORECASE)
_REPORTS = "reports: "


def observation_of(exit_code: int, output: str) -> Observation | None:
    """Return None if the test ran out of time or was killed."""
    if exit_code == 0:
        return Observation(text=ENDS)
    if exit_code > 2 or "panic: test timed out" in output:
        return None
    if crash := re.search(r"^(panic|fatal error): [^\n\[]*", output, re.MULTILINE):
        return Observation(text=crash[0].strip(), how="raised")
    lines = (line.strip() for line in output.split("\n"))
    said = " ".join(_PLACE.sub("", line) for line in lines if line and not _FRAMEWORK_LINE.fullmatch(line))
    return Observation(text=_REPORTS + " ".join(said.split())[:_MAX_LENGTH])


def can_be_the_answer(gold: Observation) -> bool:
    """Say whether gold passes the test, or fails it only because a value is not the one that the test expected before.

    Where gold gives an error, the changed input may be outside what the task is about, and an error's wording is free.
    """
    said = gold.text.removeprefix(_REPORTS).replace("Error: Not equal", "Not equal")  # This is testify's heading.
    is_a_value = _COMPARES_VALUES.search(said) and not _SPEAKS_OF_AN_ERROR.search(said)
    return gold.text == ENDS or (gold.how == "returned" and bool(is_a_value))


def pass_or_failure(seen: Observation) -> Observation:
    """Keep only whether the test passed. That gold fails it and a solution passes raises doubt, and proves nothing."""
    return seen if seen.text == ENDS else Observation(text=FAILS)
