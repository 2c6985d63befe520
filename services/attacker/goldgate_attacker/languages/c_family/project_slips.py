"""The mutation operators for slips that are common in projects and rare in contests."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from goldgate_attacker.languages.c_family.project_sites import is_constant
from goldgate_attacker.languages.c_family.sites import Sites
from goldgate_attacker.languages.c_family.source import STRINGS, Edit, operands_of, operator_of

_CONFUSED_PAIRS = (
    *(("HasPrefix", "HasSuffix"), ("TrimPrefix", "TrimSuffix"), ("TrimLeft", "TrimRight"), ("Index", "LastIndex")),
    *(("IndexByte", "LastIndexByte"), ("ToLower", "ToUpper"), ("Floor", "Ceil"), ("Min", "Max"), ("Before", "After")),
    *(("startsWith", "endsWith"), ("indexOf", "lastIndexOf"), ("toLowerCase", "toUpperCase"), ("some", "every")),
    *(("anyMatch", "allMatch"), ("padStart", "padEnd"), ("push", "unshift")),
)
_CONFUSED_NAMES = (
    dict(_CONFUSED_PAIRS)
    | {second: first for first, second in _CONFUSED_PAIRS}
    | {"Contains": "HasPrefix", "Trim": "TrimLeft", "Round": "Floor", "round": "floor", "replaceAll": "replace"}
    | {"equalsIgnoreCase": "equals"}
)
_GO_LIBRARIES = ("strings.", "bytes.", "math.")
_TIDYING_FUNCTIONS = re.compile(r"(strings|bytes|math|path|filepath)\.(Trim\w*|To(Lower|Upper)|Replace\w*|Abs|Clean)")
_TIDYING_METHODS = re.compile(r"trim\w*|strip\w*|to(Lower|Upper)Case|replace(All)?|filter|sorted|distinct|UTC")


def negations(node: Node, sites: Sites) -> Iterator[Edit]:
    if node.type == "unary_expression" and operator_of(node) == "!":
        yield sites.source.edit("logic", node, sites.source.text(node.named_children[-1]))


def fallbacks(node: Node, sites: Sites) -> Iterator[Edit]:
    """JavaScript's `??` falls back only for null, and `?.` stops there."""
    source = sites.source
    if operator_of(node) == "??" and (operands := operands_of(node)):
        left, operator, _ = operands
        yield source.edit("drop_operand", node, source.text(left))
        yield source.edit_part("logic", node, operator, "||")
    elif node.type == "optional_chain" and node.parent and node.parent.type == "member_expression":
        yield source.edit_part("drop_case", node.parent, node, ".")


def strings(node: Node, sites: Sites) -> Iterator[Edit]:
    text = sites.source.text(node)
    if node.type in STRINGS and "\n" not in text and text[0] == text[-1]:
        other = f"{text[0]}{text[1].swapcase()}{text[2:]}" if text[1].isalpha() else f"{text[:-1]}x{text[-1]}"
        yield sites.source.edit("string", node, other)


def library_calls(node: Node, sites: Sites) -> Iterator[Edit]:
    source = sites.source
    function = node.child_by_field_name("function") or node
    name = next(filter(None, map(function.child_by_field_name, ("field", "property", "name"))), None)
    receiver = function.child_by_field_name("operand") or function.child_by_field_name("object")
    arguments = node.child_by_field_name("arguments")
    if not name or not receiver or not arguments or source.text(name) in source.own_functions:
        return
    is_go_function = source.text(function).startswith(_GO_LIBRARIES)
    other = _CONFUSED_NAMES.get(source.text(name))
    # A Go method of such a name is the project's own, and seldom has the other as a sibling.
    if other and (is_go_function or other[0].islower() or other in ("Before", "After")):
        yield source.edit_part("wrong_function", node, name, other)
    if _TIDYING_FUNCTIONS.fullmatch(source.text(function)) and arguments.named_children:
        if source.original.count(f"{source.text(receiver)}.") > 1:  # Or else its import would be unused.
            yield source.edit("drop_call", node, f"({source.text(arguments.named_children[0])})")
    elif _TIDYING_METHODS.fullmatch(source.text(name)):
        yield source.edit("drop_call", node, source.text(receiver))


def go_cases(node: Node, sites: Sites) -> Iterator[Edit]:
    """Make a `case` miss one of its values, or never hold."""
    source = sites.source
    if node.type != "expression_case" or not (label := node.child_by_field_name("value")):
        return
    values = [value for value in label.named_children if value.type != "comment"]
    for value in values:
        change = f"the case `{source.excerpt(value)}` is not handled"
        if not is_constant(label):
            yield source.edit("drop_case", value, source.forced(value, False), change)
        elif len(values) > 1:
            others = ", ".join(source.text(other) for other in values if other != value)
            yield source.edit("drop_case", label, others, change)


def loop_exits(node: Node, sites: Sites) -> Iterator[Edit]:
    if node.type == "continue_statement":
        yield sites.source.edit("loop_bound", node, sites.source.text(node).replace("continue", "break", 1))
