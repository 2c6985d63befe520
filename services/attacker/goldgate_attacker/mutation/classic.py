"""The classic operators: one sign, constant or name is swapped for its neighbour."""

import ast
import copy
import re
from collections.abc import Iterator
from typing import Any, TypeVar

from goldgate_attacker.mutation.edits import Edit, Site, Source

N = TypeVar("N", bound=ast.AST)

_COMPARISONS: dict[type[ast.cmpop], tuple[type[ast.cmpop], ...]] = {
    ast.Lt: (ast.LtE, ast.NotEq, ast.Gt),
    ast.LtE: (ast.Lt, ast.Eq, ast.GtE),
    ast.Gt: (ast.GtE, ast.NotEq, ast.Lt),
    ast.GtE: (ast.Gt, ast.Eq, ast.LtE),
    ast.Eq: (ast.LtE, ast.GtE, ast.NotEq),
    ast.NotEq: (ast.Lt, ast.Gt, ast.Eq),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
}
_ARITHMETIC: dict[type[ast.operator], tuple[type[ast.operator], ...]] = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add, ast.Pow),
    ast.Div: (ast.FloorDiv, ast.Mult),
    ast.FloorDiv: (ast.Div, ast.Mod),
    ast.Mod: (ast.FloorDiv, ast.Sub),
    ast.Pow: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd, ast.BitXor),
    ast.BitXor: (ast.BitOr,),
    ast.LShift: (ast.RShift,),
    ast.RShift: (ast.LShift,),
}
_CONFUSED_NAMES = (
    *("min max", "any all", "floor ceil round", "lower upper", "islower isupper", "isalpha isalnum"),
    *("isdigit isalnum", "startswith endswith", "find rfind", "index rindex", "strip lstrip rstrip"),
    *("search match fullmatch", "append extend", "round int", "sum max", "bisect_left bisect_right"),
)
_REGEX_PIECE = re.compile(r"\\.|\[(?:\\.|[^\]\\])+\]|\{[\d,]+\}|.", re.DOTALL)
_MAX_STRING_PIECES = 40


def changed(node: N, **fields: Any) -> str:
    twin = copy.copy(node)
    vars(twin).update(fields)
    return ast.unparse(twin)


def comparisons(site: Site, _: Source) -> Iterator[Edit]:
    if isinstance(node := site.node, ast.Compare):
        for place, operator in enumerate(node.ops):
            for other in _COMPARISONS[type(operator)]:
                yield Edit("comparison", node, changed(node, ops=[*node.ops[:place], other(), *node.ops[place + 1 :]]))


def arithmetic(site: Site, source: Source) -> Iterator[Edit]:
    if isinstance(node := site.node, ast.BinOp | ast.AugAssign):
        for other in _ARITHMETIC.get(type(node.op), ()):
            yield Edit("arithmetic", node, changed(node, op=other()))
    if isinstance(node, ast.AugAssign):
        yield Edit("arithmetic", node, f"{source.text(node.target)} = {source.text(node.value)}")
    if isinstance(node, ast.UnaryOp):
        yield Edit("logic" if isinstance(node.op, ast.Not) else "arithmetic", node, source.promoted(node.operand, site))


def logic(site: Site, _: Source) -> Iterator[Edit]:
    match node := site.node:
        case ast.BoolOp():
            yield Edit("logic", node, changed(node, op=ast.Or() if isinstance(node.op, ast.And) else ast.And()))
        case ast.Break():
            yield Edit("logic", node, "continue")
        case ast.Continue():
            yield Edit("logic", node, "break")


def constants(site: Site, _: Source) -> Iterator[Edit]:
    if not isinstance(node := site.node, ast.Constant):
        return
    value = node.value
    if isinstance(value, bool):
        yield Edit("constant", node, repr(not value))
    elif isinstance(value, int):
        for number in dict.fromkeys((value + 1, value - 1)):
            yield Edit("constant", node, repr(number))
    elif isinstance(value, float):
        for fraction in round(value + 0.1, 10), round(value - 0.1, 10), value + 1:
            yield Edit("constant", node, repr(fraction))
    elif isinstance(value, str):
        pieces = _REGEX_PIECE.findall(value)
        for place in range(min(len(pieces), _MAX_STRING_PIECES)):
            yield Edit("string", node, repr("".join(pieces[:place] + pieces[place + 1 :])))


def confused_names(site: Site, source: Source) -> Iterator[Edit]:
    if isinstance(site.node, ast.Call) and isinstance(function := site.node.func, ast.Name | ast.Attribute):
        name = function.id if isinstance(function, ast.Name) else function.attr
        for group in map(str.split, _CONFUSED_NAMES):
            for other in group if name in group else ():
                yield Edit("wrong_function", function, source.text(function).removesuffix(name) + other)


OPERATORS = comparisons, arithmetic, logic, constants, confused_names
