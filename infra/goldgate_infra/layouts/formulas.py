"""Finds the chains of comparisons in a sentence, such as `1 <= $l, $r <= $n`, and reads their sides as terms."""

import ast
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from goldgate_infra.layouts.terms import OPERATIONS, Operation, Term, Value, evaluate, fields_of

VARIABLE = re.compile(r"\$(\w+)")
_ATOM = r"(?:\$\w+|\d+(?:\.\d+)?(?:e\d+)?|\((?:\$\w+|[-+*\d ]){1,12}\))"
EXPRESSION = rf"-?{_ATOM}(?:(?: ?[-+*^/] ?|(?=\$)){_ATOM}){{0,6}}"
"""A pattern for a short formula within prose."""

_MATHEMATICS = re.compile(r"(?:\$\w+|\d+(?:\.\d+)?(?:e\d+)?|\b(?:min|max|floor|ceil|abs)\b|!=|[-+*/^()|,<>= ])+")
_RELATION = re.compile(r"(<=|>=|!=|==?|<|>)")
_REMARK = re.compile(r"\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)")
_SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_MAX_FORMULA = 100


class UnreadableError(ValueError):
    """The formula uses a variable or an operation that has no meaning here."""


class Inequality(NamedTuple):
    left: str
    relation: str
    """One of <, <=, = and !=."""
    right: str


def without_formulas(sentence: str) -> str:
    return _MATHEMATICS.sub(lambda span: " " if _RELATION.search(span[0]) else span[0], sentence)


def inequalities_in(sentence: str) -> list[Inequality]:
    text = re.sub(r'"[^"\s]*"', "…", sentence)
    text = _REMARK.sub(lambda remark: f";{remark[1]};" if _RELATION.search(remark[1]) else remark[0], text)
    text = re.sub(r"(?<=\w) (?=[\d$])| -{2,}| - (?=$|[^\d$( ])", ";", text)
    spans = (span for span in _MATHEMATICS.findall(text) if _RELATION.search(span))
    return [inequality for span in spans for chain in _chains(span) for inequality in _links(*chain)]


def _items(side: str) -> list[str]:
    items, depth = [""], 0
    for character in side:
        depth += (character == "(") - (character == ")")
        if character == "," and depth <= 0:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items if item.strip(" ()-")]


def _is_variable(item: str) -> bool:
    return bool(re.fullmatch(r"\|? ?\$\w+ ?\|?", item))


def _chains(span: str) -> Iterator[tuple[list[list[str]], list[str]]]:
    """A comma either lists variables that share their limits, or ends one chain and starts the next."""
    first, *rest = _RELATION.split(span)
    items = _items(first)
    sides, relations = [items if all(map(_is_variable, items)) else items[-1:]], []
    for at in range(0, len(rest), 2):
        relations.append(rest[at])
        items = _items(rest[at + 1])
        following = rest[at + 2] if at + 2 < len(rest) else rest[at]
        is_list = all(map(_is_variable, items)) and len(relations) == 1 and following[0] == rest[at][0]
        if len(items) < 2 or is_list:
            sides.append(items)
            continue
        # In "1 <= a, b, 1 <= c" the list ends where the number starts.
        closing = len(items) - 1 if len(relations) == 1 and all(map(_is_variable, items[:-1])) else 1
        yield [*sides, items[:closing]], relations
        sides, relations = [items[closing:]], []
    yield sides, relations


def _links(sides: list[list[str]], relations: list[str]) -> Iterator[Inequality]:
    for at, relation in enumerate(relations):
        for left in sides[at]:
            for right in sides[at + 1]:
                if relation[0] == ">":
                    yield Inequality(right, relation.replace(">", "<"), left)
                elif left != right:
                    yield Inequality(left, relation.replace("==", "="), right)
        # In "0 <= a != b < n" both variables have both limits.
        if relation == "!=" and 0 < at < len(relations) - 1:
            yield from _links([sides[at - 1], sides[at + 1]], [relations[at - 1]])
            yield from _links([sides[at], sides[at + 2]], [relations[at + 1]])


def term_of(formula: str, meaning: Callable[[str], Term]) -> Term:
    """`meaning` gives a variable's term, or raises `UnreadableError`."""
    source = re.sub(r"\|([^|]+)\|", r"abs(\1)", formula)
    source = re.sub(r"(\$\w+|\d|\)) ?(?=[$(])", r"\1*", source).replace("$", "v_").replace("^", "**")
    try:
        if len(source) > _MAX_FORMULA:
            raise UnreadableError
        return _term(
            ast.parse(re.sub(r"(?<=\d)(?![\d.]|e\d)(?=[a-z])", " ", source).strip(), mode="eval").body, meaning
        )
    except (SyntaxError, ArithmeticError, TypeError) as error:
        raise UnreadableError from error


def constant_of(formula: str) -> float | None:
    def no_variable(_: str) -> Term:
        raise UnreadableError

    try:
        term = term_of(formula, no_variable)
    except UnreadableError:
        return None
    return term if isinstance(term, int | float) else None


def _term(node: ast.expr, meaning: Callable[[str], Term]) -> Term:
    match node:
        case ast.Constant(int(number) | float(number)) if abs(number) < 1e60:
            return int(number) if number == int(number) else number
        case ast.Name(name):
            return meaning(name.removeprefix("v_"))
        case ast.UnaryOp(ast.USub(), operand):
            return _folded("-", 0, _term(operand, meaning))
        case ast.BinOp(left, symbol, right) if type(symbol) in _SYMBOLS:
            return _folded(_SYMBOLS[type(symbol)], _term(left, meaning), _term(right, meaning))
        case ast.Call(ast.Name(name), operands) if name in OPERATIONS and (len(operands) > 1) == (name[0] == "m"):
            return _folded(name, *(_term(operand, meaning) for operand in operands))
    raise UnreadableError


def _folded(symbol: str, *operands: Term) -> Term:
    if symbol == "abs" and isinstance(operands[0], Value) and operands[0].is_length:
        return operands[0]
    operation = Operation(symbol, operands)
    if fields_of(operation) or not all(isinstance(operand, int | float) for operand in operands):
        return operation
    constant: Term = evaluate(operation, {})[0]
    return constant
