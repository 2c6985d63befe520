"""Proposes the blocks that could come next in a layout, and says what each costs. Simple and common ones are cheap."""

from collections.abc import Iterator, Sequence
from itertools import count, takewhile
from typing import NamedTuple

from goldgate_infra.layouts.blocks import Block, Cases, Run, Table, Tagged, Text
from goldgate_infra.layouts.terms import Operation, Scope, Term, Unstated, Value, evaluate, fields_of

_MAX_FIELDS = 10
_MAX_HEADS = 3
_MAX_TAGS = 8
_SAMPLE = 60


class Cursor(NamedTuple):
    """How far one known input has been read."""

    lines: list[str]
    position: int
    scope: Scope

    @property
    def is_done(self) -> bool:
        return self.position >= len(self.lines)

    @property
    def remaining(self) -> int:
        return len(self.lines) - self.position

    def rows(self, limit: int) -> list[list[str]]:
        return [line.split() for line in self.lines[self.position : self.position + limit]]

    def value(self, term: Term) -> int:
        if isinstance(term, Value):
            return int(self.scope[term.field][0])
        try:
            return int(evaluate(term, {field: [int(self.scope[field][0])] for field in fields_of(term)})[0])
        except ArithmeticError:
            return -1


def next_blocks(cursors: Sequence[Cursor], counts: list[Term], first: int) -> list[Block]:
    """`counts` are the terms that may count lines or values, and `first` is the number for the first new field."""
    # Two inputs suggest the blocks, since one may be a misfit. The search then tries each block on all.
    guides = sorted(cursors, key=lambda cursor: -cursor.remaining)[:2]
    blocks = [block for guide in guides if not guide.is_done for block in _suggested_by(guide, counts, first)]
    for lines in (*(term for term in counts if isinstance(term, Value)), Unstated(first)):
        blocks += _tagged(cursors, lines, first + isinstance(lines, Unstated))
    return list(dict.fromkeys(blocks))


def _suggested_by(guide: Cursor, terms: list[Term], first: int) -> Iterator[Block]:
    rows = guide.rows(_SAMPLE)
    width = len(rows[0])
    has_words = any(not token[-1].isdigit() for row in rows[:5] for token in row)
    alike = len(list(takewhile(lambda row: len(row) == width, rows)))
    values = {term: guide.value(term) for term in terms}
    counts: list[Term] = [term for term in terms if 0 <= values[term] <= guide.remaining]
    widths: list[Term] = [term for term in terms if 0 <= width - values[term] <= 1]

    for lines in (1, *counts, *([alike] if 2 < alike < _SAMPLE else [])):
        length = lines if isinstance(lines, int) else values[lines]
        if min(length, _SAMPLE) <= alike:
            yield from _tables(lines, width, [(term, values[term]) for term in widths], first)
        if length == 0 and _cost_of_count(lines) < 1:
            yield from (Table(lines, tuple(range(first, first + fields))) for fields in (2, 3))
    yield from _lists(rows[0], first)
    for lines in counts:
        if _cost_of_count(lines) < 1:
            yield from (Cases(lines, (line,)) for line in _lists(rows[0], first))
            yield from [Text(lines, first)] if has_words else []
    yield from [Text(1, first)] if has_words else []
    for rest in (Unstated(first), Unstated(first, leaving=1)):
        yield from _tables(rest, width, [], first + 1)
    yield from (Cases(Unstated(first), (line,)) for line in _lists(rows[0], first + 1))
    yield from [Text(Unstated(first), first + 1)] if has_words else []


def _tables(lines: Term, width: int, runs: list[tuple[Term, int]], first: int) -> Iterator[Table]:
    if width <= _MAX_FIELDS and (width or lines == 1):
        yield Table(lines, tuple(range(first, first + width)))
    if width > 4:
        yield Table(lines, (), Run(first, width))
    for term, length in runs:
        heads = width - length
        if not heads or (length > 1 and _cost_of_count(term) < 0.5):
            yield Table(lines, tuple(range(first, first + heads)), Run(first + heads, term))


def _lists(row: list[str], first: int) -> Iterator[Table]:
    """Yield the single lines whose length varies: those that state it, and one that does not."""
    for heads in range(1, min(len(row), _MAX_HEADS) + 1):
        fields = tuple(range(first, first + heads))
        for field, token in zip(fields, row, strict=False):
            if token == str(len(row) - heads):
                yield Table(1, fields, Run(first + heads, Value(field)))
            elif token == str((len(row) - heads) / 2).removesuffix(".0"):
                yield Table(1, fields, Run(first + heads, Operation("*", (2, Value(field)))))
    if all(token[-1].isdigit() for token in row) or all(token.isalpha() for token in row):
        yield Table(1, (), Run(first + 1, Unstated(first)))
    if row and row[0].isdigit() and all(token.isalnum() for token in row):
        yield Table(1, (first,), Run(first + 2, Unstated(first + 1)))


def _tagged(cursors: Sequence[Cursor], lines: Term, first: int) -> Iterator[Tagged]:
    widths: dict[str, int] = {}
    for cursor in cursors:
        for row in cursor.rows(min(_SAMPLE, cursor.remaining if isinstance(lines, Unstated) else cursor.value(lines))):
            if not row or widths.setdefault(row[0], len(row)) != len(row) or len(widths) > _MAX_TAGS:
                return
    if len(set(widths.values())) > 1 and max(widths.values()) <= _MAX_FIELDS:
        numbers = count(first + 1)
        variants = [(tag, tuple(next(numbers) for _ in range(width - 1))) for tag, width in sorted(widths.items())]
        yield Tagged(lines, first, tuple(variants))


def cost_of(block: Block, scopes: Sequence[Scope]) -> float:
    """`scopes` hold what the block has read, which shows whether it mixes numbers with words."""
    cost = 0.6 + _cost_of_count(block.count)
    match block:
        case Cases():
            return cost + sum(cost_of(part, ()) for part in block.body)
        case Text():
            return cost + (5 if block.count == 1 else 6)
        case Tagged():
            return cost + 1 + sum(0.5 + 0.3 * len(fields) for _, fields in block.variants)
    fields = [*block.fields, block.run.field] if block.run else block.fields
    if block.run:
        cost += _cost_of_count(block.run.width) + 0.5 * bool(block.fields)
    return cost + sum(0.4 + 2.5 * _is_mixed(field, scopes) for field in fields)


def _cost_of_count(term: Term) -> float:
    match term:
        case 1:
            return 0
        case Unstated():
            return 3 + term.leaving / 2
        case Value():
            # Where a count is 1 in every known input, it is likelier to be a count than to be unused.
            return -0.05
        case Operation("-", _):
            return 0.7
        case Operation(_, (int(), _) | (_, int())):
            return 1.2
    return 2 if isinstance(term, int) else 1.5


def _is_mixed(field: int, scopes: Sequence[Scope]) -> bool:
    return len({token[-1].isdigit() for scope in scopes for token in scope[field][:_SAMPLE]}) > 1
