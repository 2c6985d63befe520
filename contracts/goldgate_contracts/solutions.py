"""Solutions, whatever the kind of their task."""

from typing import Literal

from goldgate_contracts.base import Record


class File(Record):
    path: str
    text: str | None
    """None for a file that is not there."""


class Solution(Record):
    """For a function task, its source. For a repository task, what is done to the tree, in this order."""

    script: str = ""
    source: str = ""
    """A unified diff, for a repository task."""
    reverse: bool = False
    files: tuple[File, ...] = ()

    def bare(self) -> "Solution":
        """Without anything that a subclass says of who made it, or why."""
        return Solution(script=self.script, source=self.source, reverse=self.reverse, files=self.files)


class Rollout(Solution):
    """A solution from outside."""

    model: str
    label: Literal["correct", "wrong"] | None = None
    witness_script: str = ""
