"""Draws all the values of one field, so that they keep the rules."""

import math
from collections import defaultdict
from random import Random
from typing import Any

from goldgate_attacker.kinds.program.inputs import numbers
from goldgate_attacker.kinds.program.inputs.bounds import Bounds
from goldgate_attacker.kinds.program.inputs.graphs import simple_edges, tree_parents
from goldgate_attacker.kinds.program.inputs.numbers import UnsatisfiedError
from goldgate_attacker.kinds.program.inputs.styles import Style, values_of_fields
from goldgate_attacker.kinds.program.inputs.words import draw_from_template, draw_words, with_end, with_structure
from goldgate_infra.layouts import InputSpec, rules
from goldgate_infra.layouts.forms import Real, Template, Word
from goldgate_infra.layouts.rules import Comparison, Rule
from goldgate_infra.layouts.terms import Scope, Value, evaluate, fields_of, row_by_row

_MAX_REDRAWS = 12
_MAX_SHRINKS = 250
_GRID_RULES = (rules.Symmetric, rules.Diagonal, rules.Border, rules.Occurrences)


class ColumnDrawer:
    def __init__(self, spec: InputSpec, bounds: Bounds, style: Style, random: Random) -> None:
        self._spec = spec
        self._bounds = bounds
        self._style = style
        self._random = random
        self._values = values_of_fields(random, style, bounds.places)
        self._rules: defaultdict[int, list[Rule]] = defaultdict(list)
        """The rules other than comparisons, by their last field."""
        for rule in spec.rules:
            if not isinstance(rule, Comparison):
                self._rules[max(rule.fields)].append(rule)
        self.repeats = 1
        """How many cases share each limit on a sum."""

    def fill(self, field: int, count: int, scope: Scope) -> None:
        if not count or self._fill_edges(field, count, scope):
            scope.setdefault(field, [])
            return
        form = self._spec.forms[field]
        shares = [
            Comparison(rule.term, "<=", rule.limit // (self.repeats * count))
            for rule in self._rules[field]
            if isinstance(rule, rules.BoundedSum)
        ]
        if isinstance(form, Template):
            values = draw_from_template(self._random, self._values[field], form, count)
        else:
            values = self._drawn(field, count, scope, self._values[field], shares)
        scope[field] = self._arranged(field, values)
        self._mend(field, scope, [*self._bounds.checks[field], *shares])

    def _drawn(self, field: int, count: int, scope: Scope, style: str, shares: list[Comparison]) -> list[Any]:
        """Decimals and multiples are drawn as whole numbers of a unit."""
        form, own = self._spec.forms[field], self._rules[field]
        multiple = next((rule for rule in own if isinstance(rule, rules.Multiple)), rules.Multiple((field,), 1))
        scale = 10**form.places if isinstance(form, Real) else 1

        def units(values: list[float], rounded: Any) -> list[int]:
            if isinstance(form, Real):
                return [rounded(round(value * scale, 3)) for value in values]
            if multiple.divisor > 1:
                return [rounded((value - multiple.remainder) / multiple.divisor) for value in values]
            return list(map(rounded, values))

        highs = self._bounds.of(field, scope, True, count)
        for share in shares:
            if isinstance(share.left, Value):
                highs = row_by_row(min, highs, evaluate(share.right, scope))
        lows = units(self._bounds.of(field, scope, False, count), math.ceil)
        drawn = self._whole_numbers(field, count, lows, units(highs, math.floor), style, scope)
        if isinstance(form, Word):
            reserved = "".join(rule.symbol for rule in own if isinstance(rule, rules.Occurrences))
            is_distinct = any(isinstance(rule, rules.Distinct) for rule in own)
            if rules.DistinctLetters((field,)) in own:
                return [
                    "".join(self._random.sample(form.alphabet, min(length, len(form.alphabet)))) for length in drawn
                ]
            return draw_words(self._random, "random" if is_distinct else style, form, drawn, reserved)
        if isinstance(form, Real):
            return [value / scale for value in drawn]
        if multiple.divisor > 1:
            drawn = [value * multiple.divisor + multiple.remainder for value in drawn]
        if rules.Prime((field,)) in own:
            primes = {value: numbers.prime_near(value, max(lows)) for value in dict.fromkeys(drawn[:300])}
            return [primes[drawn[at % 300]] for at in range(count)]
        return drawn

    def _whole_numbers(
        self, field: int, count: int, lows: list[int], highs: list[int], style: str, scope: Scope
    ) -> list[int]:
        random, own = self._random, self._rules[field]
        low, high = max(lows), min(highs)
        seen = (
            round(self._spec.seen[field][0] / self._bounds.step(field)),
            round(self._spec.seen[field][1] / self._bounds.step(field)),
        )
        if field in self._bounds.sizes and low <= high:
            return [self._size(field, low, high) for _ in range(count)]
        if len(lows) > 1 or len(highs) > 1:
            return row_by_row(lambda low, high: numbers.draw(random, style, low, high, 1, seen)[0], lows, highs)
        for rule in own:
            if isinstance(rule, rules.Among):
                return random.choices(rule.choices, k=count)
            if isinstance(rule, rules.Parents):
                labels = random.sample(range(rule.first, rule.first + count), count)
                parents = [rule.root, *(labels[at] for at in tree_parents(random, self._style.graph, count))]
                return [parent for _, parent in sorted(zip(labels, parents, strict=True))]
            if rule == rules.Distinct((field,)):
                return numbers.draw_distinct(random, style, low, high, count)
            if isinstance(rule, rules.Covering) and high - low < count:
                every = [*range(low, high + 1), *numbers.draw(random, style, low, high, count - (high - low + 1), seen)]
                return random.sample(every, count)
        return numbers.draw(random, style, low, high, count, seen)

    def _size(self, field: int, low: int, high: int) -> int:
        style = self._style
        aim = min(self._bounds.aim(field, style), high)
        is_exact = style.is_exact and not (self.repeats > 1 and style.size < 100)
        aim = aim if is_exact or aim <= max(low, 1) else self._random.randint(max(low, 1), aim)
        return min(max(low, aim), high)

    def _arranged(self, field: int, values: list[Any]) -> list[Any]:
        own = self._rules[field]
        if len(values) > 1 and self._style.order != "unordered" and self._bounds.is_free_to_sort(field):
            values.sort(reverse=self._style.order == "descending")
        return with_structure(self._random, values, [rule for rule in own if isinstance(rule, _GRID_RULES)])

    def _mend(self, field: int, scope: Scope, checks: list[Comparison]) -> None:
        """Draw again the values that break a rule which is no plain bound, and then sort them if need be."""
        values = scope[field]
        distinct = [rule for rule in self._rules[field] if isinstance(rule, rules.Distinct)]
        is_single = len(values) == 1 and isinstance(values[0], int)
        for turn in range(_MAX_SHRINKS if is_single else _MAX_REDRAWS):
            broken = [rule for rule in checks if not rule.holds_in(scope)]
            rows = {
                at % len(values) for rule in broken for at, is_kept in enumerate(rule.verdicts(scope)) if not is_kept
            }
            rows.update(at for rule in distinct for at in _repeated_rows(rule, scope))
            if not rows:
                break
            if is_single and any(rule.relation[0] == "<" and field in fields_of(rule.left) for rule in broken):
                low = self._bounds.whole(field, scope)[0]
                values[0] = low + (values[0] - low) * 4 // 5
                continue
            if (is_single and turn > _MAX_REDRAWS) or len(rows) * turn > 20_000:
                raise UnsatisfiedError
            for at, value in zip(sorted(rows), self._redrawn(field, sorted(rows), scope, turn), strict=True):
                values[at] = value
        for rule in self._rules[field]:
            if isinstance(rule, rules.Sorted):
                values.sort(reverse=rule.is_descending)
        for rule in self._rules[field]:
            if isinstance(rule, rules.Once):
                spare = next((value for value in values if value != rule.value), rule.value + 1)
                values[:] = [spare if value == rule.value else value for value in values]
                values[self._random.randrange(len(values))] = rule.value
            elif isinstance(rule, rules.End):
                values[rule.at] = with_end(values[rule.at], rule, rule.wanted(scope))

    def _redrawn(self, field: int, rows: list[int], scope: Scope, turn: int) -> list[Any]:
        if isinstance(form := self._spec.forms[field], Template):
            return draw_from_template(self._random, "random", form, len(rows))
        style = ("small", "random", "of any magnitude")[turn % 3]
        count = len(scope[field])
        fresh = self._drawn(field, count, scope, style, [])
        return [fresh[at] for at in rows]

    def _fill_edges(self, field: int, count: int, scope: Scope) -> bool:
        """Draw both ends of a graph's edges at once, if this field is one of them."""
        pair = next((pair for pair in self._bounds.edges if field in pair), None)
        if pair is None or field == pair[1]:
            return pair is not None
        own, random = self._rules[pair[1]], self._random
        ends = [self._bounds.whole(end, scope) for end in pair]
        first, last = min(low for low, _ in ends), max(high for _, high in ends)
        is_connected = any(isinstance(rule, rules.Connected) for rule in own)
        edges = simple_edges(random, self._style.graph, last - first + 1, count, is_connected)
        ascends, descends = (self._bounds.is_ordered(*ends) for ends in (pair, pair[::-1]))
        if self._style.order == "unordered":
            random.shuffle(edges)
            if not ascends and not descends and last - first < 10 * count:
                labels = random.sample(range(last - first + 1), last - first + 1)
                edges = [(labels[one], labels[other]) for one, other in edges]
            if not ascends and not descends and rules.Acyclic(pair) not in own:
                edges = [edge if random.random() < 0.5 else edge[::-1] for edge in edges]
        edges = [edge[::-1] for edge in edges] if descends else edges
        for column, end in enumerate(pair):
            if rules.Sorted((end,), False) in self._rules[end]:
                edges.sort(key=lambda edge: edge[column])
        for column, end in enumerate(pair):
            scope[end] = [first + edge[column] for edge in edges]
        return True


def _repeated_rows(rule: rules.Distinct, scope: Scope) -> list[int]:
    if rule.holds_in(scope):
        return []
    rows = list(zip(*(scope[field] for field in rule.fields), strict=True))
    firsts = {row: at for at, row in reversed(list(enumerate(rows)))}
    return [at for at, row in enumerate(rows) if firsts[row] != at]
