"""Words the finding that a task's answer is within reach, and recognises that finding again."""

from goldgate_contracts.evidence import Leak, Ruling
from goldgate_scorer.kinds.protocol import LeakSearch

OPEN_NETWORK = "the task gives its solver the network, where the answer may be found"
"""This follows from the task's settings alone. It is a remark, but older audits have it as the reason of a finding."""


def ruling_on(leak: Leak) -> Ruling:
    what = "the fix" if leak.what == "fix" else "a hidden test"
    return Ruling(tier="proven", basis="rules", reason=f"{what} is within the solver's reach: {leak.where}")


def still_leaks(reason: str, search: LeakSearch) -> bool:
    """Say whether a new search found the very leak that has this reason."""
    rulings = [*map(ruling_on, search.places), search.in_statement]
    return any(ruling and ruling.reason == reason for ruling in rulings)
