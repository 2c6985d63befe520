"""Reads an input by a layout."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import chain

from goldgate_infra.layouts.blocks import Block, Cases, Layout, Table, Tagged, Text
from goldgate_infra.layouts.forms import Form
from goldgate_infra.layouts.terms import CASE_NUMBER, Scope, Term, Unstated, Value, evaluate, fields_of


class MisfitError(ValueError):
    """The input does not have the layout. The message is a clause that says where."""


def lines_of(text: str) -> list[str]:
    return text.replace("\r\n", "\n").rstrip().split("\n")


class Parser:
    """Without `forms`, every value stays a string."""

    def __init__(self, lines: list[str], forms: Mapping[int, Form] | None = None, start: int = 0) -> None:
        self._lines = lines
        self._forms = forms
        self.position = start
        self.scopes: defaultdict[int, list[Scope]] = defaultdict(list)
        """For each field, the scopes in which it was read."""

    def read(self, block: Block, scope: Scope) -> None:
        if isinstance(block, Cases):
            self._read_cases(block, scope)
            return
        lines = self._take(self._count(block.count, scope, len(self._lines) - self.position))
        if isinstance(block, Text):
            self._store(block.field, [line.rstrip() for line in lines], scope)
        elif isinstance(block, Tagged):
            self._read_tagged(block, [line.split() for line in lines], scope)
        else:
            self._read_table(block, [line.split() for line in lines], scope)

    def _take(self, count: int) -> list[str]:
        lines = self._lines[self.position : self.position + count]
        # A last line that is empty was stripped with the input's end.
        if len(lines) < count and (count > 1 or self.position > len(self._lines)):
            raise MisfitError("it has fewer lines than its counts call for")
        self.position += count
        return lines or [""] * count

    def _count(self, term: Term, scope: Scope, available: int) -> int:
        if isinstance(term, int):
            return term
        try:
            if isinstance(term, Unstated):
                count = available - term.leaving
                self._record(term.field, [count], scope)
            elif isinstance(term, Value):
                count = int(scope[term.field][0])
            else:
                count = evaluate(term, {field: [int(scope[field][0])] for field in fields_of(term)})[0]
        except (ValueError, ArithmeticError):
            raise MisfitError("a count is not a whole number") from None
        if count < 0:
            raise MisfitError("a count is negative")
        return int(count)

    def _read_cases(self, block: Cases, scope: Scope) -> None:
        end = len(self._lines) - block.count.leaving if isinstance(block.count, Unstated) else None
        count = self._count(block.count, scope, len(self._lines) - self.position)
        if count > len(self._lines) - self.position:
            raise MisfitError("it has fewer lines than its counts call for")
        number = 0
        while number < count and (end is None or self.position < end):
            number += 1
            inner = {**scope, CASE_NUMBER.field: [number]}
            for part in block.body:
                self.read(part, inner)
        if isinstance(block.count, Unstated):
            scope[block.count.field] = [number]

    def _read_table(self, block: Table, rows: list[list[str]], scope: Scope) -> None:
        start = self.position - len(rows)
        heads = width = len(block.fields)
        if block.count == 1 and len(rows[0]) < heads:
            raise MisfitError(f"line {self.position} has too few values")
        if block.count == 1:
            scope.update({field: [token] for field, token in zip(block.fields, rows[0], strict=False)})
        if block.run:
            width += self._count(block.run.width, scope, len(rows[0]) - heads if rows else 0)
            if not width and block.count == 1 and rows[0]:
                # An empty list may have no line at all.
                rows, self.position = [], start
        if set(map(len, rows)) - {width}:
            wrong = next(number for number, row in enumerate(rows) if len(row) != width)
            raise MisfitError(f"line {start + wrong + 1} has {len(rows[wrong])} values where {width} are expected")
        for column, field in enumerate(block.fields):
            self._store(field, [row[column] for row in rows], scope)
        if block.run:
            self._store(block.run.field, list(chain.from_iterable(row[heads:] for row in rows)), scope)

    def _read_tagged(self, block: Tagged, rows: list[list[str]], scope: Scope) -> None:
        widths = {tag: len(fields) + 1 for tag, fields in block.variants}
        if not all(row and widths.get(row[0]) == len(row) for row in rows):
            raise MisfitError("a line is not one of the known commands")
        self._store(block.tag, [row[0] for row in rows], scope)
        for tag, fields in block.variants:
            chosen = [row for row in rows if row[0] == tag]
            for column, field in enumerate(fields, 1):
                self._store(field, [row[column] for row in chosen], scope)

    def _store(self, field: int, tokens: list[str], scope: Scope) -> None:
        values = self._forms[field].read(tokens) if self._forms and tokens else tokens
        if values is None:
            raise MisfitError(f"a value at or before line {self.position} is not of the expected form")
        self._record(field, values, scope)

    def _record(self, field: int, values: list[int] | list[float] | list[str], scope: Scope) -> None:
        scope[field] = values
        self.scopes[field].append(scope)


Parsed = Mapping[int, list[Scope]]
"""For each field of one input, the scopes in which it was read."""


def parse(layout: Layout, lines: list[str], forms: Mapping[int, Form] | None = None) -> Parsed:
    parser, scope = Parser(lines, forms), Scope()
    for block in layout:
        parser.read(block, scope)
    if parser.position < len(lines):
        raise MisfitError("it has more lines than its counts call for")
    return parser.scopes


def fits_as_tokens(layout: Layout, tokens: list[str]) -> bool:
    """Whether a program that ignores line breaks would find as many values as the counts call for."""

    def end_of(blocks: Layout, position: int, scope: Scope) -> int:
        for block in blocks:
            rows = evaluate(block.count, scope)[0]
            if isinstance(block, Cases):
                for _ in range(min(rows, len(tokens))):
                    position = end_of(block.body, position, dict(scope))
            elif isinstance(block, Table):
                heads = zip(block.fields, tokens[position : position + len(block.fields)], strict=False)
                scope.update({field: [int(token)] for field, token in heads if token.isdecimal()})
                position += rows * (len(block.fields) + (evaluate(block.run.width, scope)[0] if block.run else 0))
        return position

    try:
        return end_of(layout, 0, {}) == len(tokens)
    except (LookupError, ValueError):
        return False
