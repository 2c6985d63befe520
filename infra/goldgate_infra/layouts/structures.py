"""Finds the structure that all known inputs share: order, distinctness, graphs, grids and the like."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from goldgate_infra.layouts import rules
from goldgate_infra.layouts import vocabulary as words
from goldgate_infra.layouts.blocks import Tagged
from goldgate_infra.layouts.cues import Cues
from goldgate_infra.layouts.forms import Word
from goldgate_infra.layouts.known import KnownInputs
from goldgate_infra.layouts.rules import Comparison, Rule
from goldgate_infra.layouts.terms import Operation, Term, Value, plus

_MAX_SAMPLE = 50
_MAX_CHOICES = 8


def shared_structure(known: KnownInputs, bounds: Sequence[Rule], cues: Cues) -> list[Rule]:
    finder = _Finder(known, bounds, cues)
    found: list[Rule] = []
    fields = [field for field, place in known.places.items() if not place.is_unstated]
    for field in fields:
        place = known.places[field]
        if known.is_integer(field):
            found += finder.arithmetic(field)
        if not finder.is_one_for_each_case(field) and not (
            isinstance(place.block, Tagged) and field == place.block.tag
        ):
            found += finder.list_rules(field)
            found += finder.end_rules(field)
            found += finder.matrix_rules(field)
        if known.is_word(field):
            found += finder.grid_rules(field)
    for first, second in combinations(fields, 2):
        one, other = known.places[first], known.places[second]
        if (one.block, one.tag, one.width) != (other.block, other.tag, other.width) or second - first > 3:
            continue
        found += finder.log_rules(first, second) or finder.log_rules(second, first)
        if known.is_number(first) and known.is_number(second):
            found += finder.pair_rules(first, second, found)
        elif second - first == 1 and not finder.is_one_for_each_case(first):
            found += finder.row_rules((first, second), found)
    return found


class _Finder:
    def __init__(self, known: KnownInputs, bounds: Sequence[Rule], cues: Cues) -> None:
        self._known = known
        self._bounds = [rule for rule in bounds if isinstance(rule, Comparison) and rule.relation[0] == "<"]
        self._cues = cues

    def _kept(self, rule: Rule, cue: re.Pattern[str] | None, chance: float) -> list[Rule]:
        return [rule] if self._known.share(rule) and self._cues.keeps(cue, rule.fields, chance) else []

    def is_one_for_each_case(self, field: int) -> bool:
        place = self._known.places[field]
        return place.is_single or (place.width == 1 and place.rows in set(map(Value, self._cues.case_counts)))

    def end_rules(self, field: int) -> Iterator[Rule]:
        """Such a coincidence is common, so it is kept only where the statement promises something unmodelled."""
        known, lists = self._known, [values for values in self._lists(field) if values]
        items = [item for values in lists for item in values]
        is_corner = known.is_word(field) and all(len(set(map(len, values))) == 1 for values in lists)  # type: ignore[arg-type]
        singles = [other for other in known.places if other < field and known.places[other].is_single]
        for at in (0, -1) if len(set(items)) > 1 else ():
            end = lists[0][at][at] if is_corner else lists[0][at]  # type: ignore[index]
            candidates = [rules.End((field, other), at) for other in singles if known.can_compare((other, field))]
            for rule in [rule for rule in (rules.End((field,), at, end, is_corner), *candidates) if known.share(rule)][
                :1
            ]:
                yield from [rule] if self._cues.keeps(None, (field,), 0.5 ** min(len(lists), 20)) else []

    def _lists(self, field: int) -> list[list[float]]:
        return [scope[field][:_MAX_SAMPLE] for scope in self._known.scopes(field)[:_MAX_SAMPLE]]

    def _index_range(self, field: int) -> tuple[int, Term] | None:
        """If the field is an index, return its first value and how many values it has."""
        first = min(1, max(0, int(self._known.seen[field][0])))
        for rule in self._bounds:
            if rule.left == Value(field) and isinstance(rule.right, Value | Operation):
                counter = rule.right.operands[0] if isinstance(rule.right, Operation) else rule.right
                if isinstance(counter, Value) and self._known.places[counter.field].is_single:
                    return first, counter
        return None

    def arithmetic(self, field: int) -> Iterator[Rule]:
        values = {value for values in self._lists(field) for value in values}
        for divisor, remainder in ((2, 0), (2, 1)):
            multiple = rules.Multiple((field,), divisor, remainder)
            yield from self._kept(multiple, words.PARITY, 0.5 ** len(values) * 20) if values else ()
        low, high = self._known.seen[field]
        is_open = not any(rule.left == Value(field) and rule.right != high for rule in self._bounds)
        are_few = 0 < len(values) <= min(_MAX_CHOICES, sum(map(len, self._lists(field))) / 2.5)
        if is_open and are_few and high - low + 1 > len(values):
            yield from self._kept(rules.Among((field,), tuple(sorted(map(int, values)))), words.CHOICE, 0.1)
        yield from self._kept(rules.Prime((field,)), words.PRIME, 0.4 ** len(values) * 20) if values else ()

    def list_rules(self, field: int) -> Iterator[Rule]:
        known, lists = self._known, self._lists(field)
        steps = sum(min(3, sum(one != other for one, other in pairwise(values))) for values in lists)
        # Where the known lists are too short to show an order, only the statement's words can call for one.
        directions = (False, True) if steps else (self._cues.says(words.DESCENDING),)
        orders = [rules.Sorted((field,), is_descending) for is_descending in directions]
        kept = [rule for order in orders for rule in self._kept(order, words.SORTED, 0.5**steps)]
        yield from kept
        if not self._is_an_edges_end(field):
            chance = min(0.1 if kept else 1, self._chance_of_distinct(field, lists))
            if distinct := self._kept(rules.Distinct((field,)), words.DISTINCT, chance):
                yield from distinct
                return
        if known.is_integer(field):
            if index := self._index_range(field):
                yield from self._kept(rules.Covering((field,), index[1]), words.COVERING, 0.6 ** len(lists))
            longer = sum(len(values) > 2 for values in lists)
            yield from self._parent_rules(field, longer) or self._marker_rules(field, longer)

    def _is_an_edges_end(self, field: int) -> bool:
        places = self._known.places
        index = self._index_range(field) if self._known.is_integer(field) and places[field].width == 1 else None
        neighbours = [other for other in (field - 1, field + 1) if other in places]
        return index is not None and any(
            places[other].block == places[field].block and self._index_range(other) == index for other in neighbours
        )

    def _parent_rules(self, field: int, lists: int) -> list[Rule]:
        trees = [rules.Parents((field,), first, root) for first, root in ((1, 0), (1, -1), (0, -1)) if lists]
        kept = [rule for tree in trees for rule in self._kept(tree, words.CONNECTED, 0.03**lists)]
        if kept:
            self._cues.explain(words.EXACTLY, (field,))
        return kept

    def _marker_rules(self, field: int, lists: int) -> list[Rule]:
        markers = [rules.Once((field,), value) for value in (0, -1) if lists > 1]
        return [rule for marker in markers for rule in self._kept(marker, words.EXACTLY, 0.3**lists)][:1]

    def _chance_of_distinct(self, field: int, lists: list[list[float]]) -> float:
        if not self._known.is_number(field):
            return 0.85 ** sum(len(values) > 2 for values in lists)
        spans = ((len(values), max(values) - min(values) + 1) for values in lists if values)
        return math.exp(-sum(min(2, length * (length - 1) / 2 / max(span, length)) for length, span in spans))

    def pair_rules(self, first: int, second: int, found: Sequence[Rule]) -> list[Rule]:
        known, pair = self._known, (first, second)
        differing = Comparison(Value(first), "!=", Value(second))
        if self.is_one_for_each_case(first):
            return self._kept(differing, words.DISTINCT, 1)
        index = self._index_range(first) if known.is_integer(first) and known.is_integer(second) else None
        is_edge = index is not None and index[1] == (self._index_range(second) or (0, 0))[1]
        rows = {
            row
            for lists in zip(self._lists(first), self._lists(second), strict=True)
            for row in zip(*lists, strict=True)
        }
        differing_rows = sum(one != other for one, other in rows)
        # Columns of different magnitudes are in order without any rule.
        is_alike = max(known.seen[field][1] for field in pair) <= 3 * min(known.seen[field][1] for field in pair)
        kept: list[Rule] = []
        for small, large in (pair, pair[::-1]):
            orders = (Comparison(Value(small), relation, Value(large)) for relation in ("<", "<="))
            for order in [order for order in orders if known.share(order)][:1]:
                if is_alike and self._cues.keeps(None, pair, 0.6 ** min(differing_rows, 4 * len(known.inputs))):
                    kept.append(order)
        if is_edge:
            kept += self._kept(differing, words.DISTINCT, chance=1 if second - first > 1 else 0)
        if second - first > 1:
            return kept
        kept += self.row_rules(pair, found, is_edge)
        if index and is_edge and not any(isinstance(rule, Comparison) and rule.relation == "<=" for rule in kept):
            kept += self._graph_rules(pair, index[1])
        return kept

    def row_rules(self, pair: tuple[int, int], found: Sequence[Rule], is_edge: bool = False) -> list[Rule]:
        """Edges are mostly distinct, and so is often the pair that starts a row, such as a point or a card."""
        if any(rules.Distinct((field,)) in found for field in pair):
            return []
        places, rows = self._known.places, sum(map(len, self._lists(pair[0])))
        starts_row = pair[0] - 1 not in places or places[pair[0] - 1].block != places[pair[0]].block
        values = math.prod(len({value for values in self._lists(field) for value in values}) for field in pair)
        chance = 0 if is_edge or (starts_row and rows > max(20, values)) else 0.1 if starts_row else 1
        candidates = [rules.Distinct(pair, is_unordered) for is_unordered in ((True, False) if is_edge else (False,))]
        return [rule for candidate in candidates for rule in self._kept(candidate, words.DISTINCT, chance)][:1]

    def log_rules(self, event: int, item: int) -> list[Rule]:
        if len({value for values in self._lists(event) for value in values}) != 2:
            return []
        returns = sum(len(values) - len(set(values)) for values in self._lists(item))
        return self._kept(rules.Alternating((event, item)), None, 0.5**returns)

    def _graph_rules(self, pair: tuple[int, int], vertices: Term) -> Iterator[Rule]:
        is_tree = self._known.places[pair[0]].rows == plus(vertices, -1)
        graphs = sum(len(values) > 1 for values in self._lists(pair[0]))
        connected, acyclic = rules.Connected(pair, vertices), rules.Acyclic(pair)
        if self._known.share(connected) and self._cues.keeps(words.CONNECTED, pair, 0 if is_tree else 0.7**graphs):
            yield connected
        if not is_tree and self._known.share(acyclic) and self._cues.keeps(words.ACYCLIC, pair, 0.7**graphs):
            yield acyclic

    def matrix_rules(self, field: int) -> Iterator[Rule]:
        known, place = self._known, self._known.places[field]
        matrices = [rules.square(scope[field]) for scope in known.scopes(field)[:_MAX_SAMPLE]]
        is_square = known.is_word(field) and all(len(row) == len(rows) for rows in matrices for row in rows)
        cells = sum(len(rows) * (len(rows) - 1) // 2 for rows in matrices)
        if not (is_square or place.rows == place.width) or cells < 3 or not all(matrices):
            return
        if known.share(symmetric := rules.Symmetric((field,))) and self._cues.keeps(
            words.SYMMETRIC, (field,), 0.3**cells
        ):
            yield symmetric
        diagonals = (rules.Diagonal((field,), matrices[0][0][0], is_exclusive) for is_exclusive in (True, False))
        yield from [diagonal for diagonal in diagonals if known.share(diagonal)][:1]

    def grid_rules(self, field: int) -> Iterator[Rule]:
        known, form = self._known, self._known.forms[field]
        texts = ["".join(scope[field]) for scope in known.scopes(field)[:_MAX_SAMPLE]]
        if (
            not isinstance(form, Word)
            or len(form.alphabet) > 20
            or not all(texts)
            or not texts
            or known.seen[field][1] < 2
        ):
            return
        if known.seen[field][1] <= len(form.alphabet):
            longer = sum(len(str(word)) > 1 for values in self._lists(field) for word in values)
            yield from self._kept(rules.DistinctLetters((field,)), words.DISTINCT, 0.8**longer) if longer > 3 else ()
        for symbol in form.alphabet:
            times = texts[0].count(symbol)
            rule = rules.Occurrences((field,), symbol, times)
            if 0 < times <= 2 and known.share(rule) and len(form.alphabet) < 10:
                is_grid = not known.places[field].is_single and len(form.alphabet) > 2
                if self._cues.keeps(words.EXACTLY, (field,), 0 if is_grid else 0.3 ** (len(texts) - 1)):
                    yield rule
        border = rules.Border((field,), texts[0][0])
        if not known.places[field].is_single and len(set("".join(texts))) > 1 and known.share(border):
            self._cues.explain(words.BORDER, (field,))
            yield border
