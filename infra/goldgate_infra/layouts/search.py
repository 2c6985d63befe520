"""Searches for the simplest layouts that fit the known inputs, one block at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goldgate_infra.layouts.blocks import Block, Cases, Layout, Table, places_of
from goldgate_infra.layouts.next_blocks import Cursor, cost_of, next_blocks
from goldgate_infra.layouts.parsing import MisfitError, Parser
from goldgate_infra.layouts.terms import Term, Unstated, Value

_MAX_BLOCKS = 14
_BEAM = 14
_MAX_LAYOUTS = 16
_MARGIN = 6
"""A layout that costs this much more than the cheapest has no chance, whatever the statement says."""
_MAX_WORK = 250_000
"""The lines that the search may read, counting a few for each attempt."""
_COST_OF_MISFIT = 3.5
_INPUTS_FOR_EACH_MISFIT = 4


class _State(NamedTuple):
    cost: float
    layout: Layout
    cursors: tuple[Cursor, ...]
    """One for each input that fits so far."""
    before: "_State | None"
    next_field: int = 0

    @property
    def unread(self) -> float:
        return sum(1 - cursor.position / len(cursor.lines) for cursor in self.cursors) / len(self.cursors)


def cheapest_layouts(inputs: Sequence[list[str]]) -> list[tuple[float, Layout]]:
    """Return layouts with their costs, cheapest first. Each fits all of the inputs, or all but a few."""
    search = _Search(len(inputs))
    beam = [_State(0, (), tuple(Cursor(lines, 0, {}) for lines in inputs), None)]
    found: dict[Layout, float] = {}
    for _ in range(_MAX_BLOCKS):
        grown = [after for state in beam for after in search.extensions(state)]
        grown += [folded for state in _most_promising(grown, 2 * _BEAM) for folded in search.foldings(state)]
        for state in grown:
            if (cost := search.final_cost(state)) is not None:
                found[state.layout] = min(cost, found.get(state.layout, cost))
        ceiling = min(found.values(), default=float("inf")) + _MARGIN
        beam = _most_promising([state for state in grown if state.cost < ceiling], _BEAM)
    ranked = sorted(found, key=found.__getitem__)[:_MAX_LAYOUTS]
    return [(found[layout], layout) for layout in ranked if found[layout] <= found[ranked[0]] + _MARGIN]


def _most_promising(states: list[_State], limit: int) -> list[_State]:
    unfinished = {state.layout: state for state in states if not all(cursor.is_done for cursor in state.cursors)}
    return sorted(unfinished.values(), key=lambda state: state.cost + 2 * state.unread)[:limit]


class _Search:
    def __init__(self, inputs: int) -> None:
        self._least_fitting = inputs - inputs // _INPUTS_FOR_EACH_MISFIT
        self._work = 0

    def final_cost(self, state: _State) -> float | None:
        done = sum(cursor.is_done for cursor in state.cursors)
        return state.cost + _COST_OF_MISFIT * (len(state.cursors) - done) if done >= self._least_fitting else None

    def extensions(self, state: _State) -> Iterator[_State]:
        if self._work > _MAX_WORK:
            return
        for block in next_blocks(state.cursors, _counters(state), state.next_field):
            if after := self._advanced(state, block):
                yield after

    def foldings(self, state: _State) -> Iterator[_State]:
        """Take the last blocks for the first of several cases, and read the other cases too."""
        start = state.before
        while start:
            body = state.layout[len(start.layout) :]
            if len(body) > 1 and len(start.layout) <= 2 and _can_be_a_case(body):
                counts: list[Term] = [Value(field) for field in _counters(start)]
                if not start.layout:
                    counts += [Unstated(state.next_field, leaving=leaving) for leaving in (0, 1)]
                yield from filter(None, (self._advanced(start, Cases(count, body)) for count in counts))
            start = start.before

    def _advanced(self, state: _State, block: Block) -> _State | None:
        cursors, spare = [], len(state.cursors) - self._least_fitting
        penalty = 0.0
        for cursor in state.cursors:
            parser, scope = Parser(cursor.lines, start=cursor.position), dict(cursor.scope)
            try:
                parser.read(block, scope)
                cursors.append(Cursor(cursor.lines, parser.position, scope))
            except MisfitError:
                spare -= 1
                penalty += _COST_OF_MISFIT
            self._work += 8 + (parser.position - cursor.position) * (4 if isinstance(block, Cases) else 1)
            if spare < 0 or self._work > _MAX_WORK:
                return None
        cost = state.cost + penalty + cost_of(block, [cursor.scope for cursor in cursors])
        return _State(
            cost,
            (*state.layout, block),
            tuple(cursors),
            state,
            max(places_of((block,)), default=state.next_field - 1) + 1,
        )


def _can_be_a_case(body: Layout) -> bool:
    is_bounded = not any(isinstance(block.count, Unstated) for block in body)
    return is_bounded and isinstance(body[0], Table) and body[0].count == 1


def _counters(state: _State) -> list[int]:
    """Return the single fields so far that could be counts."""
    fields = [
        field for block in state.layout if isinstance(block, Table) and block.count == 1 for field in block.fields
    ]
    return [field for field in fields if all(_is_count(cursor.scope[field][0]) for cursor in state.cursors)][:8]


def _is_count(token: str) -> bool:
    return token.isascii() and token.isdigit() and len(token) < 8
