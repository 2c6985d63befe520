"""Rewrites of a Python source that behave the same. Tests that reject one of them are too strict."""

import ast
import builtins
from collections.abc import Iterator, Sequence

from goldgate_attacker.languages.protocol import Variant
from goldgate_attacker.languages.python.edits import NodeEdit, NodeSite, SourceTree
from goldgate_contracts.syntax import parse_module

_RESULT = "returned_value"
_INTROSPECTION = {"locals", "vars", "eval", "exec", "dir", "globals", "inspect", "_getframe"}


def whole_rewrites(source: SourceTree) -> Iterator[Variant]:
    """Yield nothing for code that can read its own variables, since any rewrite might change what it does."""
    words = {word for node in ast.walk(source.tree) for word in vars(node).values() if isinstance(word, str)}
    if words & _INTROSPECTION:
        return
    rewrites = (
        ("renamed", "its local variables are renamed", _renamed_locals(source, words)),
        ("named_result", "each result is named before it is returned", _named_results(source, words)),
        ("negated_twice", "each condition is negated twice", _conditions_negated_twice(source.sites, source)),
    )
    for family, change, edits in rewrites:
        text = source.edited(*edits)
        if text != source.original and parse_module(text):
            yield Variant(family, change, text)


def local_rewrites(sites: Sequence[NodeSite], source: SourceTree) -> Iterator[Variant]:
    if edits := list(_conditions_negated_twice(sites, source)):
        yield Variant("negated_twice", "each new condition is negated twice", source.edited(*edits))


def _renamed_locals(source: SourceTree, words: set[str]) -> Iterator[NodeEdit]:
    """Rename only the names that are plain local variables wherever they occur."""
    names = [(site.node, site) for site in source.sites if isinstance(site.node, ast.Name)]
    local = {node.id for node, site in names if isinstance(node.ctx, ast.Store) and site.function}
    local -= {node.id for node, site in names if not site.function} | set(vars(builtins))
    name_nodes = {node for node, _ in names}
    for node in ast.walk(source.tree):
        if isinstance(node, ast.ClassDef | ast.Global | ast.Nonlocal):
            return
        if node not in name_nodes and not isinstance(node, ast.Constant):
            # The same word may be a parameter, a keyword, an attribute or an import, which must keep its name.
            local -= {word for word in vars(node).values() if isinstance(word, str)}
    for name, _ in names:
        if name.id in local and f"{name.id}_" not in words:
            yield NodeEdit("", name, f"{name.id}_")


def _named_results(source: SourceTree, words: set[str]) -> Iterator[NodeEdit]:
    if _RESULT in words:
        return
    for node, _, _ in source.sites:
        if isinstance(node, ast.Return) and node.value:
            yield NodeEdit("", node, f"{_RESULT} = ({source.text(node.value)}); return {_RESULT}")


def _conditions_negated_twice(sites: Sequence[NodeSite], source: SourceTree) -> Iterator[NodeEdit]:
    for node, _, _ in sites:
        if isinstance(node, ast.If | ast.While):
            yield NodeEdit("", node.test, f"(not not ({source.text(node.test)}))")
