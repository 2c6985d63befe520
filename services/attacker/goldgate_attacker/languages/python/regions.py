"""Finds the nodes of a Python source that lie in a region."""

import ast
import re
from functools import cached_property

from goldgate_attacker.languages.protocol import Region
from goldgate_attacker.languages.python.edits import NodeSite, SourceTree

_MESSAGE_FUNCTIONS = ("warn", "warning", "debug", "info", "error", "exception", "print")
_PROSE = re.compile(r"([a-z]+ ){4}")
_MAX_SPAN = 12
"""A node that runs on for more lines than this counts as its first line alone."""


class SiteFinder:
    def __init__(self, source: SourceTree) -> None:
        self._source = source

    def within(self, region: Region) -> list[NodeSite]:
        sites = [site for site, span in self._spans if region.holds(span)]
        if region.keep_messages:
            return [site for site in sites if site.node not in self._message_parts]
        return sites

    @cached_property
    def _spans(self) -> list[tuple[NodeSite, range]]:
        return [(site, _span(site.node)) for site in self._source.sites]

    @cached_property
    def _message_parts(self) -> set[ast.AST]:
        """Return the nodes inside messages. A message itself is not among them, so a mutant may still drop it."""
        messages = [node for node in ast.walk(self._source.tree) if _is_message(node)]
        return {part for message in messages for part in ast.walk(message) if part is not message}


def _span(node: ast.AST) -> range:
    """Return the lines that the node counts as. There are none for a node that no operator changes."""
    if isinstance(node, ast.comprehension):
        node = node.iter
    if not isinstance(node, ast.stmt | ast.expr | ast.ExceptHandler):
        return range(0)
    last_line = node.end_lineno or node.lineno
    if last_line - node.lineno > _MAX_SPAN or hasattr(node, "body"):
        last_line = node.lineno
    return range(node.lineno, last_line + 1)


def _is_message(node: ast.AST) -> bool:
    match node:
        case ast.Raise():
            return True
        case ast.Expr(value=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name))):
            return name in _MESSAGE_FUNCTIONS
        case ast.Assign() | ast.keyword():
            constants = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
            return any(isinstance(constant, str) and _PROSE.search(constant) for constant in constants)
    return False
