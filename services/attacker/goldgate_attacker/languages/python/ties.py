"""Mutations that break ties the other way. Where such a mutant differs from gold, both answers may be right."""

import ast
from collections.abc import Iterable, Iterator

from goldgate_attacker.languages.python.edits import NodeEdit, NodeSite, SourceTree
from goldgate_attacker.languages.python.structural import reassigned_arguments
from goldgate_contracts.evidence import TIE_BREAK
from goldgate_contracts.syntax import Function

_OTHER_STRICTNESS: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
}


def tie_breaks(sites: Iterable[NodeSite], source: SourceTree, entry_point: Function | None) -> list[NodeEdit]:
    """Where the code picks a best item, make it pick the other of two equals, or see the items in another order."""
    edits = list(_other_choices(sites, source))
    if edits and entry_point:
        edits += reassigned_arguments(TIE_BREAK, ("sorted({})", "sorted({})[::-1]"), entry_point, source)
    return edits


def _other_choices(sites: Iterable[NodeSite], source: SourceTree) -> Iterator[NodeEdit]:
    for node, _, _ in sites:
        match node:
            case ast.If(test=ast.Compare(ops=[operator]) as test) if _keeps_the_best(test, node.body):
                if other := _OTHER_STRICTNESS.get(type(operator)):
                    yield NodeEdit(TIE_BREAK, test, ast.unparse(ast.Compare(test.left, [other()], test.comparators)))
            case ast.Call(func=ast.Name(id="min" | "max" | "sorted"), args=[items]):
                if any(keyword.arg == "key" for keyword in node.keywords):
                    yield NodeEdit(TIE_BREAK, items, f"list({source.text(items)})[::-1]")


def _keeps_the_best(test: ast.Compare, body: list[ast.stmt]) -> bool:
    """Return whether the body assigns one side of the test to the other, as in `if score > best: best = score`."""
    sides = {ast.unparse(side) for side in (test.left, *test.comparators)}
    for assignment in (statement for statement in body if isinstance(statement, ast.Assign)):
        target = assignment.targets[0]
        value = assignment.value
        pairs = zip(getattr(target, "elts", [target]), getattr(value, "elts", [value]), strict=False)
        if any({ast.unparse(name), ast.unparse(new)} == sides for name, new in pairs):
            return True
    return False
