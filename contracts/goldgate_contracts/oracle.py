"""The oracle: what a finding or a new test has, besides gold, for saying that an answer is right."""

from typing import Literal

from goldgate_contracts.base import Record

Standing = Literal["reference", "pool"]
"""A reference is held correct. A member of the pool is an unlabelled rollout that passes, and its vote is weaker."""

GOLD_LINEAGE = 0


class Voter(Record):
    """A solution that passes the task's tests, and whose answers are a second opinion on gold's."""

    solution: int
    """A position in the job's `differences`."""
    standing: Standing
    lineage: int
    """Near copies share this number, and count once. Gold's own near copies have `GOLD_LINEAGE`."""
    unanswered: tuple[int, ...] = ()
    """The calls on which it gave no answer."""


class Oracle(Record):
    """Says why gold's answer on one input was taken to be right. With all its defaults, it stands for gold alone."""

    references: int = 0
    """How many independent references gave that answer too."""
    pool: int = 0
    """How many independent members of the pool did."""
    validator: Literal["contract", "inferred"] | None = None
    """What accepted the input: the task's own contract or validator, or its stated limits and known inputs."""
    checker: bool = False
    """Whether the answer is checked by a property from the task's own tests, and is not compared with gold's."""
    caution: str = ""
    """Why the input may be unfair all the same. A finding on it is only suspected, and its card carries a caution."""
