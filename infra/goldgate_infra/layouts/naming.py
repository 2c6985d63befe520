"""Matches the variables that a statement or a solution mentions to a layout's fields, keeping the order of both."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from goldgate_infra.layouts.blocks import Cases, Layout, Place, Table, Tagged, Text
from goldgate_infra.layouts.columns import Column
from goldgate_infra.layouts.description import Description, Mention
from goldgate_infra.layouts.formulas import VARIABLE, UnreadableError, constant_of, term_of
from goldgate_infra.layouts.terms import Term, Unstated, Value, evaluate, fields_of

_BEAM = 12
_COUNT_CONFIRMED = 2.5

Range = tuple[float, float]


class Naming(NamedTuple):
    score: float = 0
    mentions: Mapping[int, Mention] = {}
    """The mention that introduces each field."""
    confirmed: frozenset[Term] = frozenset()
    """The counts that the text gives as the layout has them."""
    position: int = 0
    """How many of the mentions are used or passed over."""


class Evidence(NamedTuple):
    """What the text says of each variable."""

    ranges: Mapping[tuple[str, int], Range] = {}
    """The constant limits, by the variable and the sentence that mentions it."""
    lengths: frozenset[str] = frozenset()
    texts: frozenset[str] = frozenset()


def evidence_in(description: Description) -> Evidence:
    """A limit belongs to the mention in its own sentence, and to the variable's first mention if that has none."""
    ranges: dict[tuple[str, int], Range] = {}
    families = {side.removeprefix("$") for limit in description.limits for side in limit.inequality}
    firsts = {mention.name: mention.sentence for mention in reversed(description.mentions)}
    for (left, relation, right), sentence in description.limits:
        section = description.sentences[sentence].section
        for side, other, is_upper in ((left, right, True), (right, left, False)):
            name = side.strip("| ").removeprefix("$")
            if relation[0] != "<" or name not in firsts or (bound := constant_of(other)) is None:
                continue
            for key in ((name, sentence), (name, firsts[name])):
                low, high = ranges.get(key, (-math.inf, math.inf))
                if section in ("input", "limits"):
                    low, high = (low, bound) if is_upper and high == math.inf else (low, high)
                    low, high = (bound, high) if not is_upper and low == -math.inf else (low, high)
                ranges[key] = low, high
    for name, sentence in firsts.items():
        if (family := f"{name.partition('_')[0]}_i") not in firsts and family in families:
            ranges.setdefault((name, sentence), (-math.inf, math.inf))
    return Evidence(ranges, frozenset(description.lengths), frozenset(description.texts))


class Namer:
    def __init__(self, places: Mapping[int, Place], columns: Mapping[int, Column]) -> None:
        self._places = places
        self._columns = columns

    def best(self, layout: Layout, mentions: Sequence[Mention], evidence: Evidence) -> Naming:
        passed = [0.0]
        for mention in mentions:
            passed.append(passed[-1] + _cost_of_passing(mention, evidence))
        beam = [Naming()]
        for slot in _slots(layout):
            grown = []
            if isinstance(slot, int):
                gains = [self._gain(slot, mention, evidence) for mention in mentions]
            for naming in beam:
                grown.append(naming)
                for at in range(naming.position, len(mentions)):
                    mention, score = mentions[at], naming.score - passed[at] + passed[naming.position]
                    if isinstance(slot, int) and (gain := gains[at]) is not None:
                        score += gain + self._cohesion(slot, mention, naming)
                        grown.append(Naming(score, {**naming.mentions, slot: mention}, naming.confirmed, at + 1))
                    elif isinstance(slot, _Count) and _is_count_of(slot.term, mention, naming):
                        is_misplaced = slot.is_of_lines and mention.has_many_lines is False
                        score += _COUNT_CONFIRMED - is_misplaced
                        grown.append(Naming(score, naming.mentions, naming.confirmed | {slot.term}, at + 1))
            beam = sorted(grown, key=lambda naming: -naming.score)[:_BEAM]
        finished = [naming._replace(score=naming.score - passed[-1] + passed[naming.position]) for naming in beam]
        return max(finished, key=lambda naming: naming.score)

    def _gain(self, field: int, mention: Mention, evidence: Evidence) -> float | None:
        place, column, name = self._places[field], self._columns[field], mention.name
        may_be_text = name in evidence.lengths or name in evidence.texts
        limits = evidence.ranges.get((name, mention.sentence))
        is_word = not column.values and bool(column.lengths)
        if mention.count_formula or (is_word and limits and not may_be_text):
            return None
        if mention.is_anonymous and name in evidence.lengths:
            return None
        gain = 0.7 if mention.is_anonymous else -0.3 if not mention.is_new else 1.0 if limits else 0.6
        if limits:
            measures = [column.values, column.lengths] if may_be_text else [column.values]
            fit = max(
                _share_within(limits, ranges) for ranges in measures if ranges or len(measures) == 1 or not is_word
            )
            is_half_right = _share_within((-math.inf, limits[1]), column.values) == 1 and limits[1] < math.inf
            gain += 1 if fit == 1 else 0 if fit >= 0.7 else -1.2 if is_half_right else -2.2
        if name.endswith("_i"):
            gain += -1.5 if place.is_single and not place.within else 0.4
        elif place.width != 1 and not mention.is_anonymous:
            gain -= 0.8
        if mention.has_many_lines is False and place.rows != 1:
            gain -= 0.7
        if name in evidence.texts:
            gain += 0.5 if is_word or max(column.lengths, default=(0, 0))[1] > 2 else -0.5
        return gain

    def _cohesion(self, field: int, mention: Mention, naming: Naming) -> float:
        """The fields of one line are mostly introduced in one sentence, and no two of them have one name."""
        place = self._places[field]
        same_name = [self._places[other] for other, named in naming.mentions.items() if named.name == mention.name]
        if any(other.block == place.block and other.tag == place.tag for other in same_name):
            return -5
        if any(other.is_single for other in same_name):
            return -2.5
        if (previous := naming.mentions.get(field - 1)) and self._places[field - 1].block == place.block:
            return 0.4 if previous.sentence == mention.sentence else -0.6
        return 0


def _share_within(limits: Range, ranges: list[Range]) -> float:
    return sum(limits[0] <= low and high <= limits[1] for low, high in ranges) / len(ranges) if ranges else 0.7


def _cost_of_passing(mention: Mention, evidence: Evidence) -> float:
    if mention.count_formula:
        return 0.5
    if mention.is_anonymous or not mention.is_new:
        return 0
    return 0.8 if (mention.name, mention.sentence) in evidence.ranges else 0.2


def _is_count_of(count: Term, mention: Mention, naming: Naming) -> bool:
    if not mention.count_formula:
        return False
    named = {naming.mentions[field].name: Value(field) for field in fields_of(count) if field in naming.mentions}
    if "$" not in mention.count_formula:
        return mention.count_formula in named
    if set(VARIABLE.findall(mention.count_formula)) != named.keys() or len(named) < len(fields_of(count)):
        return False
    probe = {field: [7 + 4 * at] for at, field in enumerate(fields_of(count))}
    try:
        return evaluate(term_of(mention.count_formula, named.__getitem__), probe) == evaluate(count, probe)
    except (UnreadableError, ArithmeticError):
        return False


class _Count(NamedTuple):
    term: Term
    is_of_lines: bool


def _slots(layout: Layout) -> Iterator[int | _Count]:
    """Yield the number of each field and the term of each count, in the order in which a text would give them."""
    for block in layout:
        yield from _stated(block.count, is_of_lines=True)
        match block:
            case Cases():
                yield from _slots(block.body)
            case Text():
                yield block.field
            case Tagged():
                yield from (field for _, fields in block.variants for field in fields)
            case Table():
                yield from block.fields
                if block.run:
                    yield from _stated(block.run.width, is_of_lines=False)
                    yield block.run.field


def _stated(count: Term, is_of_lines: bool) -> list[_Count]:
    return [] if isinstance(count, int | Unstated) else [_Count(count, is_of_lines)]
