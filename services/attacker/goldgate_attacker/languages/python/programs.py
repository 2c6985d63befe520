"""Mutates a script that reads standard input, where the code outside functions does much of the work.

An edit is left out if it is in unused code, or if it would only break the reading of input or never end.
"""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from goldgate_attacker.languages.python.edits import Node, NodeEdit, NodeSite, SourceTree
from goldgate_contracts.syntax import Function

_READERS = {"input", "raw_input", "stdin", "open", "fileinput"}
_SET_UP = re.compile(r"\b(__name__|setrecursionlimit|stack_size|threading|stderr)\b")
_DROPPABLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.If, ast.Break, ast.Continue)
_CRASHING_FAMILIES = ("drop_argument", "drop_element")
_LOOP_EXITS = (ast.Break, ast.Return, ast.Raise)

Operator = Callable[[NodeSite, SourceTree], Iterator[NodeEdit]]


class Program:
    def __init__(self, source: SourceTree) -> None:
        self._source = source

    def edits(self, sites: Iterable[NodeSite], operators: Sequence[Operator]) -> Iterator[NodeEdit]:
        for site in sites:
            if site.node in self._fixed_nodes or (site.function and site.function not in self._used_functions):
                continue
            for operator in *operators, self._dropped_top_level_statements:
                for edit in operator(site, self._source):
                    if edit.family not in _CRASHING_FAMILIES and self._fixed_nodes.isdisjoint(ast.walk(edit.node)):
                        yield edit

    def _dropped_top_level_statements(self, site: NodeSite, source: SourceTree) -> Iterator[NodeEdit]:
        """Keep what prints the answer or gives a name its first value, since every test would notice its loss."""
        node = site.node
        if site.function or not isinstance(node, _DROPPABLE) or source.text(node).startswith("elif"):
            return
        if isinstance(site.parent, ast.Module) and "print" in _names(node) and not _names(node) & {"exit", "quit"}:
            return
        if all(self._first_bound.get(name, 0) < node.lineno for name in _bound(node)):
            yield NodeEdit("drop_statement", node, "pass")

    @cached_property
    def _first_bound(self) -> dict[str, int]:
        """Return the line on which each global name first gets a value."""
        names = [site.node for site in self._source.sites if not site.function and isinstance(site.node, ast.Name)]
        return {name.id: name.lineno for name in reversed(names) if isinstance(name.ctx, ast.Store)}

    @cached_property
    def _functions(self) -> list[Function]:
        return [site.node for site in self._source.sites if isinstance(site.node, Function)]

    @cached_property
    def _used_functions(self) -> set[Function]:
        """Special methods are called without being named."""
        used: set[Function] = set()
        while True:
            nodes = (site.node for site in self._source.sites if not site.function or site.function in used)
            names = {_name(node) for node in nodes}
            found = {each for each in self._functions if each.name in names or each.name.startswith("__")}
            if found == used:
                return used
            used = found

    @cached_property
    def _readers(self) -> set[str]:
        """Return the names that read input, with those of one-line helpers such as `ints = lambda: input().split()`."""
        readers = set(_READERS)
        for node, _, _ in self._source.sites:
            match node:
                case ast.FunctionDef(name=name, body=[ast.Return() as value]):
                    pass
                case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() | ast.Attribute() as value):
                    pass
                case _:
                    continue
            if _names(value) & readers:
                readers.add(name)
        return readers

    @cached_property
    def _fixed_nodes(self) -> set[ast.AST]:
        """Return the nodes that read input, set up the interpreter, or decide whether a loop ends."""
        roots = (root for site in self._source.sites for root in self._fixed_by(site.node))
        # Markers such as ast.Load are shared between nodes, so they are left out.
        return {part for root in roots for part in ast.walk(root) if isinstance(part, Node)}

    def _fixed_by(self, node: ast.AST) -> Iterator[ast.AST]:
        match node:
            case ast.For(iter=header) | ast.While(test=header) if _names(node) & self._readers:
                yield header
            case ast.If(test=header) if _SET_UP.search(self._source.text(header)):
                yield header
            case ast.Assign() | ast.AugAssign() | ast.AnnAssign() | ast.Expr() | ast.Return():
                is_set_up = _SET_UP.search(self._source.text(node))
                if is_set_up or (_names(node) & self._readers and "print" not in _names(node)):
                    yield node
        if isinstance(node, ast.While):
            yield from _what_ends(node)


def _what_ends(loop: ast.While) -> Iterator[ast.AST]:
    """Yield the loop's condition and the steps that change its variables, or the exits of a `while True`."""
    yield loop.test
    watched = {node.id for node in ast.walk(loop.test) if isinstance(node, ast.Name)}
    for node in ast.walk(loop):
        match node:
            case ast.Assign() | ast.AugAssign() if _bound(node) & watched:
                yield node
            case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)) if "pop" in name:
                yield node
            case ast.If(test=test, body=[*_, last]) if not watched and isinstance(last, _LOOP_EXITS):
                yield from (test, last)


def _name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _names(node: ast.AST) -> set[str]:
    return set(map(_name, ast.walk(node)))


def _bound(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
