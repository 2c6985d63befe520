"""Gold with its ties broken the other way. Where such a solution differs, there may be two right answers."""

import ast
from collections.abc import Iterable, Iterator

from goldgate_attacker.mutation.classic import changed
from goldgate_attacker.mutation.edits import Edit, Site, Source
from goldgate_attacker.mutation.structural import reassigned_arguments
from goldgate_contracts.evidence import TIE_BREAK
from goldgate_contracts.syntax import Function

_OTHER_STRICTNESS: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
}


def tie_breaks(sites: Iterable[Site], source: Source, entry: Function | None) -> list[Edit]:
    """Where gold chooses a best item: it chooses the other way, or meets the items in another order."""
    edits = list(_other_choices(sites, source))
    if edits and entry:
        edits += reassigned_arguments(TIE_BREAK, ("sorted({})", "sorted({})[::-1]"), entry, source)
    return edits


def _other_choices(sites: Iterable[Site], source: Source) -> Iterator[Edit]:
    for node, _, _ in sites:
        match node:
            case ast.If(test=ast.Compare(ops=[operator]) as test) if _keeps_the_best(test, node.body):
                if other := _OTHER_STRICTNESS.get(type(operator)):
                    yield Edit(TIE_BREAK, test, changed(test, ops=[other()]))
            case ast.Call(func=ast.Name(id="min" | "max" | "sorted"), args=[items]):
                if any(keyword.arg == "key" for keyword in node.keywords):
                    yield Edit(TIE_BREAK, items, f"list({source.text(items)})[::-1]")


def _keeps_the_best(test: ast.Compare, body: list[ast.stmt]) -> bool:
    """As in `if score > best: best, winner = score, item`."""
    sides = {ast.unparse(side) for side in (test.left, *test.comparators)}
    for assignment in (each for each in body if isinstance(each, ast.Assign)):
        target, value = assignment.targets[0], assignment.value
        pairs = zip(getattr(target, "elts", [target]), getattr(value, "elts", [value]), strict=False)
        if any({ast.unparse(name), ast.unparse(new)} == sides for name, new in pairs):
            return True
    return False
