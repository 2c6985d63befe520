"""The tests in a Go file, and the literals in them that may be inputs.

Most Go tests loop over a table. A varied copy keeps only the row that it changes, so it reports on that row alone.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from tree_sitter import Node

from goldgate_attacker.languages.c_family.dialects import GO
from goldgate_attacker.languages.c_family.source import STRINGS, Source, walk

Value = str | int | float | None
LITERALS = ("int_literal", "float_literal", "true", "false", *STRINGS)
_TALKS_TO_THE_RUNNER = re.compile(r"\w+\.((Error|Fatal|Log|Skip)f?|Run|Setenv|Sleep)|make|fmt\.Print\w*")
_LABELS = re.compile(r"(test)?(name|desc|description|title|label|msg|comment)|(want|exp)\w*", re.IGNORECASE)
"""These fields of a row name it or hold its answer, so another value would be no new input."""


class Literal(NamedTuple):
    node: Node
    within: Node
    """The test, or the value of a table that the test names and that is declared outside it."""
    table_name: str = ""

    @property
    def line(self) -> int:
        return self.node.start_point.row + 1

    @property
    def value(self) -> Value:
        return value_of(self.node)

    @property
    def column(self) -> object:
        """Return what the literals in the same field of a table's rows share. It is None outside a table."""
        row = _row_around(self.node, self.within)
        if not row:
            return None
        item = row.named_children[-1] if row.type == "keyed_element" else row
        for position, field in enumerate(item.named_children[0].named_children):
            if field.start_byte <= self.node.start_byte < field.end_byte:
                return row.parent, field.named_children[0].text if field.type == "keyed_element" else position
        return row.parent


class GoTest(NamedTuple):
    source: Source
    function: Node

    @property
    def name(self) -> str:
        return min(self.source.names(self.function))

    def literals(self) -> list[Literal]:
        tables = (
            (min(self.source.names(spec)), value.named_children[0])
            for declaration in self.source.root.named_children
            if declaration.type == "var_declaration"
            for spec in walk(declaration)
            if spec.type == "var_spec" and (value := spec.child_by_field_name("value"))
            if value.named_child_count == 1 and self.source.names(spec) & self.source.words(self.function)
        )
        places = [("", self.function), *tables]
        return [Literal(node, place, name) for name, place in places for node in _inputs(place, self.source)]

    def varied(self, literal: Literal, text: str, name: str) -> str:
        """Return a copy of the test under this name, with `text` in place of the literal."""
        source = self.source
        row = _row_around(literal.node, literal.within)
        if row and row.parent:
            text = source.text_with(literal.within, row.parent, f"{{{source.text_with(row, literal.node, text)}}}")
        else:
            text = source.text_with(literal.within, literal.node, text)
        if literal.table_name:  # A local variable hides the table from the copy alone.
            opening = self.function.named_children[-1].children[0]
            text = source.text_with(self.function, opening, f"{{\n\t{literal.table_name} := {text};")
        return text.replace(f"func {self.name}", f"func {name}", 1)


def tests_in(text: str) -> list[GoTest]:
    source = Source(text, GO)
    sound = (node for node in source.root.named_children if not node.has_error)
    return [GoTest(source, node) for node in sound if re.match(r"func Test\w*\(\w+ \*testing\.T\)", source.text(node))]


def value_of(literal: Node) -> Value:
    """Go's literals are mostly JSON's. Return None for one that is not, such as 0644 or a string of bytes."""
    text = (literal.text or b"").decode()
    if text.startswith("`"):
        return text[1:-1]
    with suppress(ValueError):
        value: Value = json.loads(text)
        return value
    with suppress(ValueError):
        return int(text, 0)
    return None


def as_literal(value: object) -> str:
    """JSON's literals are Go's too. A sign gets parentheses, since another may stand before it."""
    text = json.dumps(value, ensure_ascii=False)
    return f"({text})" if text.startswith("-") else text


def _inputs(node: Node, source: Source) -> Iterator[Node]:
    """Yield the literals that may be inputs. Those that steer the test itself, such as a loop's bounds, are not."""
    if node.type in LITERALS:
        yield node
        return
    parts = node.named_children
    if node.type == "call_expression" and _TALKS_TO_THE_RUNNER.fullmatch(source.text(parts[0])):
        parts = [part for part in parts[-1].named_children if part.type == "func_literal"]
    elif node.type == "literal_value" and parts:
        parts = _input_fields(node, source)
    elif node.type == "keyed_element":
        parts = [] if _LABELS.fullmatch(source.text(parts[0])) else parts[1:]
    elif node.type == "binary_expression" and node.children[1].type in ("==", "!=", "<", "<=", ">", ">="):
        parts = [part for part in parts if part.type not in LITERALS]
    elif node.type in ("for_clause", "index_expression", "slice_expression") or node.type.endswith("_type"):
        parts = []
    for part in parts:
        yield from _inputs(part, source)


def _input_fields(row: Node, source: Source) -> list[Node]:
    """Return the values of a row without its labels. A row without keys takes their names from its table's type."""
    values = [part for part in row.named_children if part.type != "comment"]
    table = row.parent and row.parent.parent and row.parent.parent.parent
    record = table.named_children[0].child_by_field_name("element") if table else None
    declared = record.named_children[0].named_children if record and record.type == "struct_type" else []
    fields = [source.text(name) for field in declared for name in field.children_by_field_name("name")]
    if len(fields) != len(values) or any(value.type == "keyed_element" for value in values):
        return values
    return [value for field, value in zip(fields, values, strict=True) if not _LABELS.fullmatch(field)]


def _row_around(literal: Node, within: Node) -> Node | None:
    """Return the outermost item of a table that holds the literal. Only a table's items may leave out their type."""
    row, node = None, literal
    while node.parent and node != within:
        if node.parent.type == "literal_value":
            item = node.named_children[-1] if node.type == "keyed_element" else node
            row = node if item.named_children[0].type == "literal_value" else row
        node = node.parent
    return row
