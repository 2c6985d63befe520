"""What the curator needs from each kind of task in order to draft tests for it."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

from goldgate_contracts.added_tests import AddedTest
from goldgate_contracts.reports import Witness
from goldgate_contracts.tasks import File

TaskOfKind = TypeVar("TaskOfKind", contravariant=True)


class KindDrafter(Protocol[TaskOfKind]):
    def approaches(self, task: TaskOfKind, test_files: Sequence[File], witness: Witness) -> Iterable[AddedTest]:
        """Return different ways to write the witness as a test, the most natural first.

        The scorer asks for the next approach when a test fails its checks.
        """

    def form(self, grader: str, name: str) -> str:
        """Tell a model what form a new test of this name must have for this grader."""

    def named(self, source: str, name: str) -> str:
        """Give this name to the test that a model wrote, if this kind's tests have names."""
