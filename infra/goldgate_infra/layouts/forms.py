"""How one field's values are written. Each form's `read` gives the values, or None if a token has another form."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

_INTEGERS = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,39})\n)*+")
_DECIMALS = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,20})?\n)*+")
_DIGITS = re.compile(r"([0-9]{1,18})")


@dataclass(frozen=True)
class Integer:
    def read(self, tokens: list[str]) -> list[int] | None:
        return list(map(int, tokens)) if _INTEGERS.fullmatch("\n".join(tokens) + "\n") else None


@dataclass(frozen=True)
class Real:
    places: int = 0
    is_padded: bool = False
    """Whether every value has all its decimal places."""

    def read(self, tokens: list[str]) -> list[float] | None:
        return list(map(float, tokens)) if _DECIMALS.fullmatch("\n".join(tokens) + "\n") else None


@dataclass(frozen=True)
class Word:
    """Any string over an alphabet."""

    alphabet: str
    initials: str = ""
    """The alphabet of the first character, if it has one of its own."""

    def read(self, tokens: list[str]) -> list[str] | None:
        if self.initials and not {token[:1] for token in tokens} <= set(self.initials):
            return None
        rest = "".join(token[1:] for token in tokens) if self.initials else "".join(tokens)
        return tokens if set(rest) <= set(self.alphabet) else None


class Digits(NamedTuple):
    low: int
    high: int
    width: int
    """The width to which zeros pad it."""


def split_digits(token: str) -> tuple[tuple[str, ...], list[str]]:
    """Return the text around a token's groups of digits, and those groups."""
    parts = _DIGITS.split(token)
    return tuple(parts[::2]), parts[1::2]


@dataclass(frozen=True)
class Template:
    """Fixed text around numbers, such as a time or a date. A keyword is a template with no number."""

    shapes: Mapping[tuple[str, ...], tuple[Digits, ...]]

    @property
    def has_grammar(self) -> bool:
        """Whether the numbers stand in several kinds of text, as in expressions or commands."""
        return len(self.shapes) > 1 and any(self.shapes.values())

    def read(self, tokens: list[str]) -> list[str] | None:
        return tokens if all(map(self._fits, set(tokens))) else None

    def _fits(self, token: str) -> bool:
        text, groups = split_digits(token)
        return text in self.shapes and all(
            digits.low <= int(group) <= digits.high and len(group) >= digits.width
            for group, digits in zip(groups, self.shapes[text], strict=True)
        )


Form = Integer | Real | Word | Template
