"""Reads a model's completion as a solution."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from goldgate.formats.fields import encodable
from goldgate.formats.kinds import kind_for
from goldgate.formats.message_text import text_of
from goldgate_contracts.tasks import Solution, Task

Completion = str | Sequence[Mapping[str, Any]]
"""Text, or chat messages of which the model's last is the answer."""
_OTHER_ROLES = ("system", "developer", "user", "tool")


def solution_in(completion: Completion, task: Task) -> Solution:
    return kind_for(task).solution_of_completion(task, encodable(reply_in(completion)))


def reply_in(completion: Completion | None) -> str:
    """Return the text of the answer."""
    if completion is None or isinstance(completion, str):
        return completion or ""
    listed = [completion] if isinstance(completion, Mapping) else completion
    messages = [dict(each) for each in listed if isinstance(each, Mapping | BaseModel)]  # verifiers passes models.
    own = [each for each in messages if each.get("role") not in _OTHER_ROLES]
    return text_of(own[-1].get("content")) if own else ""
