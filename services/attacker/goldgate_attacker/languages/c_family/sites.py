"""Chooses the nodes of a whole program that are worth mutating.

Each mutant costs a build, so none should only break the reading of the input, or never end.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from tree_sitter import Node

from goldgate_attacker.languages.c_family.reach import Definition, used_definitions
from goldgate_attacker.languages.c_family.source import (
    CALLABLES,
    DECLARATORS,
    FUNCTIONS,
    Source,
    condition_of,
    header_of,
    operands_of,
    walk,
)

_WRITERS = {"cout", "printf", "puts", "putchar", "print", "println", "write", "flush", "close"}
_SET_UP = re.compile(
    r"\b(sync_with_stdio|freopen|cerr|stderr|System\.err|assert|debug|setprecision|Thread|exit)\b|[.>]tie\b"
)
_LOOPS_WITH_A_CONDITION = ("for_statement", "while_statement", "do_statement")
_LOOPS = (*_LOOPS_WITH_A_CONDITION, "for_range_loop", "enhanced_for_statement", "for_in_statement")
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression", "assignment_statement")
_STEP_FIELDS = ("update", "increment")
_SIMPLE_STATEMENTS = ("expression_statement", "declaration", "local_variable_declaration", "field_declaration")
_LEFT_ALONE = re.compile(r"ERROR|preproc_if.*|template_argument_list|switch_label|(static_)?assert_.*|catch_clause")
_RESIZED = re.compile(r"(\w+)\.(?:push|emplace|insert|add|offer|pop|poll|remove|erase)")
_MAX_READING_HELPER_BYTES = 400
_MAX_TABLE_ITEMS = 50
_MAX_NODES = 10_000
_MAX_DEPTH = 50
"""These two bound the work on generated code, where an operator's cost grows with the size of the tree."""


class Sites:
    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def nodes(self) -> list[Node]:
        """Return the nodes that an operator may change. A loop's header is changed only through the loop's node."""
        return self._changeable_nodes(
            [each.node for each in self._definitions if not self._only_reads(each)], limit=_MAX_NODES
        )

    @cached_property
    def messages(self) -> set[Node]:
        """Return the nodes that only word an error. All that a whole program prints is its answer."""
        return set()

    @cached_property
    def unset_variables(self) -> set[str]:
        """Return the local variables and the final fields that are declared without a value."""
        source = self.source
        locals_ = (node for each in self._definitions if each.node.type in FUNCTIONS for node in walk(each.node))
        finals = (each.node for each in self._definitions if "final" in each.mentions)
        declarators = (part for node in chain(locals_, finals) for part in node.children_by_field_name("declarator"))
        return {name for part in declarators if not part.child_by_field_name("value") for name in source.names(part)}

    def is_loop(self, node: Node) -> bool:
        return node.type in _LOOPS or self.source.loop_macro(node) is not None

    def reads(self, node: Node) -> bool:
        return bool(self.source.words(node) & self._readers)

    def writes(self, node: Node) -> bool:
        return bool(self.source.words(node) & self._writers)

    def must_run(self, node: Node) -> bool:
        """Return whether the node reads input, or holds a step that a loop needs in order to end."""
        return self.reads(node) or not self._loop_steps.isdisjoint(walk(node))

    def _changeable_nodes(self, roots: list[Node], limit: int | None) -> list[Node]:
        found: list[Node] = []
        pending = [(root, 0) for root in reversed(roots)]
        while pending and len(found) != limit:
            node, depth = pending.pop()
            if depth <= _MAX_DEPTH and not self._is_left_alone(node):
                found.append(node)
                pending += ((part, depth + 1) for part in reversed(self._parts(node)))
        return found

    def _is_left_alone(self, node: Node) -> bool:
        if _LEFT_ALONE.fullmatch(node.type) or node in self._loop_steps:
            return True
        if node.type in ("initializer_list", "array_initializer"):
            return node.named_child_count > _MAX_TABLE_ITEMS
        if node.type == "argument_list" and node.parent:
            # A recursive call's arguments decide whether the recursion ends.
            return self.source.code(node.parent).partition("(")[0].strip() in self._function_names(node)
        if node.type == "return_statement":
            return self._function_names(node) == {"main"} or self.reads(node)
        return node.type in _SIMPLE_STATEMENTS and (self.reads(node) or bool(_SET_UP.search(self.source.code(node))))

    def _parts(self, node: Node) -> list[Node]:
        if self.is_loop(node) or (node.type == "if_statement" and self.reads(node)):
            bodies = map(node.child_by_field_name, ("body", "consequence", "alternative"))
            return [body for body in bodies if body]
        label = node.child_by_field_name("value") if node.type == "case_statement" else None
        return [part for part in node.named_children if part != label]

    def _function_names(self, node: Node) -> set[str]:
        while node.parent and node.type not in (*FUNCTIONS, "lambda_expression"):
            node = node.parent
        return self.source.names(node)

    def _only_reads(self, definition: Definition) -> bool:
        is_short = definition.node.end_byte - definition.node.start_byte <= _MAX_READING_HELPER_BYTES
        is_helper = is_short and not definition.names & {"main", "solve"} and not definition.mentions & _WRITERS
        return definition.is_in_input_output_class or (is_helper and bool(definition.names & self._readers))

    @cached_property
    def _definitions(self) -> list[Definition]:
        return used_definitions(self.source)

    @cached_property
    def _readers(self) -> set[str]:
        readers = self.source.dialect.readers
        words = self.source.words(self.source.root)
        return self._with_callers({word for word in words if readers and readers.fullmatch(word)})

    @cached_property
    def _writers(self) -> set[str]:
        return self._with_callers(_WRITERS)

    def _with_callers(self, names: set[str]) -> set[str]:
        """Add the functions and macros that use one of these names, directly or not."""
        callables = [each for each in self._definitions if each.node.type in CALLABLES]
        while more := set().union(*(each.names for each in callables if each.mentions & names)) - names:
            names = names | more
        return names

    @cached_property
    def _loop_steps(self) -> set[Node]:
        loops = (node for node in self.source.nodes if node.type in _LOOPS_WITH_A_CONDITION)
        without_step = (loop for loop in loops if not any(map(header_of(loop).child_by_field_name, _STEP_FIELDS)))
        return {step for loop in without_step for step in self._steps_of(loop)}

    def _steps_of(self, loop: Node) -> Iterator[Node]:
        """Yield what changes the variables of the loop's condition, or else the exits of a `while (true)`."""
        source = self.source
        watched = source.words(condition_of(loop)) - {"true"}
        inside = list(walk(loop))
        if not watched:
            for node in inside:
                if node.type == "if_statement" and source.words(node) & {"break", "return"} and not self.is_loop(node):
                    yield node.child_by_field_name("condition") or node
                elif node.type == "break_statement":
                    yield node
        statements = [node for node in inside if node.type == "expression_statement"]
        steps = [each for each in statements if self._changed_by(each) & watched]
        yield from steps
        # A binary search steps to its midpoint, so the midpoint decides whether it ends.
        targets = set().union(*map(source.words, steps))
        yield from (node for node in inside if node.type in DECLARATORS and source.names(node) & targets)

    def _changed_by(self, statement: Node) -> set[str]:
        changed = set(_RESIZED.findall(self.source.code(statement)))
        for node in walk(statement):
            if node.type in ("update_expression", "inc_statement", "dec_statement"):
                changed |= self.source.words(node)
            elif node.type in _ASSIGNMENTS and (operands := operands_of(node)):
                changed.add(re.split(r"\W", self.source.code(operands[0]))[0])
        return changed
