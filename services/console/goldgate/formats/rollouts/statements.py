"""Finds the statements of tasks in a prompt, whatever a chat template has put around them."""

import os
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping

_STRIDES = 32, 16, 8, 4, 2, 1


class StatementIndex:
    """Searches a prompt for all statements at once, in a time that hardly depends on how many there are.

    White space is ignored. A prompt is cut into pieces of one length, the stride. Wherever a statement begins, one of
    those pieces starts within its first stride, so the index needs only the pieces that can start there.
    """

    def __init__(self, statements: Mapping[str, str]) -> None:
        owners = defaultdict[str, list[str]](list)
        for task_id, statement in statements.items():
            owners[_squeezed(statement)].append(task_id)
        self._owners = {statement: tuple(ids) for statement, ids in owners.items() if statement}
        self._sorted = sorted(self._owners)
        self._max_length = max(map(len, self._sorted), default=0)
        self._offsets: dict[int, dict[str, set[int]]] = {}
        """For each stride, how far into a statement each piece can lie."""
        for statement in self._sorted:
            stride = next(stride for stride in _STRIDES if 2 * stride - 1 <= len(statement))
            pieces = self._offsets.setdefault(stride, {})
            for offset in range(stride):
                pieces.setdefault(statement[offset : offset + stride], set()).add(offset)

    def tasks_in(self, prompt: str) -> tuple[tuple[str, ...], ...]:
        """Return, for each statement in the prompt's order, the ids of the tasks that have it.

        A statement that lies within a longer one does not count, and one that is repeated has its last place.
        """
        text = _squeezed(prompt)
        starts = {
            position - offset
            for stride, pieces in self._offsets.items()
            for position in range(0, len(text), stride)
            for offset in pieces.get(text[position : position + stride], ())
            if offset <= position
        }
        found: dict[str, None] = {}
        end = 0
        for start in sorted(starts):
            statement = self._longest_opening(text[start : start + self._max_length])
            if statement and start + len(statement) > end:
                end = start + len(statement)
                found.pop(statement, None)
                found[statement] = None
        return tuple(self._owners[statement] for statement in found)

    def _longest_opening(self, text: str) -> str:
        """Return the longest statement that the text begins with, or "" if there is none."""
        while position := bisect_right(self._sorted, text):
            before = self._sorted[position - 1]
            if text.startswith(before):
                return before
            text = os.path.commonprefix([text, before])  # noqa: RUF071 - These are not paths.
        return ""


def _squeezed(text: str) -> str:
    """A prompt that was decoded from tokens has been through the tokenizer, which may normalise its characters."""
    return "".join(unicodedata.normalize("NFKC", text).split())
