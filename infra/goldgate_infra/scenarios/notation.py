"""Tells whether a string is written like the known ones.

A scenario's strings are often in a notation that no statement spells out, such as an expression or a command line.
"""

import re
from collections.abc import Iterable

PIECE = re.compile(r"\d+|[^\W\d]+|.", re.DOTALL)
"""A number, a word or one other character."""
_EDGE = "\0"


class Notation:
    """A string fits if each three pieces in a row also follow each other in a known string."""

    def __init__(self, known: Iterable[str]) -> None:
        self._runs = {run for text in known for run in _runs_of(text)}

    def fits(self, text: str) -> bool:
        return _runs_of(text) <= self._runs


def shape_of(text: str) -> str:
    """Reduce each number to `0` and each word to `a`, so that `12/May` becomes `0/a`."""
    return "".join(map(_shape_of_piece, PIECE.findall(text)))


def _shape_of_piece(piece: str) -> str:
    if piece.isdigit():
        return "0"
    return "a" if piece.isalpha() else piece


def _runs_of(text: str) -> set[str]:
    shape = f"{_EDGE}{shape_of(text)}{_EDGE}"
    return {shape[start : start + 3] for start in range(max(len(shape) - 2, 1))}
