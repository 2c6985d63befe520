"""Says what sets an input apart."""

from collections.abc import Iterator

from goldgate_attacker.kinds.program.inputs.bounds import Bounds
from goldgate_infra.layouts import InputSpec
from goldgate_infra.layouts.forms import Template, Word
from goldgate_infra.layouts.parsing import lines_of, parse
from goldgate_infra.layouts.terms import Value, evaluate


def traits_of(text: str, spec: InputSpec, bounds: Bounds) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_traits(text, spec, bounds)))


def _traits(text: str, spec: InputSpec, bounds: Bounds) -> Iterator[str]:
    yield f"it has about {10 ** (len(str(len(text))) - 1)} characters"
    for field, scopes in sorted(parse(spec.layout, lines_of(text), spec.forms).items()):
        name, scope, form = spec.names[field], scopes[0], spec.forms[field]
        if not (values := scope[field]):
            yield f"there is no {name}"
            continue
        if not isinstance(form, Template):
            measures = evaluate(Value(field, isinstance(form, Word)), scope)
            earlier = {other: known for other, known in scope.items() if other < field}
            low, high = bounds.whole(field, earlier)
            yield from [f"{name} is least"] if min(measures) <= low < high else []
            yield from [f"{name} is greatest"] if max(measures) >= high > low else []
            yield from [f"{name} is negative"] if min(measures) < 0 else []
            yield from [f"{name} exceeds the known inputs"] if max(measures) > spec.seen[field][1] else []
        items = list(values[0]) if len(values) == 1 and isinstance(form, Word) else values
        if len(items) > 2:
            yield f"{name} {_pattern(items)}"


def _pattern(items: list[float] | list[str]) -> str:
    if len(set(items)) == 1:
        return "is all equal"
    if items == sorted(items):
        return "ascends"
    if items == sorted(items, reverse=True):
        return "descends"
    return "has ties" if len(set(items)) < len(items) else "is all distinct"
