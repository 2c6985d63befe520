"""The mutation operators that change a loop's bounds, force a branch, or leave a statement out."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from goldgate_attacker.languages.c_family.expressions import OTHER_STRICTNESS
from goldgate_attacker.languages.c_family.sites import Sites
from goldgate_attacker.languages.c_family.source import Edit, condition_of, header_of, operands_of, operator_of, walk

_SORTS = {"sort", "stable_sort", "qsort"}
_EXITS = {"return", "break", "continue", "exit", "panic"}
_SIMPLE_STATEMENTS = (
    "expression_statement",
    "assignment_statement",
    "inc_statement",
    "dec_statement",
    "defer_statement",
)


def loop_bounds(node: Node, sites: Sites) -> Iterator[Edit]:
    """Make a loop miss its first or its last turn. A turn too many would mostly crash, or never end."""
    source = sites.source
    if not sites.is_loop(node) or sites.reads(node) or not (condition := condition_of(node)):
        return
    if header := source.loop_macro(node):
        bound = _last_argument(condition)
        if "<" in header and ":" not in header and "begin" not in header:
            change = f"`{source.excerpt(node).partition(')')[0]})` ends one turn early"
            yield source.edit("loop_bound", bound, f"({source.text(bound)}) - 1", change)
        return
    if operator_of(condition) not in OTHER_STRICTNESS or not (operands := operands_of(condition)):
        return
    _, operator, bound = operands
    if operator.type in ("<=", ">="):
        yield source.edit_part("loop_bound", condition, operator, OTHER_STRICTNESS[operator.type])
    elif node.type == "for_statement":
        step = "-" if operator.type == "<" else "+"
        yield source.edit_part("loop_bound", condition, bound, f"({source.text(bound)}) {step} 1")
    start = header_of(node).child_by_field_name("initializer") or node.child_by_field_name("init")
    if start and "<" in operator.type and (first := re.search(r"= *([012])\b(?=[\s;]*$)", source.text(start))):
        text = source.text(start)
        yield source.edit("loop_bound", start, f"{text[: first.start(1)]}{int(first[1]) + 1}{text[first.end(1) :]}")


def branches(node: Node, sites: Sites) -> Iterator[Edit]:
    source = sites.source
    if sites.is_loop(node) or not (condition := condition_of(node)) or node.type.startswith("switch"):
        return
    if sites.must_run(node):
        return
    true, false = source.dialect.truth_values
    never = source.forced(condition, False)
    if node.child_by_field_name("alternative"):
        yield source.edit("force_branch", condition, never, f"`{source.excerpt(condition)}` became `{false}`")
    else:
        yield source.edit("drop_case", condition, never, f"the case `{source.excerpt(condition)}` is not handled")
    # A branch that leaves early would always do so, which every test would notice.
    if source.words(node.child_by_field_name("consequence")).isdisjoint(_EXITS):
        always = source.forced(condition, True)
        yield source.edit("force_branch", condition, always, f"`{source.excerpt(condition)}` became `{true}`")


def dropped_statements(node: Node, sites: Sites) -> Iterator[Edit]:
    source = sites.source
    if node.type in ("break_statement", "continue_statement"):
        family = "drop_break"
    elif node.type in _SIMPLE_STATEMENTS and node.named_children:
        if sites.writes(node) or sites.must_run(node) or _gives_a_first_value(node, sites):
            return
        if source.text(node).startswith("panic("):  # Go takes it in place of a function's last `return`.
            return
        family = "drop_sort" if source.words(node) & _SORTS else "drop_statement"
    else:
        return
    yield source.edit(family, node, source.left_out(node), f"`{source.excerpt(node)}` is left out")


def _gives_a_first_value(statement: Node, sites: Sites) -> bool:
    """Without it a variable may be unset, which Java refuses to compile and C leaves to chance."""
    assignments = (operands_of(node) for node in walk(statement) if operator_of(node) == "=")
    targets = {sites.source.text(operands[0]).removeprefix("this.") for operands in assignments if operands}
    return not targets.isdisjoint(sites.unset_variables)


def _last_argument(arguments: Node) -> Node:
    while arguments.type == "comma_expression":
        arguments = arguments.named_children[-1]
    return arguments
