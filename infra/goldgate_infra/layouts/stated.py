"""Turns a statement's limits into rules on the fields that its variables name."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from goldgate_infra.layouts.blocks import Table
from goldgate_infra.layouts.description import Description, Limit, Mention, SumLimit
from goldgate_infra.layouts.formulas import VARIABLE, UnreadableError, term_of
from goldgate_infra.layouts.known import KnownInputs
from goldgate_infra.layouts.rules import BoundedSum, Comparison, Rule
from goldgate_infra.layouts.terms import CASE_NUMBER, Operation, Position, Term, Value, fields_of

_INPUTS_FOR_EACH_BREACH = 6
_ALTERNATIVE = re.compile(r"[<=>][^.;]{0,20}\b(?:or|eller)\b[^.;]{0,20}[<=>]|\b(?:if|om|unless|except|utom)\b", re.I)


@dataclass
class StatedRules:
    rules: list[Rule] = field(default_factory=list)
    misfits: dict[int, Rule] = field(default_factory=dict)
    """The known inputs that break a plain limit which nearly all others keep."""
    unread: set[int] = field(default_factory=set)
    """The sentences with a limit that did not become a rule."""

    def has_bound(self, measure: Value, is_upper: bool) -> bool:
        comparisons = (rule for rule in self.rules if isinstance(rule, Comparison) and rule.relation != "!=")
        return any(
            (rule.left if is_upper else rule.right) == measure and _is_before(rule, measure, is_upper)
            for rule in comparisons
        )


def _is_before(rule: Comparison, measure: Value, is_upper: bool) -> bool:
    """A bound by a later field is none, since that field's own bounds may in turn depend on this one."""
    return all(other < measure.field for other in fields_of(rule.right if is_upper else rule.left))


def stated_rules(description: Description, mentions: Mapping[int, Mention], known: KnownInputs) -> StatedRules:
    return _Translator(description, mentions, known).translated()


class _Translator:
    def __init__(self, description: Description, mentions: Mapping[int, Mention], known: KnownInputs) -> None:
        self._description = description
        self._mentions = mentions
        self._known = known
        self._found = StatedRules()

    def translated(self) -> StatedRules:
        elsewhere: list[Comparison] = []
        for limit in self._description.limits:
            if self._description.sentences[limit.sentence].is_about_input:
                self._add_limit(limit)
            elif self._description.sentences[limit.sentence].section != "output":
                with suppress(UnreadableError):
                    elsewhere += [rule for rule in self._comparisons(limit) if rule.relation[0] == "<"]
        self._add_implied()
        self._add_inherited()
        self._add_loosest(elsewhere)
        for total in self._description.sums:
            if self._description.sentences[total.sentence].section not in ("scoring", "output"):
                self._add_sum(total)
        self._found.rules = list(dict.fromkeys(self._found.rules))
        return self._found

    def _add_limit(self, limit: Limit) -> None:
        text = self._description.sentences[limit.sentence].text
        names = VARIABLE.findall(" ".join(limit.inequality))
        is_anonymous = any(name.startswith("_") for name in names)
        is_conditional = bool(_ALTERNATIVE.search(text))
        # A limit on an index, or a case that an "if" picks out, says nothing of which inputs are valid.
        is_idle = is_anonymous or not names or (is_conditional and limit.inequality.relation == "=")
        is_idle |= any({side} <= {"$i", "$j"} for side in limit.inequality) and not self._named("i", limit.sentence)
        try:
            rules = self._comparisons(limit)
        except UnreadableError:
            rules = []
        kept = 0
        for rule in rules:
            breaking = self._known.breaking(rule)
            if len(breaking) * _INPUTS_FOR_EACH_BREACH > len(self._known.inputs):
                continue
            is_plain = len(rule.fields) == 1 and not (is_anonymous or is_conditional) and rule.relation[0] == "<"
            if breaking and not is_plain:
                continue
            if not (is_conditional and rule.relation == "="):
                self._found.rules.append(rule)
                self._found.misfits.update(dict.fromkeys(breaking, rule))
                kept += 1
        if not kept and not is_idle:
            self._found.unread.add(limit.sentence)

    def _comparisons(self, limit: Limit) -> list[Comparison]:
        """A variable that names several fields, as x_i does for x_1 and x_2, gives a comparison for each."""
        left, relation, right = limit.inequality
        names = dict.fromkeys(VARIABLE.findall(f"{left} {right}"))
        candidates = {name: self._named(name, limit.sentence) for name in names}
        rules: list[Comparison] = []
        for turn in range(max([1, *map(len, candidates.values())])):
            chosen = {name: fields[turn % len(fields)] for name, fields in candidates.items() if fields}
            meaning = partial(self._meaning, chosen, limit.sentence)
            rule = Comparison(term_of(left, meaning), relation, term_of(right, meaning))
            on_both_sides = set(fields_of(rule.left)) & set(fields_of(rule.right))
            if self._known.can_compare(rule.fields) and all(map(self._known.is_number, on_both_sides)):
                rules += _simplified(rule)
        return rules

    def _named(self, name: str, sentence: int) -> list[int]:
        base = name.partition("_")[0]
        fields = [field for field, mention in self._mentions.items() if mention.name == name]
        if not fields and base and (name == base or name.endswith("_i")):
            fields = [field for field, mention in self._mentions.items() if mention.name.partition("_")[0] == base]
        if not fields and base:
            fields = [field for field, mention in self._mentions.items() if mention.name.lower() == name.lower()]
        if not fields and name in self._description.lengths:
            return [field for field in self._known.places if self._known.is_word(field)]
        here = [field for field in fields if self._mentions[field].sentence == sentence]
        return here or fields

    def _meaning(self, chosen: Mapping[str, int], sentence: int, name: str) -> Term:
        if name in chosen:
            return self._known.measure(chosen[name])
        if name == "i" and chosen:
            place = self._known.places[last := max(chosen.values())]
            return CASE_NUMBER if place.within and place.within[-1].body == (place.block,) else Position(last)
        factors = [self._named(letter, sentence) for letter in name]
        if len(name) == 2 and all(factors):
            return Operation("*", tuple(self._known.measure(fields[0]) for fields in factors))
        raise UnreadableError

    def _add_implied(self) -> None:
        """Follow chains such as a <= b <= 100, so that each field has bounds by constants and earlier fields."""
        for _ in range(3):
            orders = [rule for rule in self._found.rules if isinstance(rule, Comparison) and rule.relation[0] == "<"]
            implied = [
                Comparison(first.left, min(first.relation, second.relation), second.right)
                for first in orders
                for second in orders
                if first.right == second.left and isinstance(first.right, Value) and first.left != second.right
                if max(fields_of(first.left) or [-1]) < first.right.field
                and max(fields_of(second.right) or [-1]) < first.right.field
                and (isinstance(first.left, Value) or isinstance(second.right, Value))
            ]
            fresh = [rule for rule in dict.fromkeys(implied) if rule not in orders][:20]
            self._found.rules += [rule for rule in fresh if self._is_usable(rule)]

    def _add_inherited(self) -> None:
        """A field with no name shares the limits of its counterpart in a neighbouring block of the same shape."""
        places = self._known.places
        for number, place in places.items():
            if number in self._mentions or not isinstance(block := place.block, Table) or place.is_unstated:
                continue
            size = len(block.fields) + bool(block.run)
            for twin in (number - size, number + size):
                other = places[twin].block if twin in self._mentions else None
                if isinstance(other, Table) and (len(other.fields), bool(other.run)) == (
                    len(block.fields),
                    bool(block.run),
                ):
                    copies = [_moved(rule, twin, number) for rule in self._found.rules if rule.fields == (twin,)]
                    if (size > 2 or block.run) and self._known.is_number(number) and all(map(self._is_usable, copies)):
                        self._found.rules += copies
                        break

    def _add_loosest(self, comparisons: list[Comparison]) -> None:
        """Subtasks and the story supply the bounds that the input section leaves out. The widest is the task's."""
        for number in self._known.places:
            measure = self._known.measure(number)
            constant = [rule for rule in comparisons if rule.fields == (number,)]
            uppers = [(rule.right, rule) for rule in constant if isinstance(rule.right, int) and rule.left == measure]
            lowers = [(-rule.left, rule) for rule in constant if isinstance(rule.left, int) and rule.right == measure]
            for bounds, is_upper in ((uppers, True), (lowers, False)):
                if bounds and not (is_upper and self._found.has_bound(measure, is_upper)):
                    loosest = max(bounds, key=lambda bound: bound[0])[1]
                    self._found.rules += [loosest] if self._is_usable(loosest) else []
        for rule in comparisons:
            is_relation = isinstance(rule.left, Value) and isinstance(rule.right, Value)
            # A relation that would lower a stated limit holds in one subtask only.
            if is_relation and self._is_usable(rule) and not math.inf > self._top(rule.left) > self._top(rule.right):
                self._found.rules.append(rule)

    def _top(self, term: Term) -> float:
        rules = (rule for rule in self._found.rules if isinstance(rule, Comparison) and rule.relation[0] == "<")
        tops = (rule.right for rule in rules if rule.left == term and isinstance(rule.right, int | float))
        return min(tops, default=math.inf)

    def _is_usable(self, rule: Rule) -> bool:
        return self._known.can_compare(rule.fields) and self._known.share(rule)

    def _add_sum(self, total: SumLimit) -> None:
        terms: list[Term] = []
        with suppress(UnreadableError):
            chosen = {name: self._named(name, total.sentence) for name in VARIABLE.findall(total.formula)}
            meaning = partial(self._meaning, {name: f[0] for name, f in chosen.items() if f}, total.sentence)
            terms = [term_of(total.formula, meaning)]
        rules = [BoundedSum(term, total.limit) for term in terms or self._summable(total)]
        if usable := [rule for rule in rules if self._is_usable(rule)]:
            self._found.rules += usable
            self._found.rules += [
                bound
                for rule in usable
                for bound in _simplified(Comparison(rule.term, "<=", rule.limit))
                if isinstance(bound.left, Value) and not self._found.has_bound(bound.left, True)
            ]
        elif self._description.sentences[total.sentence].is_about_input:
            self._found.unread.add(total.sentence)

    def _summable(self, total: SumLimit) -> list[Term]:
        """Guess what "the total length" or "the total number" adds up."""
        known = self._known
        if total.is_of_lengths and (lengths := [known.measure(f) for f in known.places if known.is_word(f)]):
            return [*lengths]
        widths = [place.width for place in known.places.values() if place.within and isinstance(place.width, Value)]
        lists = [Value(f) for f, place in known.places.items() if known.is_integer(f) and not place.is_single]
        return [*widths] or [*lists[-1:]]


def _moved(rule: Rule, source: int, target: int) -> Rule:
    if not isinstance(rule, Comparison):
        return rule
    left, right = (Value(target) if side == Value(source) else side for side in (rule.left, rule.right))
    return Comparison(left, rule.relation, right)


def _simplified(rule: Comparison) -> Iterator[Comparison]:
    """Yield the rule in forms that bound single fields, from which a generator can work."""
    match rule:
        case Comparison(Operation("abs", (Value() as value,)), "<" | "<=", bound):
            yield Comparison(value, rule.relation, bound)
            yield Comparison(
                -bound if isinstance(bound, int | float) else Operation("-", (0, bound)), rule.relation, value
            )
        case Comparison(Value(), "<" | "<=", Operation("min", bounds)):
            yield from (Comparison(rule.left, rule.relation, bound) for bound in bounds)
        case Comparison(Operation("*" | "+", (Value(), Value()) as parts), "<" | "<=", int()):
            yield rule
            yield from (Comparison(part, rule.relation, rule.right) for part in parts)
        case _:
            yield rule
