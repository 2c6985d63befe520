"""Solutions, whatever the kind of their task."""

from typing import Literal

from goldgate_contracts.base import Record


class File(Record):
    path: str
    text: str | None
    """None means that the file does not exist."""


class Solution(Record):
    """A function task's solution is its `source`. A repository task's fields are applied to the tree in order."""

    script: str = ""
    source: str = ""
    """Python source for a function task, and a unified diff for a repository task."""
    reverse: bool = False
    files: tuple[File, ...] = ()

    def bare(self) -> "Solution":
        """Return the solution alone, without what a subclass says about who made it or why."""
        return Solution(script=self.script, source=self.source, reverse=self.reverse, files=self.files)


class Rollout(Solution):
    """A solution that the owner supplies, usually one that a model wrote in training."""

    model: str
    label: Literal["correct", "wrong"] | None = None
    witness_script: str = ""
    reward: float | None = None
    """The reward that the training run paid for it, if its file says."""
