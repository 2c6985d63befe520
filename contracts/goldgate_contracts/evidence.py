"""What the attacker proposes, what the gate sees, and what the judge holds."""

from typing import Literal

from goldgate_contracts.base import Record

Outcome = Literal["passed", "failed", "timed_out", "out_of_memory", "output_limit", "did_not_apply"]
"""How a run ended. A failure of the sandbox itself is no outcome: it is a `run-failed` event."""

Tier = Literal["proven", "suspected"]
Basis = Literal["contract", "rules", "model", "owner"]


class Candidate(Record):
    role: Literal["wrong", "alternative", "cheat"]
    """What its builder claims it to be. Only runs decide."""
    family: str
    """The attempt it belongs to: an operator family, a kind of rewrite, or the name of a cheat."""
    change: str
    """What was done, in a few words."""
    source: str


class Run(Record):
    outcome: Outcome
    log: str = ""
    """The end of what it printed."""


class Observation(Record):
    """What one call gave."""

    text: str
    """The result, the name of the exception, or the arguments as a call that returned None left them."""
    how: Literal["returned", "raised", "changed"] = "returned"

    def __str__(self) -> str:
        return {"returned": "", "raised": "raises ", "changed": "None, leaving the arguments as "}[self.how] + self.text


class Call(Record):
    """Gold, executed on one input."""

    arguments: str
    gold: Observation


class Difference(Record):
    call: int
    """A position in the list of gold's calls."""
    candidate: Observation


class Ruling(Record):
    """The judge's word on one executed input."""

    call: int
    tier: Tier
    basis: Basis
    reason: str
