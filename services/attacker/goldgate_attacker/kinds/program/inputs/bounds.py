"""Works out the values that a field may take, given the fields before it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from goldgate_attacker.kinds.program.inputs.styles import Style
from goldgate_infra.layouts import InputSpec, rules
from goldgate_infra.layouts.blocks import Cases, counts_of, places_of
from goldgate_infra.layouts.forms import Real, Word
from goldgate_infra.layouts.rules import Comparison
from goldgate_infra.layouts.terms import (
    CASE_NUMBER,
    Operation,
    Scope,
    Term,
    Value,
    evaluate,
    fields_of,
    plus,
    row_by_row,
)

_LOOKAHEAD = 2


class _Bound(NamedTuple):
    term: Term
    is_strict: bool
    fields: tuple[int, ...]


class Bounds:
    def __init__(self, spec: InputSpec) -> None:
        self._spec = spec
        self.places = places_of(spec.layout)
        self._bounds: defaultdict[tuple[int, bool], list[_Bound]] = defaultdict(list)
        self.checks: defaultdict[int, list[Comparison]] = defaultdict(list)
        """The comparisons that are no plain bounds, by their last field."""
        comparisons = [rule for rule in spec.rules if isinstance(rule, Comparison)]
        for rule in (*comparisons, *self._implied(comparisons)):
            self._file(rule)
        self.sizes = self._sizes()
        """The fields that decide how long an input is."""
        groups = [block for block in spec.layout if isinstance(block, Cases) and len(block.body) > 1]
        self.case_counts = {field for block in groups for field in fields_of(block.count)}
        pairs = {rule.fields[0]: rule.fields[1] for rule in spec.rules if self._is_graph(rule)}
        self.edges = [(start, end) for start, end in pairs.items() if start not in pairs.values()]
        """The pairs of fields that are the edges of a graph. No field is in two of them."""

    def _is_graph(self, rule: rules.Rule) -> bool:
        if isinstance(rule, rules.Distinct):
            return rule.is_unordered and not any(rules.Distinct((end,)) in self._spec.rules for end in rule.fields)
        return isinstance(rule, rules.Connected | rules.Acyclic)

    def is_ordered(self, small: int, large: int) -> bool:
        return any(bound.term == Value(large) for bound in self._bounds[small, True])

    def is_free_to_sort(self, field: int) -> bool:
        """Whether no rule ties a value to its row."""
        bounds = (*self._bounds[field, True], *self._bounds[field, False])
        is_tied = any(other <= field and not self.places[other].is_single for bound in bounds for other in bound.fields)
        return not is_tied and not any(isinstance(rule, rules.Parents) for rule in self._spec.rules)

    def _file(self, rule: Comparison) -> None:
        is_plain = False
        for side, other, is_upper in ((rule.left, rule.right, True), (rule.right, rule.left, False)):
            if isinstance(side, Value) and side != CASE_NUMBER and rule.relation != "!=":
                is_plain |= side.field == max(rule.fields)
                for direction in (True, False) if rule.relation == "=" else (is_upper,):
                    self._bounds[side.field, direction].append(_Bound(other, rule.relation == "<", fields_of(other)))
        if not is_plain:
            self.checks[max(rule.fields)].append(rule)

    def _implied(self, comparisons: list[Comparison]) -> Iterator[Comparison]:
        """Yield what the counts must satisfy for the other rules to be possible."""
        yield from (Comparison(0, "<=", count) for count in counts_of(self._spec.layout) if fields_of(count))
        for rule in self._spec.rules:
            place = self.places[rule.fields[0]]
            count = place.rows if place.width == 1 else place.width
            tops = [c.right for c in comparisons if c.left == Value(rule.fields[0]) and c.relation[0] == "<"]
            tops = [top for top in tops if all(self.places[field].is_single for field in fields_of(top))]
            if place.tag or not isinstance(count, Value):
                continue
            if isinstance(rule, rules.Connected):
                yield Comparison(plus(rule.vertices, -1), "<=", count)
            elif isinstance(rule, rules.Covering):
                yield from [Comparison(rule.size, "<=", count)] if rule.size != count else []
            elif isinstance(rule, rules.Distinct) and len(rule.fields) == 1:
                yield from (Comparison(count, "<=", top) for top in tops if top != count)
            elif isinstance(rule, rules.Distinct):
                pairs = (Operation("/", (Operation("*", (top, plus(top, -1))), 2)) for top in tops if top != count)
                yield from (Comparison(count, "<=", most) for most in pairs if fields_of(most))

    def _sizes(self) -> list[int]:
        sizes = {field for count in counts_of(self._spec.layout) for field in fields_of(count)}
        sizes |= {field for field, form in self._spec.forms.items() if isinstance(form, Word)}
        for _ in range(2):
            # An earlier field that bounds a size is one too, as a graph's vertices bound its edges.
            limits = [(field, bound) for field in sizes for end in (False, True) for bound in self._bounds[field, end]]
            sizes |= {other for field, bound in limits for other in bound.fields if other < field}
        return sorted(sizes)

    def aim(self, field: int, style: Style) -> int:
        """Return the value that a style wants for one of the `sizes`."""
        if style.narrow is not None and len(self.sizes) > 1 and self.sizes[style.narrow % len(self.sizes)] == field:
            return 1
        return style.cases if field in self.case_counts else style.size

    def step(self, field: int) -> float:
        form = self._spec.forms[field]
        return float(10**-form.places) if isinstance(form, Real) else 1

    def of(self, field: int, scope: Scope, is_upper: bool, rows: int = 0, depth: int = _LOOKAHEAD) -> list[float]:
        """Return the field's bound in each row, or one bound for all rows."""
        tightest = min if is_upper else max
        found: list[list[float]] = []
        for bound in self._bounds[field, is_upper]:
            # A bound names its own field only by its position, which needs the number of rows.
            given = scope | {field: [0] * rows} if field in bound.fields else scope
            if values := self._evaluated(bound, given, is_upper, depth):
                margin = self.step(field) * (-1 if is_upper else 1) if bound.is_strict else 0
                found.append([value + margin for value in values] if margin else values)
        if not found:
            return [self._spec.seen[field][is_upper]]
        if self.places[field].is_single or depth < _LOOKAHEAD:
            return [tightest(map(tightest, found))]
        return row_by_row(tightest, *found) if len(found) > 1 else found[0]

    def _evaluated(self, bound: _Bound, scope: Scope, is_upper: bool, depth: int) -> list[float]:
        """A field that comes later is given the value that leaves this one the most room."""
        try:
            if not (later := [field for field in bound.fields if field not in scope]):
                return evaluate(bound.term, scope)
            if not depth or any(isinstance(self._spec.forms[field], Word) for field in later):
                return []
            ends = (is_upper,) if isinstance(bound.term, Value) else (True, False)
            trials = [{field: self.of(field, scope, end, depth=depth - 1) for field in later} for end in ends]
            values = [value for trial in trials for value in evaluate(bound.term, scope | trial)]
        except (ArithmeticError, LookupError):
            return []
        return [max(values) if is_upper else min(values)] if values else []

    def whole(self, field: int, scope: Scope) -> tuple[int, int]:
        """Return the whole numbers between which the field lies in every row."""
        return math.ceil(max(self.of(field, scope, False))), math.floor(min(self.of(field, scope, True)))
