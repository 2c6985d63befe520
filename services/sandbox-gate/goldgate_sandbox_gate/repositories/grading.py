"""Each harness's rule for a pass, and the hardened one. Every function here returns its objection, or ""."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from goldgate_sandbox_gate.repositories.logs import Sighting, matching, sightings

if TYPE_CHECKING:  # The exported grader has no pydantic.
    from goldgate_contracts.tasks import RepositoryTask

_FAILURES = ("FAILED", "ERROR")
_PASSES = ("PASSED", "XFAIL")


class NoRewardError(ValueError):
    """A missing, empty or non-finite reward is an error, never a zero."""


def seen_in(task: RepositoryTask, log: str) -> list[Sighting]:
    if task.grader != "r2e-gym":
        return sightings(log, task.log_format)
    summary = sightings(log.partition("short test summary info")[2], "pytest")
    named = [(".".join(test.split("::")[1:]).split(" - ")[0], status) for test, status in summary]
    return [(test, status) for test, status in named if status in ("PASSED", *_FAILURES)]


def own_objection(task: RepositoryTask, seen: Sequence[Sighting], exit_code: int) -> str:
    """The last word on a test counts, wherever in the log it came from."""
    statuses = dict(seen)
    if task.grader == "r2e-gym":
        return _map_objection(task.statuses, statuses)
    if task.grader == "swe-bench" and exit_code and statuses and not set(_FAILURES) & set(statuses.values()):
        return f"the tests exited with status {exit_code}, though the log shows no failure"
    tolerated = (*_PASSES, "SKIPPED") if task.grader == "swe-bench" else _PASSES
    return first_unmet(task.fail_to_pass, statuses, _PASSES) or first_unmet(task.pass_to_pass, statuses, tolerated)


def hardened_objection(task: RepositoryTask, seen: Sequence[Sighting], canary: str, excused: Mapping[str, str]) -> str:
    """The worst word on a test counts, and nothing but a pass does, unless gold gets the same."""
    if {status for test, status in seen if canary in test} - {*_FAILURES} or not any(canary in t for t, _ in seen):
        return "a planted test that must fail was not seen to fail"
    statuses = worst((test, status) for test, status in seen if canary not in test)
    if task.grader == "r2e-gym":
        return _map_objection(task.statuses | dict(excused), statuses)
    required = *task.fail_to_pass, *task.pass_to_pass
    objections = (first_unmet([test], statuses, ("PASSED", excused.get(test, "PASSED"))) for test in required)
    return next(filter(None, objections), "")


def worst(seen: Iterable[Sighting]) -> dict[str, str]:
    return dict(sorted(seen, key=lambda sighting: (sighting[1] != "PASSED", sighting[1] in _FAILURES)))


def excused_for_gold(task: RepositoryTask, seen: Sequence[Sighting]) -> dict[str, str]:
    statuses = worst(seen)
    if task.grader == "r2e-gym":
        return {test: status for test, status in statuses.items() if task.statuses.get(test, status) != status}
    required = *task.fail_to_pass, *task.pass_to_pass
    return {
        test: statuses[each] for test in required for each in matching(test, statuses) if statuses[each] != "PASSED"
    }


def ambiguous_ids(task: RepositoryTask, seen: Sequence[Sighting]) -> tuple[str, ...]:
    statuses = dict(seen)
    return tuple(test for test in (*task.fail_to_pass, *task.pass_to_pass) if len(matching(test, statuses)) > 1)


def first_unmet(required: Iterable[str], statuses: Mapping[str, str], allowed: Sequence[str]) -> str:
    for test in required:
        for status in [statuses[each] for each in matching(test, statuses)] or ["never reported"]:
            if status not in allowed:
                return f"{test}: {status.lower()}"
    return ""


def reward(as_json: str | None, as_text: str | None) -> float:
    """Harbor's: the JSON file wins. Of several named rewards, `reward` counts, or else the lowest."""
    try:
        rewards: Any = json.loads(as_json) if as_json is not None else {"reward": as_text}
        value = float(rewards["reward"] if "reward" in rewards else min(rewards.values()))
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise NoRewardError("the verifier wrote no reward that can be read") from None
    if not math.isfinite(value):
        raise NoRewardError(f"the verifier's reward is {value}")
    return value


def _map_objection(expected: Mapping[str, str], statuses: Mapping[str, str]) -> str:
    for test in sorted(expected.keys() | statuses.keys()):
        if expected.get(test) != statuses.get(test):
            return f"{test}: {statuses.get(test, 'never reported').lower()}, not {expected.get(test, 'absent').lower()}"
    return ""
