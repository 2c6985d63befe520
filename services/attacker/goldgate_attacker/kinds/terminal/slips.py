"""Mistakes in a Python program that small tests seldom show, and that no change of one token makes."""

import ast
from collections.abc import Container, Iterator

from goldgate_attacker.kinds.terminal.edits import quoted
from goldgate_attacker.languages.protocol import Variant
from goldgate_attacker.languages.python.edits import NodeEdit, SourceTree
from goldgate_contracts.syntax import Function, parameter_names

_MAX_OF_EACH = 2


def python_slips(text: str, lines: Container[int]) -> Iterator[Variant]:
    source = SourceTree.parse(text)
    if not source:
        return
    functions = [node for node in ast.walk(source.tree) if isinstance(node, Function)]
    for slip in _overflows, _early_sorts:
        variants = [variant for function in functions for variant in slip(function, source, lines)]
        yield from variants[:_MAX_OF_EACH]


def _overflows(function: Function, source: SourceTree, lines: Container[int]) -> Iterator[Variant]:
    """Keep 64 bits of a number that feeds on itself, as a fixed-width integer would. A plain sum grows too slowly."""
    for node in _growing(function):
        if node.lineno in lines:
            edit = NodeEdit("overflow", node, f"({source.text(node)}) % 2**64")
            yield Variant("overflow", f"{quoted(source.text(node))} overflows at 64 bits", source.edited(edit))


def _growing(function: Function) -> Iterator[ast.BinOp]:
    in_loops = {node for loop in ast.walk(function) if isinstance(loop, ast.For | ast.While) for node in ast.walk(loop)}
    for statement in ast.walk(function):
        if not isinstance(statement, ast.Assign | ast.Return) or not statement.value:
            continue
        targets = statement.targets if isinstance(statement, ast.Assign) and statement in in_loops else []
        fed_back = {function.name, *(name for target in targets for name in _names(target))}
        for node in ast.walk(statement.value):
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mult):
                feeds = [bool(_names(operand) & fed_back) for operand in (node.left, node.right)]
                if all(feeds) or (any(feeds) and isinstance(node.op, ast.Mult)):
                    yield node


def _early_sorts(function: Function, source: SourceTree, lines: Container[int]) -> Iterator[Variant]:
    """Sort what goes into a loop in place of what comes out of it, as if the loop kept the order."""
    parameters = parameter_names(function, is_method=False)
    loops = [node for node in ast.walk(function) if isinstance(node, ast.For) and ast.unparse(node.iter) in parameters]
    for node in ast.walk(function):
        match node:
            case ast.Return(value=ast.Call(func=ast.Name("sorted"), args=[items]) as call) if (
                loops and node.lineno in lines
            ):
                arguments = ", ".join([source.text(loops[0].iter), *map(ast.unparse, call.keywords)])
                text = source.edited(
                    NodeEdit("", loops[0].iter, f"sorted({arguments})"),
                    NodeEdit("", call, f"list({source.text(items)})"),
                )
                yield Variant("early_sort", "it sorts its input and not its result", text)


def _names(node: ast.AST) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
