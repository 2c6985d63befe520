"""Mutants of an answer that is a regular expression. Most of them match more than it does, or less."""

import re
import warnings
from collections.abc import Iterator

from goldgate_attacker.kinds.terminal.edits import TextEdit, quoted

_SYNTAX = re.compile(r"\\[dwsbDWS]|\(\?[:=!<P]|\[\^?\w-\w|[\])][*+]|\{\d+(,\d*)?\}")
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\((?:\?(?:P<\w+>|<[=!]|[:=!]))?|\{\d+(?:,\d*)?\}|.")
_MIN_SYNTAX = 2
_MAX_LENGTH = 5000
_CONTEXT = 12


def is_pattern(text: str) -> bool:
    pattern = text.strip()
    if "\n" in pattern or len(pattern) > _MAX_LENGTH or len(_SYNTAX.findall(pattern)) < _MIN_SYNTAX:
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, RecursionError, OverflowError):
        return False
    return True


def pattern_edits(text: str) -> Iterator[TextEdit]:
    for edit in _edits(text):
        before, after = text[max(0, edit.start - _CONTEXT) : edit.start], text[edit.end : edit.end + _CONTEXT]
        change = f"{quoted(before + text[edit.start : edit.end] + after)} became {quoted(before + edit.new + after)}"
        yield edit._replace(change=change)


def _edits(text: str) -> Iterator[TextEdit]:
    groups: list[tuple[re.Match[str], list[int]]] = []
    """Each open group, with the places at which its alternatives begin."""
    for token in _TOKEN.finditer(text):
        piece, (start, end) = token[0], token.span()
        if piece.startswith("("):
            groups.append((token, [end]))
        elif piece == "|" and groups:
            groups[-1][1].append(end)
        elif piece == ")" and groups:
            yield from _group_edits(*groups.pop(), closing=token)
        elif piece.isdigit() or re.fullmatch(r"\[(?!0-9\])[\d-]+\]", piece):
            yield TextEdit("widen_range", start, end, r"\d")
        elif piece.startswith("[") or piece in (r"\d", r"\w", r"\s", r"\."):
            yield TextEdit("widen_class", start, end, ".")
        elif piece.startswith("{") and len(piece) > 1:
            yield TextEdit("widen_count", start, end, "+")
        elif piece in (r"\b", "^", "$") and not groups:
            yield TextEdit("drop_condition", start, end, "")


def _group_edits(opening: re.Match[str], starts: list[int], closing: re.Match[str]) -> Iterator[TextEdit]:
    if opening[0].endswith(("=", "!")):
        yield TextEdit("drop_condition", opening.start(), closing.end(), "")
    if len(starts) > 1:
        yield TextEdit("drop_alternative", starts[0], starts[1], "")
        for start, end in zip(starts[1:], [*starts[2:], closing.end()], strict=True):
            yield TextEdit("drop_alternative", start - 1, end - 1, "")
