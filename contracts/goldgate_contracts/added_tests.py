"""A test that a repair adds to a task."""

from goldgate_contracts.base import Record
from goldgate_contracts.kinds import with_tests as with_tests
from goldgate_contracts.solutions import File


class AddedTest(Record):
    source: str
    """Statements for a function task, or one input in JSON for EvalPlus. For a repository task, a definition."""
    name: str = ""
    file: str = ""
    line: int | None = None
    """It goes after this line, or else at the end."""
    helpers: tuple[File, ...] = ()
    ids: tuple[str, ...] = ()
    """As the runner reported them on gold."""
    passes_unpatched: bool = False
