"""Gold, written another way that behaves the same. Tests that reject one of these are over-strict."""

import ast
import builtins
from collections.abc import Iterator, Sequence

from goldgate_attacker.mutation.edits import Edit, Site, Source
from goldgate_contracts.evidence import Candidate
from goldgate_contracts.syntax import parse_module
from goldgate_contracts.tasks import Problem

_RESULT = "returned_value"
_SEES_ITS_OWN_NAMES = {"locals", "vars", "eval", "exec", "dir", "globals", "inspect", "_getframe"}


def alternatives(problem: Problem, source: Source) -> Iterator[Candidate]:
    words = {word for node in ast.walk(source.tree) for word in vars(node).values() if isinstance(word, str)}
    if words & _SEES_ITS_OWN_NAMES:
        return
    rewrites = (
        ("renamed", "its local variables are renamed", _renamed_locals(source, words)),
        (
            "named_result",
            "each result is named before it is returned",
            _named_results(source.sites, source) if _RESULT not in words else (),
        ),
        ("negated_twice", "each condition is negated twice", conditions_negated_twice(source.sites, source)),
    )
    for family, change, edits in rewrites:
        rewritten = source.edited(*edits)
        if rewritten != problem.gold and parse_module(rewritten):
            yield Candidate(role="alternative", family=family, change=change, source=rewritten)


def _renamed_locals(source: Source, words: set[str]) -> Iterator[Edit]:
    """Only names that are plain local variables wherever they occur."""
    names = [(site.node, site) for site in source.sites if isinstance(site.node, ast.Name)]
    local = {node.id for node, site in names if isinstance(node.ctx, ast.Store) and site.function}
    local -= {node.id for node, site in names if not site.function} | set(vars(builtins))
    edited = {node for node, _ in names}
    for node in ast.walk(source.tree):
        if isinstance(node, ast.ClassDef | ast.Global | ast.Nonlocal):
            return
        if node not in edited and not isinstance(node, ast.Constant):
            local -= {word for word in vars(node).values() if isinstance(word, str)}
    for name, _ in names:
        if name.id in local and f"{name.id}_" not in words:
            yield Edit("", name, f"{name.id}_")


def _named_results(sites: Sequence[Site], source: Source) -> Iterator[Edit]:
    for node, _, _ in sites:
        if isinstance(node, ast.Return) and node.value:
            yield Edit("", node, f"{_RESULT} = ({source.text(node.value)}); return {_RESULT}")


def conditions_negated_twice(sites: Sequence[Site], source: Source) -> Iterator[Edit]:
    for node, _, _ in sites:
        if isinstance(node, ast.If | ast.While):
            yield Edit("", node.test, f"(not not ({source.text(node.test)}))")
