"""The structural operators: a piece of the work is skipped, dropped or done to the wrong thing."""

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

from goldgate_attacker.mutation.classic import changed
from goldgate_attacker.mutation.edits import Edit, Site, Source, is_docstring, parameters
from goldgate_contracts.syntax import Function

T = TypeVar("T")

_DROPPABLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.If, ast.For, ast.While, ast.Raise, ast.Break, ast.Continue)
_AGGREGATES = ("sum", "min", "max", "any", "all", "sorted", "set")
_MAX_OTHER_VARIABLES = 6


def skipped_items(site: Site, source: Source) -> Iterator[Edit]:
    match site.node:
        case ast.For(iter=items) | ast.comprehension(iter=items):
            pass
        case ast.Call(func=ast.Name(id=name), args=[ast.Name() as items]) if name in _AGGREGATES:
            pass
        case _:
            return
    yield Edit("skip_item", items, f"list({source.text(items)})[1:]")
    yield Edit("skip_item", items, f"list({source.text(items)})[:-1]")
    if not (isinstance(items, ast.Call) and source.text(items.func) in ("range", "enumerate")):
        yield Edit("skip_item", items, f"dict.fromkeys({source.text(items)})")


def off_by_one(site: Site, source: Source) -> Iterator[Edit]:
    match site.node:
        case ast.Slice(lower=lower, upper=upper):
            bounds = [lower, upper]
        case ast.Call(func=ast.Name(id="range"), args=arguments):
            bounds = [*arguments[:2]]
        case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], comparators=[limit]):
            bounds = [limit]
        case ast.Return(value=result):
            bounds = [result]
        case _:
            return
    for bound in bounds:
        if bound and not isinstance(bound, ast.Constant):
            yield Edit("off_by_one", bound, f"{source.operand(bound)} + 1")
            yield Edit("off_by_one", bound, f"{source.operand(bound)} - 1")


def swapped_variables(site: Site, _: Source) -> Iterator[Edit]:
    match node := site.node:
        case ast.Name(ctx=ast.Load()) if site.function and node.id in _variables(site.function):
            others = [name for name in _variables(site.function) if name != node.id]
            for other in others[:_MAX_OTHER_VARIABLES]:
                yield Edit("swap_variable", node, other)
        case ast.Call(args=[first, second, *rest]):
            yield Edit("swap_variable", node, changed(node, args=[second, first, *rest]))


def dropped_statements(site: Site, source: Source) -> Iterator[Edit]:
    if isinstance(node := site.node, _DROPPABLE) and site.function and not source.text(node).startswith("elif"):
        yield Edit("drop_statement", node, "pass")
    if isinstance(node, ast.While) and not node.orelse:
        yield Edit("drop_statement", node, "if" + source.text(node).removeprefix("while"), "a loop runs at most once")


def forced_branches(site: Site, _: Source) -> Iterator[Edit]:
    match site.node:
        case ast.If(test=test) | ast.IfExp(test=test):
            yield from (Edit("force_branch", test, "True"), Edit("force_branch", test, "False"))
        case ast.comprehension(ifs=filters):
            yield from (Edit("force_branch", test, "True") for test in filters)


def dropped_parts(site: Site, source: Source) -> Iterator[Edit]:
    match node := site.node:
        case ast.BoolOp(values=operands):
            for rest in _each_without_one(operands):
                text = changed(node, values=rest) if rest[1:] else source.promoted(rest[0], site)
                yield Edit("drop_operand", node, text)
        case ast.BinOp():
            yield from (Edit("drop_operand", node, source.promoted(side, site)) for side in (node.left, node.right))
        case ast.Compare(ops=[_, _]):
            yield Edit("drop_operand", node, changed(node, ops=node.ops[:1], comparators=node.comparators[:1]))
            right = {"left": node.comparators[0], "ops": node.ops[1:], "comparators": node.comparators[1:]}
            yield Edit("drop_operand", node, changed(node, **right))
        case ast.List(ctx=ast.Load()) | ast.Tuple(ctx=ast.Load()) | ast.Set() if len(node.elts) > 1:
            yield from (Edit("drop_element", node, changed(node, elts=rest)) for rest in _each_without_one(node.elts))
        case ast.Dict() if len(node.keys) > 1:
            for keys, values in zip(_each_without_one(node.keys), _each_without_one(node.values), strict=True):
                yield Edit("drop_element", node, changed(node, keys=keys, values=values))
        case ast.Subscript(slice=ast.Slice(), ctx=ast.Load()):
            yield Edit("drop_call", node, source.promoted(node.value, site))


def dropped_calls(site: Site, source: Source) -> Iterator[Edit]:
    if not isinstance(node := site.node, ast.Call):
        return
    for argument in node.args[:2]:
        if not isinstance(argument, ast.Starred | ast.GeneratorExp):
            yield Edit("drop_call", node, source.promoted(argument, site))
    if isinstance(node.func, ast.Attribute):
        yield Edit("drop_call", node, source.promoted(node.func.value, site))
    if len(node.args) > 1:
        yield Edit("drop_argument", node, changed(node, args=node.args[:-1]))
    for keywords in _each_without_one(node.keywords):
        yield Edit("drop_argument", node, changed(node, keywords=keywords))


def changed_handlers(site: Site, _: Source) -> Iterator[Edit]:
    if isinstance(site.node, ast.ExceptHandler) and site.node.type:
        yield from (Edit("handler", site.node.type, other) for other in ("Exception", "()"))


def careless_inputs(function: Function, source: Source) -> Iterator[Edit]:
    """The entry point ignores some side of an argument. Most of these fit another type, and just fail."""
    forms = "{}[1:]", "{}[:-1]", "sorted({})", "list(dict.fromkeys({}))"
    return reassigned_arguments("careless_input", forms, function, source)


def reassigned_arguments(family: str, forms: Sequence[str], function: Function, source: Source) -> Iterator[Edit]:
    first = next((statement for statement in function.body if not is_docstring(statement)), None)
    if not first or (indentation := source.indentation(first)) is None:
        return
    for name in parameters(function):
        for form in forms:
            line = f"{name} = {form.format(name)}"
            yield Edit(family, first, f"{line}\n{indentation}{source.text(first)}", f"`{line}` was added")


def _each_without_one(items: list[T]) -> list[list[T]]:
    return [items[:place] + items[place + 1 :] for place in range(len(items))]


@lru_cache(maxsize=16)
def _variables(function: Function) -> list[str]:
    stored = [node.id for node in ast.walk(function) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    return list(dict.fromkeys(parameters(function) + stored))


OPERATORS = (
    skipped_items,
    off_by_one,
    swapped_variables,
    dropped_statements,
    forced_branches,
    dropped_parts,
    dropped_calls,
    changed_handlers,
)
