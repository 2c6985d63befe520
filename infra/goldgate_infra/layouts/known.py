"""The known inputs, read by the chosen layout."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from goldgate_infra.layouts.blocks import Place
from goldgate_infra.layouts.forms import Form, Integer, Real, Word
from goldgate_infra.layouts.parsing import Parsed
from goldgate_infra.layouts.rules import Rule
from goldgate_infra.layouts.terms import Scope, Value, evaluate


@dataclass(frozen=True)
class KnownInputs:
    places: Mapping[int, Place]
    forms: Mapping[int, Form]
    inputs: Mapping[int, Parsed]
    """By their positions among the task's inputs."""

    def is_number(self, field: int) -> bool:
        return isinstance(self.forms[field], Integer | Real)

    def is_integer(self, field: int) -> bool:
        return isinstance(self.forms[field], Integer)

    def is_word(self, field: int) -> bool:
        return isinstance(self.forms[field], Word)

    def measure(self, field: int) -> Value:
        """Return what a field's limits apply to: a number's value, or a word's length."""
        return Value(field, is_length=not self.is_number(field))

    def scopes(self, field: int) -> list[Scope]:
        return [scope for parsed in self.inputs.values() for scope in parsed[field]]

    @cached_property
    def seen(self) -> dict[int, tuple[float, float]]:
        ranges = {}
        for field in self.places:
            values = [value for scope in self.scopes(field) for value in evaluate(self.measure(field), scope)]
            ranges[field] = min(values, default=1), max(values, default=1)
        return ranges

    def share(self, rule: Rule) -> bool:
        return all(map(rule.holds, self.inputs.values()))

    def breaking(self, rule: Rule) -> list[int]:
        return [position for position, parsed in self.inputs.items() if not rule.holds(parsed)]

    def can_compare(self, fields: Sequence[int]) -> bool:
        """Whether the fields are in one scope, and those with several values line up."""
        places = [self.places[field] for field in sorted(fields)]
        several = [place for place in places if not place.is_single]
        return bool(places) and all(map(places[-1].sees, places)) and all(p.lines_up_with(several[0]) for p in several)
