"""Searches for the simplest layouts that fit the known inputs, one block at a time."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from typing import Literal, NamedTuple

from goldgate_infra.layouts.blocks import Block, Cases, Layout, Table, Text, has_unstated_count, places_of
from goldgate_infra.layouts.next_blocks import Cursor, cost_of, next_blocks
from goldgate_infra.layouts.parsing import MisfitError, Parser
from goldgate_infra.layouts.terms import Term, Unstated, Value, fields_of, renumbered

_MAX_BLOCKS = 12
_MAX_COUNTERS = 8
_BEAM = 12
_MAX_LAYOUTS = 14
_MARGIN = 6
"""A layout that costs this much more than the cheapest has no chance, whatever the statement says."""
_MAX_WORK = 150_000
"""The lines that one search may read, counting a few for each attempt."""
_COST_OF_MISFIT = 3.5
_INPUTS_FOR_EACH_MISFIT = 4


class _State(NamedTuple):
    cost: float
    layout: Layout
    cursors: tuple[Cursor, ...]
    """One for each input that fits so far."""
    before: "_State | None" = None
    next_field: int = 0

    @property
    def unread(self) -> float:
        return sum(1 - cursor.position / len(cursor.lines) for cursor in self.cursors) / len(self.cursors)


def cheapest_layouts(
    inputs: Sequence[list[str]], formulas: Sequence[Term], has_cases: bool
) -> list[tuple[float, Layout]]:
    """Return layouts with their costs, cheapest first. Each fits all of the inputs, or all but a few.

    A count may be one field, or any of the `formulas` with fields in the place of its values. `has_cases` says that the
    statement speaks of a number of test cases.
    """
    # A first case whose counts are all 1 fits very many layouts, so a second search is wider.
    for effort in (1, 4) if has_cases else ():
        if of_cases := _Search(len(inputs), formulas, "cases", effort).run(inputs):
            return _cheapest(of_cases)
    # Blocks with no stated count fit almost anything, so in one search they would crowd out a long, exact layout.
    counted = _Search(len(inputs), formulas, "counted").run(inputs)
    others = _Search(len(inputs), formulas, "any").run(inputs, min(counted.values(), default=math.inf))
    return list(dict.fromkeys([*_cheapest(counted), *_cheapest(others)]))


def _cheapest(found: Mapping[Layout, float]) -> list[tuple[float, Layout]]:
    ranked = sorted(found, key=found.__getitem__)[:_MAX_LAYOUTS]
    return [(found[layout], layout) for layout in ranked if found[layout] <= found[ranked[0]] + _MARGIN]


class _Search:
    def __init__(
        self, inputs: int, formulas: Sequence[Term], wanted: Literal["cases", "counted", "any"], effort: int = 1
    ) -> None:
        self._least_fitting = inputs - inputs // _INPUTS_FOR_EACH_MISFIT
        self._formulas = formulas
        self._has_cases = wanted == "cases"
        self._is_counted = wanted == "counted"
        self._beam = effort * _BEAM
        self._work_left = effort * _MAX_WORK

    def run(self, inputs: Sequence[list[str]], cost_to_beat: float = math.inf) -> dict[Layout, float]:
        beam = [_State(0, (), tuple(Cursor(lines, 0, {}) for lines in inputs))]
        found: dict[Layout, float] = {}
        for _ in range(_MAX_BLOCKS):
            grown = [after for state in beam for after in self._extensions(state)]
            grown += [
                folded for state in self._most_promising(grown, 3 * self._beam) for folded in self._foldings(state)
            ]
            for state in grown:
                if (cost := self._final_cost(state)) is not None:
                    found[state.layout] = min(cost, found.get(state.layout, cost))
            ceiling = min([cost_to_beat, *found.values()]) + _MARGIN - 1
            beam = self._most_promising([state for state in grown if state.cost < ceiling], self._beam)
        return found

    def _most_promising(self, states: list[_State], limit: int) -> list[_State]:
        """Progress counts, except within the first of several cases, which is only a small part of an input."""
        weight = 0 if self._has_cases else 2
        unfinished = [state for state in states if not all(cursor.is_done for cursor in state.cursors)]
        return sorted(unfinished, key=lambda state: state.cost + weight * state.unread)[:limit]

    def _final_cost(self, state: _State) -> float | None:
        done = sum(cursor.is_done for cursor in state.cursors)
        is_one_group = len(state.layout) == 2 and state.layout[1].count == Value(0)
        if done < self._least_fitting or (self._has_cases and not is_one_group):
            return None
        return state.cost + _COST_OF_MISFIT * (len(state.cursors) - done)

    def _extensions(self, state: _State) -> Iterator[_State]:
        if self._work_left < 0:
            return
        # The number of cases counts nothing within a case.
        counters = [field for field in _counters(state) if field or not self._has_cases or len(state.layout) == 1]
        counts: list[Term] = [Value(field) for field in counters]
        for formula in self._formulas:
            holes = len(fields_of(formula))
            counts += [renumbered(formula, fields) for fields in permutations(counters[: 9 // holes], holes)]
        self._work_left -= 10 * len(counts)
        for block in next_blocks(state.cursors, counts, state.next_field):
            is_open = isinstance(block, Text) or has_unstated_count((block,))
            if not (self._has_cases and is_open and len(state.layout) != 1) and (after := self._advanced(state, block)):
                yield after

    def _foldings(self, state: _State) -> Iterator[_State]:
        """Take the last blocks for the first of several cases, and read the other cases too."""
        start = state.before
        while start:
            body = state.layout[len(start.layout) :]
            if len(body) > 1 and len(start.layout) in ((1,) if self._has_cases else (0, 1, 2)) and _can_be_a_case(body):
                counts: list[Term] = [Value(field) for field in _counters(start)]
                if not start.layout:
                    counts += [Unstated(state.next_field, leaving=leaving) for leaving in (0, 1)]
                yield from filter(None, (self._advanced(start, Cases(count, body)) for count in counts))
            start = start.before

    def _advanced(self, state: _State, block: Block) -> _State | None:
        if self._is_counted and has_unstated_count((block,)):
            return None
        cursors, spare = [], len(state.cursors) - self._least_fitting
        for cursor in state.cursors:
            parser, scope = Parser(cursor.lines, start=cursor.position), dict(cursor.scope)
            try:
                parser.read(block, scope)
                cursors.append(Cursor(cursor.lines, parser.position, scope))
            except MisfitError:
                spare -= 1
            self._work_left -= 8 + (parser.position - cursor.position) * (6 if isinstance(block, Cases) else 1)
            if spare < 0 or self._work_left < 0:
                return None
        cost = state.cost + _COST_OF_MISFIT * (len(state.cursors) - len(cursors))
        cost += cost_of(block, [cursor.scope for cursor in cursors])
        next_field = max(places_of((block,)), default=state.next_field - 1) + 1
        return _State(cost, (*state.layout, block), tuple(cursors), state, next_field)


def _can_be_a_case(body: Layout) -> bool:
    is_bounded = not any(isinstance(block.count, Unstated) for block in body)
    return is_bounded and isinstance(body[0], Table) and body[0].count == 1


def _counters(state: _State) -> list[int]:
    """Return the single fields so far that could be counts."""
    lines = [block for block in state.layout if isinstance(block, Table) and block.count == 1]
    fields = [field for line in lines for field in line.fields]
    counters = [field for field in fields if all(_is_count(cursor.scope[field][0]) for cursor in state.cursors)]
    return counters if len(counters) <= _MAX_COUNTERS else [*counters[: _MAX_COUNTERS - 2], *counters[-2:]]


def _is_count(token: str) -> bool:
    return token.isascii() and token.isdigit() and len(token) < 8
