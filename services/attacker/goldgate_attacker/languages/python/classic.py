"""The classic mutation operators, each of which swaps one operator, constant or name for a similar one."""

import ast
import re
from collections.abc import Iterator

from goldgate_attacker.languages.python.edits import NodeEdit, NodeSite, SourceTree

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
    ("min", "max"),
    ("any", "all"),
    ("floor", "ceil", "round"),
    ("lower", "upper"),
    ("islower", "isupper"),
    ("isalpha", "isalnum"),
    ("isdigit", "isalnum"),
    ("startswith", "endswith"),
    ("find", "rfind"),
    ("index", "rindex"),
    ("strip", "lstrip", "rstrip"),
    ("search", "match", "fullmatch"),
    ("append", "extend"),
    ("round", "int"),
    ("sum", "max"),
    ("bisect_left", "bisect_right"),
)
_REGEX_PIECE = re.compile(r"\\.|\[(?:\\.|[^\]\\])+\]|\{[\d,]+\}|.", re.DOTALL)
_MAX_STRING_PIECES = 40


def comparisons(site: NodeSite, _: SourceTree) -> Iterator[NodeEdit]:
    if isinstance(node := site.node, ast.Compare):
        for place, operator in enumerate(node.ops):
            for other in _COMPARISONS[type(operator)]:
                operators = [*node.ops[:place], other(), *node.ops[place + 1 :]]
                yield NodeEdit("comparison", node, ast.unparse(ast.Compare(node.left, operators, node.comparators)))


def arithmetic(site: NodeSite, source: SourceTree) -> Iterator[NodeEdit]:
    match node := site.node:
        case ast.BinOp():
            for other in _ARITHMETIC.get(type(node.op), ()):
                yield NodeEdit("arithmetic", node, ast.unparse(ast.BinOp(node.left, other(), node.right)))
        case ast.AugAssign():
            for other in _ARITHMETIC.get(type(node.op), ()):
                yield NodeEdit("arithmetic", node, ast.unparse(ast.AugAssign(node.target, other(), node.value)))
            yield NodeEdit("arithmetic", node, f"{source.text(node.target)} = {source.text(node.value)}")
        case ast.UnaryOp():
            family = "logic" if isinstance(node.op, ast.Not) else "arithmetic"
            yield NodeEdit(family, node, source.in_place_of(node.operand, site))


def logic(site: NodeSite, _: SourceTree) -> Iterator[NodeEdit]:
    match node := site.node:
        case ast.BoolOp():
            other = ast.Or() if isinstance(node.op, ast.And) else ast.And()
            yield NodeEdit("logic", node, ast.unparse(ast.BoolOp(other, node.values)))
        case ast.Break():
            yield NodeEdit("logic", node, "continue")
        case ast.Continue():
            yield NodeEdit("logic", node, "break")


def constants(site: NodeSite, _: SourceTree) -> Iterator[NodeEdit]:
    if not isinstance(node := site.node, ast.Constant):
        return
    value = node.value
    if isinstance(value, bool):
        yield NodeEdit("constant", node, repr(not value))
    elif isinstance(value, int):
        for number in dict.fromkeys((value + 1, value - 1)):
            yield NodeEdit("constant", node, repr(number))
    elif isinstance(value, float):
        for fraction in round(value + 0.1, 10), round(value - 0.1, 10), value + 1:
            yield NodeEdit("constant", node, repr(fraction))
    elif isinstance(value, str):
        # A string may be a regular expression, so an escape, a class or a count is dropped whole.
        pieces = _REGEX_PIECE.findall(value)
        for place in range(min(len(pieces), _MAX_STRING_PIECES)):
            yield NodeEdit("string", node, repr("".join(pieces[:place] + pieces[place + 1 :])))


def confused_names(site: NodeSite, source: SourceTree) -> Iterator[NodeEdit]:
    if isinstance(site.node, ast.Call) and isinstance(function := site.node.func, ast.Name | ast.Attribute):
        name = function.id if isinstance(function, ast.Name) else function.attr
        others = [other for group in _CONFUSED_NAMES if name in group for other in group]
        for other in others:
            yield NodeEdit("wrong_function", function, source.text(function).removesuffix(name) + other)


OPERATORS = comparisons, arithmetic, logic, constants, confused_names
