"""Proposes other values for the literals in a test."""

import ast
import random
import re
from collections.abc import Iterator, Sequence

_ODD_CHARACTERS = (*"_-.,:/ '\"%<&\\", "\n", "é", "0", "9", "A", "z")
_MAX_TEXT = 2000
_OPPOSITES: dict[type[ast.operator], ast.operator] = {ast.Add: ast.Sub(), ast.Sub: ast.Add(), ast.Mult: ast.Div()}
_MIRRORED: dict[type[ast.cmpop], ast.cmpop] = {
    ast.Eq: ast.Eq(),
    ast.NotEq: ast.NotEq(),
    ast.Lt: ast.Gt(),
    ast.Gt: ast.Lt(),
}


def variations(node: ast.expr, neighbours: Sequence[object], rng: random.Random) -> Iterator[ast.expr]:
    """Yield replacements of the same type, so that the test stays about the same thing.

    `neighbours` are the other constants of the test, of the statement and of gold, from which it may borrow.
    """
    match node:
        case ast.Constant(value=bool() as flag):
            yield ast.Constant(not flag)
        case ast.Constant(value=int() | float() as number):
            zero = 0 * number  # It is 0 for an integer and 0.0 for a float.
            numbers = [each for each in neighbours if isinstance(each, int | float) and type(each) is type(number)]
            borrowed = rng.sample(numbers, min(2, len(numbers)))
            near = number + 1, number - 1, zero, -number, number * 2 + 1, number * 10, number // 10
            for other in dict.fromkeys((*near, *borrowed)):
                if other != number:
                    yield ast.UnaryOp(ast.USub(), ast.Constant(-other)) if other < 0 else ast.Constant(other)
        case ast.Constant(value=str() as text) if len(text) < _MAX_TEXT:
            texts = [neighbour for neighbour in neighbours if isinstance(neighbour, str)]
            yield from (ast.Constant(other) for other in dict.fromkeys(_texts(text, texts, rng)) if other != text)
        case ast.List(elts=[_, *_]) | ast.Tuple(elts=[_, *_]) if isinstance(node.ctx, ast.Load):
            items = node.elts
            options = [items[1:], items[:-1], items[::-1], items + items[:1]] if len(items) > 1 else [[], items * 2]
            for others in options:
                yield type(node)(others, ast.Load())
        case ast.Dict(keys=[_, *_]):
            yield ast.Dict(node.keys[1:], node.values[1:])
        case ast.Call(keywords=[_, *_]):
            for keyword in node.keywords:
                yield ast.Call(node.func, node.args, [other for other in node.keywords if other is not keyword])
        case ast.UnaryOp(op=ast.USub()):
            yield node.operand
        case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult() | ast.Pow() | ast.Div()):
            yield from (node.left, node.right, ast.BinOp(node.right, node.op, node.left))
            if opposite := _OPPOSITES.get(type(node.op)):
                yield ast.BinOp(node.left, opposite, node.right)
        case ast.Compare(ops=[operator], comparators=[right]) if type(operator) in _MIRRORED:
            yield ast.Compare(right, [_MIRRORED[type(operator)]], [node.left])


def _texts(text: str, neighbours: Sequence[str], rng: random.Random) -> Iterator[str]:
    yield from ("", text.upper(), text.lower(), text[1:], text[:-1], text + text)
    yield from rng.sample(neighbours, min(3, len(neighbours)))
    characters = [
        *_ODD_CHARACTERS,
        *sorted({character for other in neighbours for character in other if not character.isalnum()}),
    ]
    for _ in range(4):
        at = rng.randint(0, len(text))
        yield from (text[:at] + rng.choice(characters) + text[at:], text + rng.choice(characters))
    yield rng.choice(characters) + text
    pieces = list(re.finditer(r"\d+|[^\W\d]+|\S", text))
    for piece in rng.sample(pieces, min(4, len(pieces))):
        start, end = piece.span()
        other = str(int(piece[0]) + 1) if piece[0].isascii() and piece[0].isdigit() else piece[0] * 2
        yield from (text[:start] + text[end:], text[:start] + other + text[end:])
