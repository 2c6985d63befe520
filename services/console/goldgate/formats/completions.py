"""Reads a model's completion as a solution."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from goldgate.formats.fields import encodable
from goldgate.formats.kinds import kind_for
from goldgate_contracts.tasks import Solution, Task

Completion = str | Sequence[Mapping[str, Any]]
"""Text, or chat messages of which the last is the answer."""
_FENCED_BLOCK = re.compile(r"^```[\w+-]*[ \t\r]*\n(.*?)^```", re.DOTALL | re.MULTILINE)


def solution_in(completion: Completion, task: Task) -> Solution:
    """Take the last fenced block of the answer as its code, or the whole answer if it has none."""
    text = completion if isinstance(completion, str) else str(completion[-1].get("content") or "")
    blocks = _FENCED_BLOCK.findall(text)
    code = encodable(blocks[-1] if blocks else text)
    return Solution(source=kind_for(task).source_of_completion(task, code))
