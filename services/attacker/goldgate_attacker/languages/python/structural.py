"""The structural mutation operators, each of which skips part of the work or does it to the wrong value."""

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

from goldgate_attacker.languages.python.edits import NodeEdit, NodeSite, SourceTree, is_docstring, parameters
from goldgate_contracts.syntax import Function

T = TypeVar("T")

_DROPPABLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.If, ast.For, ast.While, ast.Raise, ast.Break, ast.Continue)
_AGGREGATES = ("sum", "min", "max", "any", "all", "sorted", "set")
_MAX_OTHER_VARIABLES = 6


def skipped_items(site: NodeSite, source: SourceTree) -> Iterator[NodeEdit]:
    match site.node:
        case ast.For(iter=items) | ast.comprehension(iter=items):
            pass
        case ast.Call(func=ast.Name(id=name), args=[ast.Name() as items]) if name in _AGGREGATES:
            pass
        case _:
            return
    yield NodeEdit("skip_item", items, f"list({source.text(items)})[1:]")
    yield NodeEdit("skip_item", items, f"list({source.text(items)})[:-1]")
    if not (isinstance(items, ast.Call) and source.text(items.func) in ("range", "enumerate")):
        yield NodeEdit("skip_item", items, f"dict.fromkeys({source.text(items)})")


def off_by_one(site: NodeSite, source: SourceTree) -> Iterator[NodeEdit]:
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
            yield NodeEdit("off_by_one", bound, f"{source.as_operand(bound)} + 1")
            yield NodeEdit("off_by_one", bound, f"{source.as_operand(bound)} - 1")


def swapped_variables(site: NodeSite, _: SourceTree) -> Iterator[NodeEdit]:
    match node := site.node:
        case ast.Name(ctx=ast.Load()) if site.function and node.id in _variables(site.function):
            others = [name for name in _variables(site.function) if name != node.id]
            for other in others[:_MAX_OTHER_VARIABLES]:
                yield NodeEdit("swap_variable", node, other)
        case ast.Call(args=[first, second, *rest]):
            yield NodeEdit(
                "swap_variable", node, ast.unparse(ast.Call(node.func, [second, first, *rest], node.keywords))
            )


def dropped_statements(site: NodeSite, source: SourceTree) -> Iterator[NodeEdit]:
    if isinstance(node := site.node, _DROPPABLE) and site.function and not source.text(node).startswith("elif"):
        yield NodeEdit("drop_statement", node, "pass")
    if isinstance(node, ast.While) and not node.orelse:
        yield NodeEdit(
            "drop_statement", node, "if" + source.text(node).removeprefix("while"), "a loop runs at most once"
        )


def forced_branches(site: NodeSite, _: SourceTree) -> Iterator[NodeEdit]:
    match site.node:
        case ast.If(test=test) | ast.IfExp(test=test):
            yield NodeEdit("force_branch", test, "True")
            yield NodeEdit("force_branch", test, "False")
        case ast.comprehension(ifs=filters):
            yield from (NodeEdit("force_branch", test, "True") for test in filters)


def dropped_parts(site: NodeSite, source: SourceTree) -> Iterator[NodeEdit]:
    match node := site.node:
        case ast.BoolOp(values=operands):
            for rest in _leave_one_out(operands):
                text = ast.unparse(ast.BoolOp(node.op, rest)) if len(rest) > 1 else source.in_place_of(rest[0], site)
                yield NodeEdit("drop_operand", node, text)
        case ast.BinOp():
            yield from (
                NodeEdit("drop_operand", node, source.in_place_of(side, site)) for side in (node.left, node.right)
            )
        case ast.Compare(left=left, ops=[first_operator, second_operator], comparators=[middle, right]):
            yield NodeEdit("drop_operand", node, ast.unparse(ast.Compare(left, [first_operator], [middle])))
            yield NodeEdit("drop_operand", node, ast.unparse(ast.Compare(middle, [second_operator], [right])))
        case ast.List(ctx=ast.Load()) | ast.Tuple(ctx=ast.Load()) | ast.Set() if len(node.elts) > 1:
            for rest in _leave_one_out(node.elts):
                yield NodeEdit("drop_element", node, ast.unparse(type(node)(rest)))
        case ast.Dict() if len(node.keys) > 1:
            for keys, values in zip(_leave_one_out(node.keys), _leave_one_out(node.values), strict=True):
                yield NodeEdit("drop_element", node, ast.unparse(ast.Dict(keys, values)))
        case ast.Subscript(slice=ast.Slice(), ctx=ast.Load()):
            yield NodeEdit("drop_call", node, source.in_place_of(node.value, site))


def dropped_calls(site: NodeSite, source: SourceTree) -> Iterator[NodeEdit]:
    if not isinstance(node := site.node, ast.Call):
        return
    for argument in node.args[:2]:
        if not isinstance(argument, ast.Starred | ast.GeneratorExp):
            yield NodeEdit("drop_call", node, source.in_place_of(argument, site))
    if isinstance(node.func, ast.Attribute):
        yield NodeEdit("drop_call", node, source.in_place_of(node.func.value, site))
    if len(node.args) > 1:
        yield NodeEdit("drop_argument", node, ast.unparse(ast.Call(node.func, node.args[:-1], node.keywords)))
    for keywords in _leave_one_out(node.keywords):
        yield NodeEdit("drop_argument", node, ast.unparse(ast.Call(node.func, node.args, keywords)))


def changed_handlers(site: NodeSite, _: SourceTree) -> Iterator[NodeEdit]:
    if isinstance(site.node, ast.ExceptHandler) and site.node.type:
        yield from (NodeEdit("handler", site.node.type, other) for other in ("Exception", "()"))


def careless_inputs(function: Function, source: SourceTree) -> Iterator[NodeEdit]:
    """Make the function ignore an argument's first item, last item, order or repeats.

    The argument's type is unknown, so many of these mutants simply crash.
    """
    forms = "{}[1:]", "{}[:-1]", "sorted({})", "list(dict.fromkeys({}))"
    return reassigned_arguments("careless_input", forms, function, source)


def reassigned_arguments(
    family: str, forms: Sequence[str], function: Function, source: SourceTree
) -> Iterator[NodeEdit]:
    """Insert a first line that reassigns one parameter. In each form, `{}` stands for the parameter."""
    first = next((statement for statement in function.body if not is_docstring(statement)), None)
    if not first or (indentation := source.indentation(first)) is None:
        return
    for name in parameters(function):
        for form in forms:
            line = f"{name} = {form.format(name)}"
            yield NodeEdit(family, first, f"{line}\n{indentation}{source.text(first)}", f"`{line}` was added")


def _leave_one_out(items: list[T]) -> list[list[T]]:
    return [items[:place] + items[place + 1 :] for place in range(len(items))]


@lru_cache(maxsize=16)
def _variables(function: Function) -> list[str]:
    stored = [node.id for node in ast.walk(function) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    received = [parameter.arg for parameter in (*function.args.posonlyargs, *function.args.args)]
    return list(dict.fromkeys(received + stored))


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
