"""Writes one input in a style, block by block."""

from random import Random
from typing import Any

from goldgate_attacker.kinds.program.inputs.bounds import Bounds
from goldgate_attacker.kinds.program.inputs.columns import ColumnDrawer
from goldgate_attacker.kinds.program.inputs.numbers import UnsatisfiedError
from goldgate_attacker.kinds.program.inputs.styles import Style
from goldgate_infra.layouts import InputSpec
from goldgate_infra.layouts.blocks import Cases, Layout, Table, Tagged, Text
from goldgate_infra.layouts.forms import Real, Word
from goldgate_infra.layouts.terms import CASE_NUMBER, Scope, Term, Unstated, evaluate

COST_OF_A_CASE = 100
"""Drawing one case takes about as long as writing this many characters."""


class TooLongError(Exception):
    def __init__(self, excess: float) -> None:
        self.excess = excess
        """By what factor the input would exceed its room, as far as that can be told yet."""


class Writer:
    def __init__(self, spec: InputSpec, bounds: Bounds, style: Style, random: Random, room: int) -> None:
        self._spec = spec
        self._bounds = bounds
        self._random = random
        self._drawer = ColumnDrawer(spec, bounds, style, random)
        self._lines: list[str] = []
        self._room = room
        self.spent = 0
        """The characters so far, with a charge for each case."""

    def text(self) -> str:
        self._write(self._spec.layout, {})
        return "\n".join(self._lines) + "\n"

    def _write(self, layout: Layout, scope: Scope) -> None:
        for block in layout:
            count = self._count(block.count, scope)
            match block:
                case Cases():
                    self._write_cases(block, count, scope)
                case Text():
                    self._add(self._tokens(block.field, count, scope))
                case Tagged():
                    self._write_tagged(block, count, scope)
                case Table():
                    self._write_table(block, count, scope)

    def _count(self, term: Term, scope: Scope) -> int:
        if isinstance(term, Unstated):
            self._drawer.fill(term.field, 1, scope)
        count = int(evaluate(term, scope)[0])
        if count < 0:
            raise UnsatisfiedError
        self._reserve(2 * count)
        return count

    def _write_cases(self, block: Cases, count: int, scope: Scope) -> None:
        self._reserve(count * COST_OF_A_CASE)
        repeats, start = self._drawer.repeats, self.spent
        self._drawer.repeats *= count
        for number in range(1, count + 1):
            self._write(block.body, {**scope, CASE_NUMBER.field: [number]})
            self.spent += COST_OF_A_CASE
            if number == 20:
                self._reserve((self.spent - start) * (count - number) // number)
        self._drawer.repeats = repeats

    def _write_tagged(self, block: Tagged, count: int, scope: Scope) -> None:
        weights = [self._random.random() + 0.2 for _ in block.variants]
        tags = self._random.choices([tag for tag, _ in block.variants], weights, k=count)
        rows = {}
        for tag, fields in block.variants:
            times = tags.count(tag)
            rows[tag] = zip([tag] * times, *(self._tokens(field, times, scope) for field in fields), strict=True)
        self._add([" ".join(next(rows[tag])) for tag in tags])

    def _write_table(self, block: Table, count: int, scope: Scope) -> None:
        columns = [self._tokens(field, count, scope) for field in block.fields]
        if block.run and (width := self._count(block.run.width, scope)):
            tokens = self._tokens(block.run.field, count * width, scope)
            columns.append([" ".join(tokens[start : start + width]) for start in range(0, len(tokens), width)])
        if block.run and not columns and count:
            # Statements differ on whether an empty list has a line.
            raise UnsatisfiedError
        self._add(list(map(" ".join, zip(*columns, strict=True))) if columns else [""] * count)

    def _tokens(self, field: int, count: int, scope: Scope) -> list[str]:
        form = self._spec.forms[field]
        self._reserve(count * (max(1, self._bounds.whole(field, scope)[0]) + 1 if isinstance(form, Word) else 2))
        self._drawer.fill(field, count, scope)
        values: list[Any] = scope[field]
        if not isinstance(form, Real):
            return list(map(str, values))
        tokens = [f"{value + 0.0:.{form.places}f}" for value in values]
        return tokens if form.is_padded else [token.rstrip("0").removesuffix(".") for token in tokens]

    def _add(self, lines: list[str]) -> None:
        self._lines += lines
        self.spent += sum(map(len, lines)) + len(lines)
        self._reserve(0)

    def _reserve(self, characters: int) -> None:
        if self.spent + characters > self._room:
            raise TooLongError((self.spent + characters) / self._room)
