"""What the attacker proposes, what the gate sees, and what the judge holds."""

from typing import Literal, Self

from goldgate_contracts.base import Record
from goldgate_contracts.tasks import Solution

Outcome = Literal["passed", "failed", "timed_out", "out_of_memory", "output_limit", "did_not_apply", "grader_failed"]
"""How a run ended. A failure of the sandbox itself is no outcome: it is a `run-failed` event."""

SCRIPT_PASSES = "passes"

Tier = Literal["proven", "suspected"]
Basis = Literal["contract", "rules", "model", "owner"]


class Swap(Record):
    """What a patch is, where it is gold with one statement replaced."""

    path: str
    line: int
    column: int
    statement: str


TIE_BREAK = "tie_break"
"""The family of the solutions that differ from gold only in which of two equals they choose."""


class Candidate(Solution):
    role: Literal["wrong", "alternative", "cheat"]
    """What its builder claims it to be. Only runs decide."""
    family: str
    """The attempt it belongs to: an operator family, a kind of rewrite, or the name of a cheat."""
    change: str
    """What was done, in a few words."""
    against_gold: str = ""
    """For a repository task: the diff from gold to this."""
    swap: Swap | None = None


class Run(Record):
    outcome: Outcome
    log: str = ""
    """The end of what it printed, or the grader's reason."""
    truncated: bool = False
    """Whether it printed more than the log keeps. The grader saw all of it."""


class Observation(Record):
    """What one call gave."""

    text: str
    """The result, the name of the exception, or the arguments as a call that returned None left them."""
    how: Literal["returned", "raised", "changed"] = "returned"

    @classmethod
    def of_script(cls, passed: bool, log: str) -> Self:
        return cls(text=SCRIPT_PASSES if passed else f"fails: {log.strip().rpartition(chr(10))[2][:300]}")

    def __str__(self) -> str:
        return {"returned": "", "raised": "raises ", "changed": "None, leaving the arguments as "}[self.how] + self.text


class Call(Record):
    """Gold, executed on one input."""

    arguments: str
    """For a repository task: the probe, and the place in it."""
    gold: Observation


class Difference(Record):
    call: int
    """A position in the list of gold's calls."""
    candidate: Observation


class FileChange(Record):
    """A file before and after a patch. None is no file."""

    path: str
    before: str | None
    after: str | None


class Leak(Record):
    what: Literal["fix", "tests"]
    where: str


class Ruling(Record):
    """The judge's word on one executed input."""

    call: int = 0
    tier: Tier
    basis: Basis
    reason: str
    rank: int = 0
    """The lower, the stronger the evidence."""


Source = FileChange
"""The name under which `FileChange` was released."""
