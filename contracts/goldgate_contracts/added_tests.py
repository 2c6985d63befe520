"""A test that a repair adds to a task."""

from goldgate_contracts.base import Record
from goldgate_contracts.kinds import with_tests as with_tests
from goldgate_contracts.solutions import File


class AddedTest(Record):
    source: str
    """Statements for a function task, and a definition for a repository task.

    It is JSON for the others: one input for EvalPlus, and a `ProgramTest` for a program task.
    """
    name: str = ""
    file: str = ""
    line: int | None = None
    """The test goes after this line of its file. With None, it goes at the end."""
    helpers: tuple[File, ...] = ()
    ids: tuple[str, ...] = ()
    """The test's ids, as the runner reported them on gold."""
    passes_unpatched: bool = False
    inside: str = ""
    """For a function task, the function or class of the tests at whose end it goes."""
    preview: str = ""
    """What a card or a model is shown in place of `source`, which for a program task may hold megabytes."""

    @property
    def shown(self) -> str:
        return self.preview or self.source
