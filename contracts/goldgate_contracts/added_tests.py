"""A test that a repair adds to a task."""

from goldgate_contracts.base import Record
from goldgate_contracts.kinds import with_tests as with_tests
from goldgate_contracts.solutions import File


class AddedTest(Record):
    source: str
    """The test: statements for a function task, one JSON input for EvalPlus, or a definition for a repository task."""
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
