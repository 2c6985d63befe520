"""Chooses the nodes worth mutating in a file of a project, where other files may use any definition."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from goldgate_attacker.languages.c_family.sites import Sites
from goldgate_attacker.languages.c_family.source import STRINGS, condition_of, walk

_NOT_BEHAVIOUR = re.compile(
    r"import_\w+|package_\w+|preproc_include|(marker_)?annotation|decorator|field_declaration_list|array_type"
    r"|type_(annotation|arguments|parameters|alias_declaration)|literal_type|jsx_attribute|ERROR|assert_statement"
    r"|switch_label"
)
_LOGGING = re.compile(r"(\w+\.)?(s?log(ger)?|console|System\.err)\.", re.IGNORECASE)
_MAKES_AN_ERROR = re.compile(r"(errors\.\w+|[\w.]*(Errorf?|Exception)|panic|fmt\.Fprint\w*\(os\.Stderr)\b")
_LOADS_A_MODULE = re.compile(r"(require|import)\(")
_SETS_A_CAPACITY = re.compile(r"[\w.]+\.(Grow|reserve|ensureCapacity)\(")
_CALLS = ("call_expression", "method_invocation", "new_expression", "object_creation_expression")
_PROSE = re.compile(r"([a-z]+ ){3}")


class ProjectSites(Sites):
    @cached_property
    def nodes(self) -> list[Node]:
        return self._changeable_nodes([self.source.root], limit=None)

    @cached_property
    def messages(self) -> set[Node]:
        found = (node for node in self.nodes if self._is_message(node))
        return {part for node in found for part in walk(node) if part != node or node.type in STRINGS}

    @cached_property
    def unset_variables(self) -> set[str]:
        """Return the local variables and the final fields that are declared without a value. Go's are zero."""
        source = self.source
        declarations = (
            node
            for node in source.nodes
            if node.type in ("declaration", "local_variable_declaration")
            or (node.type == "field_declaration" and "final" in source.words(node))
        )
        declarators = (part for node in declarations for part in node.children_by_field_name("declarator"))
        return {name for part in declarators if not part.child_by_field_name("value") for name in source.names(part)}

    def reads(self, node: Node) -> bool:
        return False

    def writes(self, node: Node) -> bool:
        return False

    def must_run(self, node: Node) -> bool:
        """An `if` that holds a loop's step may be forced, since a project's loops have many ways to end."""
        return node in self._loop_steps

    def _is_left_alone(self, node: Node) -> bool:
        if _NOT_BEHAVIOUR.fullmatch(node.type) or node in self._loop_steps:
            return True
        if node.type not in ("expression_statement", *_CALLS):
            return False
        text = self.source.text(node)
        is_directive = node.type == "expression_statement" and text.startswith(("'", '"'))
        return is_directive or any(pattern.match(text) for pattern in (_LOGGING, _LOADS_A_MODULE, _SETS_A_CAPACITY))

    def _parts(self, node: Node) -> list[Node]:
        if node.type in STRINGS:
            return []
        if self.is_loop(node):
            return node.children_by_field_name("body")
        if node.type == "argument_list" and node.parent and self.source.text(node.parent).startswith("make("):
            # Go's `make` takes a map's size as a hint, and a slice's capacity too.
            return node.named_children[:1] if node.named_children[0].type == "map_type" else node.named_children[:2]
        fixed = _fixed_part(node)
        return [part for part in node.named_children if part != fixed]

    def _steps_of(self, loop: Node) -> Iterator[Node]:
        """Yield only the statements that change the condition's variables on every turn."""
        watched = self.source.words(condition_of(loop))
        body = loop.child_by_field_name("body")
        statements = body.named_children if body else []
        if statements and statements[0].type == "statement_list":
            statements = statements[0].named_children
        simple = (each for each in statements if not self.source.text(each).endswith("}"))
        return (each for each in simple if self._changed_by(each) & watched)

    def _is_message(self, node: Node) -> bool:
        if node.type in STRINGS:
            return bool(_PROSE.search(self.source.text(node)))
        return node.type == "throw_statement" or (
            node.type in _CALLS and bool(_MAKES_AN_ERROR.match(self.source.text(node).removeprefix("new ")))
        )


def is_constant(label: Node) -> bool:
    """Say whether a `case` names values. In a Go `switch` without a subject, it holds a condition."""
    switch = label.parent and label.parent.parent
    return not switch or switch.type != "expression_switch_statement" or bool(switch.child_by_field_name("value"))


def _fixed_part(node: Node) -> Node | None:
    """Return the values of a `case`, which must stay distinct, or the module that an `export` names."""
    if node.type == "export_statement":
        return node.child_by_field_name("source")
    label = node.child_by_field_name("value")
    is_case = node.type in ("case_statement", "switch_case", "expression_case")
    return label if is_case and label and is_constant(label) else None
