"""Bounds each field whose limits the statement leaves open, by what the known inputs show."""

from collections.abc import Iterator

from goldgate_infra.layouts.cues import Cues
from goldgate_infra.layouts.forms import Template
from goldgate_infra.layouts.known import KnownInputs
from goldgate_infra.layouts.rules import Comparison
from goldgate_infra.layouts.stated import StatedRules
from goldgate_infra.layouts.terms import Operation, Position, Term, Value, evaluate, plus

_MAX_SINGLES = 12


def shared_ranges(known: KnownInputs, stated: StatedRules, cues: Cues) -> Iterator[Comparison]:
    for field in known.places:
        if isinstance(known.forms[field], Template):
            continue
        measure, (low, high) = known.measure(field), known.seen[field]
        singles = [
            other
            for other, place in known.places.items()
            if other < field
            and place.is_single
            and known.is_number(other)
            and known.can_compare((other, field))
            and other not in cues.case_counts
        ][:_MAX_SINGLES]
        if known.is_word(field) and (lengths := _equal_lengths(field, singles, known, cues)):
            yield from lengths
            continue
        is_open = not stated.has_bound(measure, is_upper=True)
        is_index = False
        if known.is_integer(field) and not known.places[field].is_single:
            bounds = list(_index_bounds(field, singles, known)) if is_open else []
            reached = [bound for bound in bounds if _is_reached(bound, known)]
            is_index = bool(reached)
            # Of several bounds that the values reach, the first is mostly the number of vertices.
            yield from reached[:1] or bounds
        elif known.is_number(field):
            yield from _orders(field, singles, known, stated)
        if is_open and not is_index:
            yield Comparison(measure, "<=", high)
        if not stated.has_bound(measure, is_upper=False):
            is_free_word = known.is_word(field) and not is_open and low < high
            yield Comparison(1 if is_free_word and not cues.is_in_doubt else low, "<=", measure)


def _equal_lengths(field: int, singles: list[int], known: KnownInputs, cues: Cues) -> list[Comparison]:
    length = known.measure(field)
    if known.seen[field][1] == 1:
        return []
    earlier: list[Term] = [
        known.measure(other) for other in range(field) if other in known.places and known.is_word(other)
    ]
    tiers: list[list[Term]] = [
        [Value(other) for other in singles if other in cues.lengths],
        [Value(other) for other in singles],
        [plus(Value(other), step) for other in singles for step in (-1, 1)] + [_twice(other) for other in singles],
        earlier if known.seen[field][0] < known.seen[field][1] else [],
    ]
    for terms in tiers:
        rules = [Comparison(length, "=", term) for term in terms]
        if shared := [rule for rule in rules if known.can_compare(rule.fields) and known.share(rule)]:
            # A grid that is square in every known input has its width last.
            return shared[-1:] if len(known.inputs) < 3 else shared
    return []


def _twice(field: int) -> Term:
    return Operation("*", (2, Value(field)))


def _index_bounds(field: int, singles: list[int], known: KnownInputs) -> Iterator[Comparison]:
    """Yield the bounds by which a list's values could be indices, such as a_i <= n."""
    low, high = known.seen[field]
    if low < -1 or high < 2:
        return
    for other in singles:
        for relation in ("<", "<=") if low < 1 else ("<=",):
            if known.share(rule := Comparison(Value(field), relation, Value(other))):
                yield rule
                break
    earlier = Comparison(Value(field), "<=", Position(field))
    is_alone = sum(place.block == known.places[field].block for place in known.places.values()) == 1
    if is_alone and high > 2 and known.share(earlier):
        yield earlier


def _is_reached(bound: Comparison, known: KnownInputs) -> bool:
    scopes = [scope for scope in known.scopes(max(bound.fields)) if scope[max(bound.fields)]]
    reaching = sum(max(evaluate(bound.left, scope)) + 1 >= 0.7 * max(evaluate(bound.right, scope)) for scope in scopes)
    return 3 * reaching > len(scopes)


def _orders(field: int, singles: list[int], known: KnownInputs, stated: StatedRules) -> Iterator[Comparison]:
    """Yield the orders between a single number and the earlier ones, such as k <= n."""
    for other in singles:
        if known.places[other].is_unstated or known.places[field].is_unstated:
            continue
        pairs = {(scope[other][0], scope[field][0]) for scope in known.scopes(field) if scope[field]}
        chance = 0.5 ** sum(first != second for first, second in pairs)
        is_open = not all(stated.has_bound(Value(one), is_upper=True) for one in (field, other))
        if not is_open or chance > 0.2:
            continue
        for small, large in ((field, other), (other, field)):
            rules = (Comparison(Value(small), relation, Value(large)) for relation in ("<", "<="))
            yield from [rule for rule in rules if known.share(rule)][:1]
