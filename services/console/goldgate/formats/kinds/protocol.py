"""What the console needs from each kind of task."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeVar

from goldgate.formats.format import FolderFormat, Format
from goldgate_contracts.reports import Exhibit

TaskT = TypeVar("TaskT", contravariant=True)


class RolloutTexts(NamedTuple):
    """The fields of a rollout's row that can hold its solution."""

    solution: str
    completion: str
    model_patch: str


class KindFiles(Protocol[TaskT]):
    row_formats: Sequence[type[Format]]
    folder_formats: Sequence[FolderFormat]
    rollout_fields: Sequence[str]
    """A rollout's row must have at least one of these fields."""

    def source_of_completion(self, task: TaskT, reply: str) -> str:
        """Find the source of a solution in a model's reply."""

    def source_of_rollout(self, task: TaskT, texts: RolloutTexts) -> str:
        """Turn a rollout's row into the source of a solution."""

    def diff_against_gold(self, task: TaskT, exhibit: Exhibit) -> str:
        """Return a unified diff that shows what a finding's solution does differently from gold."""
