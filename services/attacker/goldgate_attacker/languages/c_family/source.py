"""A source file with its tree-sitter tree, and edits that leave every other byte of it as it was."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from importlib import import_module
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

from goldgate_attacker.languages.c_family.dialects import Dialect
from goldgate_contracts.text import shortened

FUNCTIONS = ("function_definition", "method_declaration", "constructor_declaration", "function_declaration")
CALLABLES = (*FUNCTIONS, "preproc_function_def")
ARRAY_SIZES = ("array_declarator", "dimensions_expr")
DECLARATORS = ("init_declarator", "variable_declarator")
STRINGS = ("string", "template_string", "string_literal", "interpreted_string_literal", "raw_string_literal")
_MAX_SPAN = 12
"""Code that runs on for more lines than this counts as its first line alone."""
_PARENTHESES = ("parenthesized_expression", "condition_clause")

_COMMENT_OR_QUOTED = re.compile(rb"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])'""")
_WORD = re.compile(r"\b[A-Za-z_]\w*")
_LOOP_MACRO = re.compile(r"#[ \t]*define[ \t]+(\w\w+)\([^)]*\)[\s\\]*for\b(.*)", re.ASCII)


class Replacement(NamedTuple):
    start: int
    end: int
    text: str


class Edit(NamedTuple):
    family: str
    change: str
    replacements: tuple[Replacement, ...]


class Source:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self.original = text
        self.dialect = dialect
        self._bytes = text.encode()
        self._code = _COMMENT_OR_QUOTED.sub(lambda found: b" " * len(found[0]), self._bytes)
        self.loop_macros: dict[str, str] = dict(_LOOP_MACRO.findall(text))
        """The header that each macro such as `rep(i, n)` stands for."""
        self.root = Parser(_language(dialect.grammar)).parse(self._with_loop_macros_masked()).root_node

    def text(self, node: Node) -> str:
        return self._bytes[node.start_byte : node.end_byte].decode(errors="replace")

    def text_with(self, whole: Node, part: Node, text: str) -> str:
        """Return the text of `whole`, with `text` in place of its part."""
        before, after = self._bytes[whole.start_byte : part.start_byte], self._bytes[part.end_byte : whole.end_byte]
        return (before + text.encode() + after).decode(errors="replace")

    def code(self, node: Node) -> str:
        """Return the node's text with its comments, strings and characters blanked out."""
        return self._code[node.start_byte : node.end_byte].decode(errors="replace")

    def words(self, node: Node | None) -> set[str]:
        return set(_WORD.findall(self.code(node))) if node else set()

    def loop_macro(self, node: Node) -> str | None:
        """Return the header of the loop that the node stands for, if it is the use of such a macro."""
        if node.type != "if_statement":
            return None
        return self.loop_macros.get(self.code(node).partition("(")[0].strip())

    def edit(self, family: str, node: Node, text: str, change: str = "") -> Edit:
        change = change or f"`{self.excerpt(node)}` became `{_one_line(text)}`"
        change += f" in line {node.start_point.row + 1}"
        return Edit(family, change, (Replacement(node.start_byte, node.end_byte, text),))

    def edit_part(self, family: str, whole: Node, part: Node, text: str) -> Edit:
        """Replace a small part, such as an operator, and describe the change by the whole that holds it."""
        described = self.edit(family, whole, self.text_with(whole, part, text))
        return described._replace(replacements=(Replacement(part.start_byte, part.end_byte, text),))

    def forced(self, condition: Node, value: bool) -> str:
        """Return a condition that always has this value, and that never evaluates the given one."""
        true, false = self.dialect.truth_values
        if self.dialect.refuses_unused_names:
            return f"{true} || ({self.text(condition)})" if value else f"{false} && ({self.text(condition)})"
        return true if value else false

    def left_out(self, statement: Node) -> str:
        """Return a statement that does nothing in place of this one."""
        return f"if false {{ {self.text(statement)} }}" if self.dialect.refuses_unused_names else "{}"

    def excerpt(self, node: Node) -> str:
        return _one_line(self.text(node))

    def edited(self, edit: Edit) -> str:
        result = self._bytes
        for start, end, text in sorted(edit.replacements, reverse=True):
            result = result[:start] + text.encode() + result[end:]
        return result.decode(errors="replace")

    def lines(self, replacement: Replacement) -> range:
        first = self._bytes.count(b"\n", 0, replacement.start) + 1
        more = self._bytes.count(b"\n", replacement.start, replacement.end)
        return range(first, first + 1 + (more if more <= _MAX_SPAN else 0))

    def names_declared_as(self, types: str) -> set[str]:
        """Return the variables and functions whose declared type holds a word that this pattern matches."""
        pattern = re.compile(rf"\b({types})\b")
        return {name for type_text, names in self._names_by_type.items() if pattern.search(type_text) for name in names}

    def names(self, definition: Node) -> set[str]:
        """Return the names that a definition gives, however deep its declarators hold them."""
        parts = definition.children_by_field_name("name") or definition.children_by_field_name("declarator")
        if definition.type == "reference_declarator":
            parts = definition.named_children
        if not parts and definition.type.endswith("identifier"):
            return {self.text(definition)}
        return {name for part in parts for name in self.names(part)}

    @cached_property
    def nodes(self) -> list[Node]:
        return list(walk(self.root))

    @cached_property
    def own_functions(self) -> set[str]:
        """Return the names of the functions, and of the macros like them, that the source defines."""
        return {name for node in self.nodes if node.type in CALLABLES for name in self.names(node)}

    @cached_property
    def array_sizes(self) -> set[str]:
        """Return the names that occur in the size of an array."""
        return {word for node in self.nodes if node.type in ARRAY_SIZES for word in self.words(node)}

    @cached_property
    def _names_by_type(self) -> dict[str, set[str]]:
        names: dict[str, set[str]] = defaultdict(set)
        for node in self.nodes:
            if (declared := node.child_by_field_name("type")) and not declared.child_by_field_name("body"):
                names[self.code(declared)] |= self.names(node)
        return names

    def _with_loop_macros_masked(self) -> bytes:
        """The grammar knows no macro, but it parses `if (i, n)` where `rep(i, n)` stood, and no offset moves."""
        if not self.loop_macros:
            return self._bytes
        uses = rf"\b(?:{'|'.join(self.loop_macros)})(?=\s*\()".encode()
        return re.sub(uses, lambda name: b"if".ljust(len(name[0])), self._bytes)


def walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.named_children)


def operator_of(node: Node) -> str:
    operator = _operator(node)
    return operator.type if operator else ""


def operands_of(node: Node) -> tuple[Node, Node, Node] | None:
    """Return the left side, the operator and the right side of a binary expression or an assignment."""
    left, operator, right = node.child_by_field_name("left"), _operator(node), node.child_by_field_name("right")
    return (left, operator, right) if left and operator and right else None


def header_of(node: Node) -> Node:
    """Return the node that holds a loop's start, condition and step. In Go it is a part of the loop."""
    return next((part for part in node.named_children[:1] if part.type == "for_clause"), node)


def condition_of(node: Node) -> Node | None:
    """Return the condition of a branch or a loop, without its parentheses. One that declares a name is left out."""
    header = header_of(node)
    condition = header.child_by_field_name("condition")
    if header.type == "for_statement" and header.named_children[0].type.endswith(("_expression", "identifier")):
        is_go_while = header.field_name_for_named_child(0) is None
        condition = header.named_children[0] if is_go_while else condition
    if condition and condition.type in _PARENTHESES:
        condition = condition.named_children[0] if condition.named_child_count == 1 else None
    return condition if condition and condition.type not in ("declaration", "empty_statement") else None


def _operator(node: Node) -> Node | None:
    """JavaScript's grammar gives the `=` of an assignment no name."""
    unnamed = (part for part in node.children if part.type == "=") if node.type == "assignment_expression" else iter(())
    return node.child_by_field_name("operator") or next(unnamed, None)


@cache
def _language(grammar: str) -> Language:
    """A grammar is loaded when it is first needed, so that the service starts quickly."""
    module, _, function = grammar.partition(".")
    return Language(getattr(import_module(module), function)())


def _one_line(text: str) -> str:
    return shortened(" ".join(text.split()), 60)
