"""Solutions, whatever the kind of their task."""

from typing import Literal

from goldgate_contracts.base import Record


class File(Record):
    path: str
    text: str | None
    """None means that the file does not exist."""


class Solution(Record):
    """A function's or a program's solution is its `source`. A repository task's fields are applied in order."""

    script: str = ""
    source: str = ""
    """The source for a function or a program task, and a unified diff for a repository task."""
    reverse: bool = False
    files: tuple[File, ...] = ()
    language: str = "python"
    """The language of a program task's solution. Other kinds of task ignore it."""

    def bare(self) -> "Solution":
        """Return the solution alone, without what a subclass says about who made it or why."""
        return Solution(
            script=self.script, source=self.source, reverse=self.reverse, files=self.files, language=self.language
        )


class Rollout(Solution):
    """A solution that the owner supplies, usually one that a model wrote in training."""

    model: str
    label: Literal["correct", "wrong"] | None = None
    witness_script: str = ""
    reward: float | None = None
    """The reward that the training run paid for it, if its file says."""
