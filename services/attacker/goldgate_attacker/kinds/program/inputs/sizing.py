"""Finds the greatest size at which an input still fits its room, without writing it."""

from bisect import bisect_right
from math import prod

from goldgate_attacker.kinds.program.inputs.bounds import Bounds
from goldgate_attacker.kinds.program.inputs.styles import Style
from goldgate_attacker.kinds.program.inputs.writing import COST_OF_A_CASE
from goldgate_infra.layouts import InputSpec
from goldgate_infra.layouts.blocks import Cases
from goldgate_infra.layouts.forms import Real, Template, Word
from goldgate_infra.layouts.rules import BoundedSum
from goldgate_infra.layouts.terms import Scope, Term, Value, evaluate


def fitted(style: Style, spec: InputSpec, bounds: Bounds, room: int) -> Style:
    def resized(size: int) -> Style:
        return style._replace(size=size, cases=min(size, style.cases))

    if _length(style, spec, bounds) <= room:
        return style
    too_large = bisect_right(range(style.size), float(room), key=lambda size: _length(resized(size), spec, bounds))
    return resized(max(1, too_large - 1))


def _length(style: Style, spec: InputSpec, bounds: Bounds) -> float:
    scope: Scope = {}

    def value(term: Term) -> float:
        return float(max(0, evaluate(term, scope)[0]))

    length = 0.0
    counted: set[Cases] = set()
    for field, place in sorted(bounds.places.items(), key=lambda item: not item[1].is_unstated):
        low, high = bounds.whole(field, scope)
        try:
            repeats = prod(value(cases.count) for cases in place.within)
            values = repeats * value(place.rows) * value(place.width)
        except LookupError:
            continue
        for rule in spec.rules:
            if isinstance(rule, BoundedSum) and isinstance(rule.term, Value) and rule.term.field == field:
                high = min(high, int(rule.limit // max(values, 1)))
        if field in bounds.sizes:
            high = max(low, min(high, bounds.aim(field, style)))
        form = spec.forms[field]
        if place.is_single and not isinstance(form, Word | Template):
            scope[field] = [high]
        if isinstance(form, Word):
            width = high
        elif isinstance(form, Template):
            width = int(spec.seen[field][1])
        else:
            width = 2 if style.values == "small" else max(len(str(low)), len(str(high)))
            width += form.places + 1 if isinstance(form, Real) else 0
        length += values * (width + 1)
        if place.within and place.within[-1] not in counted:
            counted.add(place.within[-1])
            length += repeats * COST_OF_A_CASE
    return length
