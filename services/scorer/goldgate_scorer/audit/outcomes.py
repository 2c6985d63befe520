"""Reads the outcome of one run, to say what became of the solution."""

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


def fate_of(run: Run | None) -> Fate:
    if run is None:
        return "undecided"
    if run.outcome == "passed":
        return "survived"
    return "killed" if run.outcome == "failed" else "stopped"


def has_verdict(run: Run) -> bool:
    """Say whether the grader accepted or rejected the solution. A run that was stopped tells nothing about it."""
    return run.outcome in ("passed", "failed")
