"""How much of a task's own source a model's prompt is expected to quote."""

from goldgate_contracts.kinds import KindName, Task, kind_of
from goldgate_contracts.models import MAX_EXCERPT_LENGTH

# A tree's files are unknown until its environment is built, so they count as half of what a prompt may hold.
_EXCERPT_LENGTHS: dict[KindName, int] = {
    "function": 0,
    "program": 0,
    "repository": MAX_EXCERPT_LENGTH // 2,
    "terminal": MAX_EXCERPT_LENGTH // 2,
}


def expected_excerpt_length(task: Task) -> int:
    """Return the number of characters, beyond the statement and the reference solution."""
    return _EXCERPT_LENGTHS[kind_of(task)]
