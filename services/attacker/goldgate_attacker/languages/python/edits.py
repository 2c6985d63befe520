"""Replaces nodes of a Python source in its text, and leaves every other byte as it was."""

import ast
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Self

from goldgate_contracts.syntax import Function, entry_function, parse_module
from goldgate_contracts.text import shortened

Node = ast.expr | ast.stmt

_NEEDS_PARENTHESES = (ast.BinOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.UnaryOp, ast.Lambda, ast.NamedExpr)
_HAS_OPERANDS = (ast.BinOp, ast.BoolOp, ast.Compare, ast.UnaryOp, ast.Attribute, ast.Subscript)


class NodeEdit(NamedTuple):
    family: str
    node: Node
    text: str
    """The text that replaces the node."""
    change: str = ""
    """A description, for an edit that "`old` became `new`" would not explain."""


class NodeSite(NamedTuple):
    """A node that an operator may change, with its parent and the function that it is in."""

    node: ast.AST
    parent: ast.AST
    function: Function | None


class SourceTree:
    """A Python source together with its syntax tree."""

    def __init__(self, text: str, tree: ast.Module) -> None:
        self.original = text
        self.tree = tree
        self._bytes = text.encode()  # Python's column offsets count bytes.
        self._line_starts = [0, *accumulate(map(len, self._bytes.splitlines(keepends=True)))]

    @classmethod
    def parse(cls, text: str) -> Self | None:
        tree = parse_module(text)
        return cls(text, tree) if tree else None

    @cached_property
    def sites(self) -> list[NodeSite]:
        """Return every node that runs. Docstrings, annotations and the insides of f-strings are left out."""
        return list(_sites(self.tree, None))

    def function(self, entry_point: str | None) -> Function | None:
        """Return the function or method behind an entry point. Of several, the last is the one that gets called."""
        return entry_function(self.tree, entry_point)

    def text(self, node: Node) -> str:
        start, end = self._offsets(node)
        return self._bytes[start:end].decode()

    def as_operand(self, node: ast.expr) -> str:
        """Return the node's text, in parentheses if it needs them beside an operator."""
        return f"({self.text(node)})" if isinstance(node, _NEEDS_PARENTHESES) else self.text(node)

    def in_place_of(self, node: ast.expr, site: NodeSite) -> str:
        """Return the node's text, in parentheses if it needs them to stand where the site's node stands."""
        return self.as_operand(node) if isinstance(site.parent, _HAS_OPERANDS) else self.text(node)

    def indentation(self, node: Node) -> str | None:
        """Return the white space before the node, or None if the node does not begin its line."""
        start, _ = self._offsets(node)
        before = self._bytes[self._line_starts[node.lineno - 1] : start].decode()
        return None if before.strip() else before

    def edited(self, *edits: NodeEdit) -> str:
        result = self._bytes
        for edit in sorted(edits, key=lambda edit: self._offsets(edit.node), reverse=True):
            start, end = self._offsets(edit.node)
            result = result[:start] + edit.text.encode() + result[end:]
        return result.decode()

    def statement_around(self, node: ast.AST) -> ast.stmt:
        """Return the smallest statement that holds the node."""
        while not isinstance(node, ast.stmt):
            node = self._parents[node]
        return node

    def edited_statement(self, statement: ast.stmt, edit: NodeEdit) -> ast.Module | None:
        """Parse the statement alone, after an edit inside it. Return None if the edit makes it invalid."""
        start, end = self._offsets(statement)
        edit_start, edit_end = self._offsets(edit.node)
        text = self._bytes[start:edit_start].decode() + edit.text + self._bytes[edit_end:end].decode()
        if isinstance(statement, ast.If) and self._bytes.startswith(b"elif", start):
            text = text[len("el") :]
        if not statement.col_offset:
            return parse_module(text)
        # An indented statement parses only inside a block.
        match parse_module(f"if 1:\n{self.indentation(statement) or ' '}{text}"):
            case ast.Module(body=[ast.If(body=body), *_]):
                return ast.Module(body, [])
        return None

    def describe(self, edit: NodeEdit) -> str:
        return edit.change or f"`{_one_line(self.text(edit.node))}` became `{_one_line(edit.text)}`"

    @cached_property
    def _parents(self) -> dict[ast.AST, ast.AST]:
        return {site.node: site.parent for site in self.sites}

    def _offsets(self, node: Node) -> tuple[int, int]:
        assert node.end_lineno is not None and node.end_col_offset is not None
        starts = self._line_starts
        return starts[node.lineno - 1] + node.col_offset, starts[node.end_lineno - 1] + node.end_col_offset


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def parameters(function: Function) -> list[str]:
    """Return the names of the parameters that hold a caller's values."""
    every = (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)
    return [parameter.arg for parameter in every if parameter.arg not in ("self", "cls")]


def _sites(parent: ast.AST, function: Function | None) -> Iterator[NodeSite]:
    annotations = getattr(parent, "annotation", None), getattr(parent, "returns", None)
    for node in ast.iter_child_nodes(parent):
        is_marker = not hasattr(node, "lineno") and not node._fields  # Such as ast.Load or ast.Add.
        if is_marker or node in annotations or is_docstring(node):
            continue
        yield NodeSite(node, parent, function)
        if not isinstance(node, ast.JoinedStr):
            yield from _sites(node, node if isinstance(node, Function) else function)


def _one_line(text: str) -> str:
    return shortened(" ".join(text.split()), 60)
