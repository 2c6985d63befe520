"""An edit to one node, and the source that results."""

import ast
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from goldgate_contracts.syntax import Function
from goldgate_contracts.text import shortened

Node = ast.expr | ast.stmt

_LOOSE = (ast.BinOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.UnaryOp, ast.Lambda, ast.NamedExpr)
_BINDING = (ast.BinOp, ast.BoolOp, ast.Compare, ast.UnaryOp, ast.Attribute, ast.Subscript)


class Edit(NamedTuple):
    family: str
    node: Node
    text: str
    change: str = ""
    """Only where "old became new" would not say it."""


class Site(NamedTuple):
    node: ast.AST
    parent: ast.AST
    function: Function | None


class Source:
    def __init__(self, text: str, tree: ast.Module) -> None:
        self.tree = tree
        self._bytes = text.encode()  # Python's column offsets count bytes.
        self._line_starts = [0, *accumulate(map(len, self._bytes.splitlines(keepends=True)))]

    def text(self, node: Node) -> str:
        start, end = self._span(node)
        return self._bytes[start:end].decode()

    def operand(self, node: ast.expr) -> str:
        """Its text, safe to put beside an operator."""
        return f"({self.text(node)})" if isinstance(node, _LOOSE) else self.text(node)

    def promoted(self, node: ast.expr, site: Site) -> str:
        """Its text, safe to stand where the site's node stood."""
        return self.operand(node) if isinstance(site.parent, _BINDING) else self.text(node)

    def indentation(self, node: Node) -> str | None:
        """None when the statement does not begin its line."""
        before = self._bytes[self._line_starts[node.lineno - 1] : self._span(node)[0]].decode()
        return None if before.strip() else before

    def edited(self, *edits: Edit) -> str:
        result = self._bytes
        for edit in sorted(edits, key=lambda edit: self._span(edit.node), reverse=True):
            start, end = self._span(edit.node)
            result = result[:start] + edit.text.encode() + result[end:]
        return result.decode()

    def statement_with(self, edit: Edit) -> tuple[ast.stmt, str]:
        """The smallest statement that holds the edit, and its new text, as a module of its own."""
        statement: ast.AST = edit.node
        while not isinstance(statement, ast.stmt):
            statement = self._parents[statement]
        (start, end), (edit_start, edit_end) = self._span(statement), self._span(edit.node)
        text = self._bytes[start:edit_start].decode() + edit.text + self._bytes[edit_end:end].decode()
        text = text[2:] if self._bytes.startswith(b"elif", start) and isinstance(statement, ast.If) else text
        return statement, f"if 1:\n{self.indentation(statement) or ' '}{text}" if statement.col_offset else text

    @cached_property
    def _parents(self) -> dict[ast.AST, ast.AST]:
        return {site.node: site.parent for site in self.sites}

    def describe(self, edit: Edit) -> str:
        return edit.change or f"`{_brief(self.text(edit.node))}` became `{_brief(edit.text)}`"

    @cached_property
    def sites(self) -> list[Site]:
        """Every node that runs. Docstrings, annotations and the insides of f-strings are left alone."""
        return list(_sites(self.tree, None))

    def _span(self, node: Node) -> tuple[int, int]:
        assert node.end_lineno is not None and node.end_col_offset is not None
        starts = self._line_starts
        return starts[node.lineno - 1] + node.col_offset, starts[node.end_lineno - 1] + node.end_col_offset


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def parameters(function: Function) -> list[str]:
    return [parameter.arg for parameter in (*function.args.posonlyargs, *function.args.args)]


def _sites(parent: ast.AST, function: Function | None) -> Iterator[Site]:
    annotations = getattr(parent, "annotation", None), getattr(parent, "returns", None)
    for node in ast.iter_child_nodes(parent):
        if node in annotations or is_docstring(node) or not (hasattr(node, "lineno") or node._fields):
            continue
        yield Site(node, parent, function)
        if not isinstance(node, ast.JoinedStr):
            yield from _sites(node, node if isinstance(node, Function) else function)


def _brief(text: str) -> str:
    return shortened(" ".join(text.split()), 60)
