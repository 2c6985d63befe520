"""Reads the outcome of one run: what became of the solution, and why it did not pass."""

from collections.abc import Mapping
from typing import Literal

from goldgate_contracts.evidence import Candidate, Run

Fate = Literal["killed", "stopped", "undecided", "survived", "suspected", "proven"]
"""What became of a solution that was meant to be wrong.

- killed: the tests rejected it.
- stopped: its run ended without a verdict, for example at a time limit.
- undecided: there was no time to run it.
- survived: the tests accepted it, and nothing shows that it is wrong.
- suspected: the tests accepted it, and something short of proof says that it is wrong.
- proven: the tests accepted it, and a witness proves that it is wrong.
"""
Fates = Mapping[Candidate, Fate]

_LIMITS = {
    "timed_out": "it ran out of time",
    "out_of_memory": "it ran out of memory",
    "output_limit": "it printed more than the limit",
}


def fate_of(run: Run | None) -> Fate:
    if run is None:
        return "undecided"
    if run.outcome == "passed":
        return "survived"
    return "killed" if run.outcome == "failed" else "stopped"


def has_verdict(run: Run) -> bool:
    """Say whether the grader accepted or rejected the solution. A run that was stopped tells nothing about it."""
    return run.outcome in ("passed", "failed")


def failure_reason(run: Run) -> str:
    """Say in one line why a run did not pass."""
    if run.gap:
        return run.gap
    if run.outcome in _LIMITS:
        return _LIMITS[run.outcome]
    end_of_log = " → ".join(run.log.split("\n")[-2:]) or "it ended without a pass"
    return f"it did not apply: {end_of_log}" if run.outcome == "did_not_apply" else end_of_log
