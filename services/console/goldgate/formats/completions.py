"""Reads a model's completion as a solution."""

from collections.abc import Mapping, Sequence
from typing import Any

from goldgate.formats.fields import encodable
from goldgate.formats.kinds import kind_for
from goldgate_contracts.tasks import Solution, Task

Completion = str | Sequence[Mapping[str, Any]]
"""Text, or chat messages of which the model's last is the answer."""
_OTHER_ROLES = ("system", "developer", "user", "tool")
_TEXT_PARTS = ("text", "input_text", "output_text")


def solution_in(completion: Completion, task: Task) -> Solution:
    return kind_for(task).solution_of_completion(task, encodable(reply_in(completion)))


def reply_in(completion: Completion | None) -> str:
    """Return the text of the answer."""
    if completion is None or isinstance(completion, str):
        return completion or ""
    messages = [completion] if isinstance(completion, Mapping) else completion
    own = [each for each in messages if isinstance(each, Mapping) and each.get("role") not in _OTHER_ROLES]
    return text_of(own[-1].get("content")) if own else ""


def text_of(content: object) -> str:
    """Return the text of a message's content. That may be a list of parts, of which some are not text."""
    if isinstance(content, list | tuple):
        return "".join(map(_text_of_part, content))
    return str(content or "")


def _text_of_part(part: object) -> str:
    if isinstance(part, Mapping):
        return str(part.get("text") or "") if part.get("type", "text") in _TEXT_PARTS else ""
    return str(part)
