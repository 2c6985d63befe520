"""Recognises the assertions in a test, and the inputs that they depend on, for pytest and unittest alike."""

import ast
import re
from collections.abc import Iterator

_ASSERTING = re.compile(r"assert|raises$|warns$|match_lines")
_EQUALITY = re.compile(r"assert\w*Equals?$")


def is_assertion(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Call() as call) | ast.With(items=[ast.withitem(context_expr=ast.Call() as call)]):
            return is_asserting_call(call)
    return isinstance(node, ast.Assert)


def is_asserting_call(call: ast.Call) -> bool:
    return bool(_ASSERTING.search(callee(call)))


def actual_position(call: ast.Call) -> int | None:
    """For a call such as `assertEqual(a, b)`, return which argument is the actual value. Otherwise return None."""
    if len(call.args) < 2 or not _EQUALITY.match(callee(call)):
        return None
    return 1 if _is_literal(call.args[0]) else 0


def inputs_of(node: ast.AST) -> Iterator[ast.expr]:
    """Yield the expressions that feed a test. Expected values, docstrings and decorators' settings are not inputs."""
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.FunctionDef(decorator_list=decorators, body=body):
            tables = [call.args[1] for call in decorators if isinstance(call, ast.Call) and _is_parametrize(call)]
            children = [*(row for table in tables for row in ast.iter_child_nodes(table)), *body]
        case ast.Expr(value=ast.Constant()) | ast.JoinedStr():
            return
        case ast.Assert(test=ast.Compare(left=left, ops=[ast.Eq() | ast.Is()])):
            children = [left]
        case ast.Call() if (position := actual_position(node)) is not None:
            children = [node.args[position]]
        case ast.withitem(context_expr=ast.Call() as call) if is_asserting_call(call) or callee(call) == "subTest":
            return
    if isinstance(node, ast.expr):
        yield node
    for child in children:
        yield from inputs_of(child)


def callee(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _is_parametrize(decorator: ast.Call) -> bool:
    return callee(decorator) == "parametrize" and len(decorator.args) > 1


def _is_literal(node: ast.expr) -> bool:
    return not any(isinstance(part, ast.Call | ast.Name) for part in ast.walk(node))
