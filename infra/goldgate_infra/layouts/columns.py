"""What the known inputs hold in each field of one layout."""

from collections.abc import Sequence
from typing import NamedTuple

from goldgate_infra.layouts.forms import Integer, Real
from goldgate_infra.layouts.parsing import Parsed

_MAX_TOKENS = 200


class Column(NamedTuple):
    """A summary that is quick to make, since many layouts are compared."""

    values: list[tuple[float, float]]
    """The least and the greatest number in each input. This is empty unless all tokens are numbers."""
    lengths: list[tuple[float, float]]


def tokens_of(field: int, parsed: Parsed) -> list[str]:
    return [str(token) for scope in parsed[field] for token in scope[field]]


def column_of(field: int, inputs: Sequence[Parsed]) -> Column:
    samples = [tokens for parsed in inputs if (tokens := tokens_of(field, parsed)[:_MAX_TOKENS])]
    lengths: list[tuple[float, float]] = [(min(map(len, tokens)), max(map(len, tokens))) for tokens in samples]
    numbers = [_numbers(tokens) for tokens in samples]
    return Column([(min(some), max(some)) for some in numbers] if all(numbers) else [], lengths)


def _numbers(tokens: list[str]) -> Sequence[float]:
    return Integer().read(tokens) or Real().read(tokens) or []
