"""The mutation operators that change one expression."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from goldgate_attacker.languages.c_family.sites import Sites
from goldgate_attacker.languages.c_family.source import ARRAY_SIZES, DECLARATORS, Edit, Source, operands_of, operator_of

OTHER_STRICTNESS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_OPPOSITE = {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
_ARITHMETIC = {"+": "-", "-": "+", "*": "+", "+=": "=", "-=": "+=", "*=": "+=", "|=": "=", "^=": "|=", "&=": "="}
_CONFUSED_PAIRS = (("min", "max"), ("fmin", "fmax"), ("floor", "ceil"), ("lower_bound", "upper_bound"))
_CONFUSED_NAMES = dict(_CONFUSED_PAIRS) | {second: first for first, second in _CONFUSED_PAIRS}
_MAY_BE_FORGOTTEN = re.compile(r"(std::|Math\.)?(abs|fabs|llabs|min|max)\s*\(")
_NOT_NUMBERS = r"[sS]tring|iterator|set|map"
_ITERATORS = {"begin", "end", "rbegin", "lower_bound", "upper_bound", "find", "unique", "max_element", "min_element"}
_WRAPPERS = ("expression_list", "literal_element")
"""Go's grammar puts these around a value, and they add nothing to the description of a change."""
_SMALL_INTEGER = re.compile(r"(0|[1-9]\d{0,2})([lL]*)")
_VERY_NEGATIVE = re.compile(r"-(\d{3,}|\de\d+)[lL]*")
_MODULUS = re.compile(r"\(?([A-Z_]+\d?|[mM]od\w*|md|mo|\d{5,}\w*)\)?")


def comparisons(node: Node, sites: Sites) -> Iterator[Edit]:
    if node.type != "binary_expression" or not (operands := operands_of(node)) or _may_be_a_template(node):
        return
    _, operator, _ = operands
    for family, others in ("boundary", OTHER_STRICTNESS), ("comparison", _OPPOSITE):
        if operator.type in others:
            yield sites.source.edit_part(family, node, operator, others[operator.type])


def logic(node: Node, sites: Sites) -> Iterator[Edit]:
    if operator_of(node) in ("&&", "||") and (operands := operands_of(node)):
        left, operator, right = operands
        yield sites.source.edit_part("logic", node, operator, "||" if operator.type == "&&" else "&&")
        for kept, dropped in (left, right), (right, left):
            yield _without_operand(sites.source, node, kept, dropped)


def arithmetic(node: Node, sites: Sites) -> Iterator[Edit]:
    source = sites.source
    if operator_of(node) not in _ARITHMETIC or not (operands := operands_of(node)):
        return
    left, operator, right = operands
    if operator.type in ("+", "-") and source.text(right) == "1":
        yield source.edit("off_by_one", node, source.text(left))
    elif _is_numeric(node, source):
        yield source.edit_part("arithmetic", node, operator, _ARITHMETIC[operator.type])


def dropped_modulo(node: Node, sites: Sites) -> Iterator[Edit]:
    source = sites.source
    if operator_of(node) not in ("%", "%=") or not (operands := operands_of(node)):
        return
    left, operator, right = operands
    if _MODULUS.fullmatch(source.text(right)):
        # Java takes no bare variable as a statement, but it takes an assignment.
        rest = source.text(left) if operator.type == "%" else f"{source.text(left)} += 0"
        yield source.edit("drop_modulo", node, rest, f"the remainder is not taken in `{source.excerpt(node)}`")


def constants(node: Node, sites: Sites) -> Iterator[Edit]:
    source = sites.source
    parent = node.parent
    while parent and parent.type in _WRAPPERS:
        parent = parent.parent
    if parent and parent.type in DECLARATORS and _VERY_NEGATIVE.fullmatch(source.text(node)):
        yield source.edit_part("initial_value", parent, node, "0")
    if not parent or node.named_child_count or parent.type in ARRAY_SIZES:
        return
    family = "initial_value" if parent.type in (*DECLARATORS, "short_var_declaration", "var_spec") else "constant"
    if node.type in ("true", "false"):
        yield source.edit_part(family, parent, node, "false" if node.type == "true" else "true")
    elif number := _SMALL_INTEGER.fullmatch(source.text(node)):
        value = int(number[1])
        for other in (value + 1, value - 1) if value else (1,):
            yield source.edit_part(family, parent, node, f"{other}{number[2]}")


def calls(node: Node, sites: Sites) -> Iterator[Edit]:
    source = sites.source
    function = node.child_by_field_name("function") or node.child_by_field_name("name")
    arguments = node.child_by_field_name("arguments")
    if not function or not arguments or not arguments.named_children:
        return
    name = re.split(r"\W", source.text(function))[-1]
    other = _CONFUSED_NAMES.get(name)
    if other and (other in source.own_functions or name not in source.own_functions):
        yield source.edit_part("wrong_function", node, function, source.text(function).removesuffix(name) + other)
    last = arguments.named_children[-1]
    if _MAY_BE_FORGOTTEN.match(source.text(node)) and last.type != "initializer_list":
        yield source.edit("drop_call", node, f"({source.text(last)})")


def _without_operand(source: Source, whole: Node, kept: Node, dropped: Node) -> Edit:
    edit = source.edit("drop_operand", whole, source.text(kept))
    if source.dialect.refuses_unused_names:
        neutral = f"({source.forced(dropped, operator_of(whole) == '&&')})"
        return source.edit("drop_operand", dropped, neutral)._replace(change=edit.change)
    return edit


def _may_be_a_template(node: Node) -> bool:
    """The grammar may read `a<b>c` as two comparisons."""
    neighbours = (node.parent, node.child_by_field_name("left"))
    return operator_of(node) in "<>" and any(each and operator_of(each) in ("<", ">") for each in neighbours)


def _is_numeric(node: Node, source: Source) -> bool:
    """Guess whether a sum is of numbers. Strings and iterators have too few operators to swap one for another."""
    while node.parent and operator_of(node.parent) in ("+", "-"):
        node = node.parent
    if any(quote in source.text(node) for quote in "\"'`"):
        return False
    return source.words(node).isdisjoint(_ITERATORS | source.names_declared_as(_NOT_NUMBERS))
