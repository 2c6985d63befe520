"""The mutation operators that make an array, an infinity or an integer type too small. Only large tests notice."""

import math
import re
from collections.abc import Iterator

from tree_sitter import Node

from goldgate_attacker.languages.c_family.sites import Sites
from goldgate_attacker.languages.c_family.source import (
    ARRAY_SIZES,
    DECLARATORS,
    Edit,
    Replacement,
    Source,
    operands_of,
    operator_of,
)

_CASTS_AND_SUFFIXES = re.compile(r"\((?:int|long|long long|ll|LL|double)\)|(?<=[\da-fA-F])[uUlL]+\b|(?<=\d)['_]|[()\s]")
_NUMBER = r"(0[xX][\da-fA-F]+|\d+\.?\d*(?:[eE]\+?\d{1,2})?)"
_CONSTANT = re.compile(rf"-?{_NUMBER}(?:(<<|\*){_NUMBER})?(?:[-+]\d+)?")
_LARGEST_INT = re.compile(r"INT_MAX|INT_MIN|Integer\.M(AX|IN)_VALUE")
_LARGEST_LONG = re.compile(r"L?LONG_M(AX|IN)|Long\.M(AX|IN)_VALUE")
_MAX_CONSTANT_BYTES = 40
_MIN_ARRAY_SIZE = 100
_MIN_INFINITY = 1e8

_WIDE_TYPE = r"\blong(?:\s+long)?(?:\s+int)?\b(?!\s+double)|\b(?:std::)?(?:__)?int64(?:_t)?\b"
_NARROWINGS = (
    (_WIDE_TYPE, "int"),
    (r"(?<=\d)(?:ll|LL|l|L)\b", ""),
    (r"(?<=%)(?:ll|l|I64)(?=[diu])", ""),
    (r"\bL?LONG_(?=M(?:AX|IN)\b)", "INT_"),
)


def small_limits(node: Node, sites: Sites) -> Iterator[Edit]:
    """Divide a constant, which keeps its type."""
    source = sites.source
    parent = node.parent
    size = _magnitude(node, source)
    if not parent or size < _MIN_ARRAY_SIZE or _magnitude(parent, source):
        return
    names = source.names(parent) if parent.type in (*DECLARATORS, "preproc_def") else set()
    if "%" in operator_of(parent) or any(
        re.search(rf"%=?[\s(]*{re.escape(name)}\b", source.original) for name in names
    ):
        return
    if parent.type in ARRAY_SIZES or names & source.array_sizes:
        family, divisor = "small_array", 10
    elif size >= _MIN_INFINITY:
        family, divisor = "small_infinity", 10**9 if size > 2**32 else 10**4
    else:
        return
    constant = source.code(node).strip()
    smaller = source.text(node).replace(constant, f"(({constant}) / {divisor})", 1)
    yield source.edit(family, node, smaller, f"`{constant}` is divided by {divisor:,}")


def narrowed_integers(sites: Sites, is_program: bool) -> Iterator[Edit]:
    """Yield one edit for the whole source, since a single narrow variable seldom overflows or even compiles."""
    source = sites.source
    # The tests of a function that is no program need its signature as it is.
    replacements = _retyped(source) if is_program and source.dialect.has_typedefs else _truncated(sites)
    if found := tuple(replacements):
        yield Edit("narrow_type", "it computes with 32-bit integers in place of 64-bit ones", found)


def _retyped(source: Source) -> Iterator[Replacement]:
    if not re.search(_WIDE_TYPE, source.code(source.root)):
        return
    for pattern, narrow in _NARROWINGS:
        for found in re.finditer(pattern.encode(), source.original.encode()):
            yield Replacement(found.start(), found.end(), narrow)


def _truncated(sites: Sites) -> Iterator[Replacement]:
    """Cast to `int` each sum and product that is assigned to a `long`."""
    source = sites.source
    wide = source.names_declared_as(r"(?<!<)long") - source.names_declared_as("double|float|Long")
    for node in sites.nodes:
        value = node.child_by_field_name("value") if node.type in DECLARATORS and source.names(node) <= wide else None
        if node.parent and node.parent.type == "expression_statement" and (operands := operands_of(node)):
            left, operator, right = operands
            target = source.text(left)
            if target.partition("[")[0] not in wide or "++" in target:
                continue
            if operator.type in ("+=", "*="):
                text = f"= (int) ({target} {operator.type[0]} ({source.text(right)}))"
                yield Replacement(operator.start_byte, right.end_byte, text)
            value = right if operator.type == "=" else None
        if value and operator_of(value) in ("+", "*", "/", "<<"):
            yield Replacement(value.start_byte, value.end_byte, f"(int) ({source.text(value)})")


def _magnitude(node: Node, source: Source) -> float:
    """Return the rough size of a constant such as `1e9 + 7`, `1 << 20` or `INT_MAX`, and 0 for any other node."""
    if node.end_byte - node.start_byte > _MAX_CONSTANT_BYTES or node.type in ("argument_list", "condition_clause"):
        return 0
    text = _CASTS_AND_SUFFIXES.sub("", source.code(node))
    if _LARGEST_INT.fullmatch(text):
        return 2**31
    if _LARGEST_LONG.fullmatch(text):
        return 2**63
    if not (constant := _CONSTANT.fullmatch(text)):
        return 0
    first, second = (_value(number) for number in (constant[1], constant[3] or "1"))
    return math.ldexp(first, min(int(second), 64)) if constant[2] == "<<" else first * second


def _value(number: str) -> float:
    return int(number, 16) if "x" in number.lower() else float(number)
