"""Fixes that fit the statement's example and little else. A solver sees that example, and could write any of them."""

import ast
import random
from collections.abc import Iterator, Sequence

from goldgate_attacker.kinds.repository.examples import example_code
from goldgate_attacker.kinds.repository.incomplete import (
    IncompleteFix,
    body_of,
    body_swap,
    ending_in_return,
    functions_in,
)
from goldgate_attacker.languages.protocol import Mutation, Region, Variant
from goldgate_attacker.languages.python import PythonMutation
from goldgate_attacker.languages.python.edits import NodeEdit, NodeSite, SourceTree
from goldgate_attacker.languages.python.regions import SiteFinder
from goldgate_attacker.languages.sampling import shuffled_by_family
from goldgate_contracts.diffs import changed_lines, lines_of
from goldgate_contracts.evidence import FileChange
from goldgate_contracts.syntax import changed_definitions, parameter_names, parse_module

_MAX_VALUES = 12
_MAX_EDITS = 30


def overfitted_fixes(sources: Sequence[FileChange], statement: str, rng: random.Random) -> Iterator[IncompleteFix]:
    nodes = [node for code in example_code(statement) for node in ast.walk(code)]
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    values = tuple(dict.fromkeys(value for value in constants if type(value) in (str, int, float)))[:_MAX_VALUES]
    called = {ast.unparse(node.func).rpartition(".")[2] for node in nodes if isinstance(node, ast.Call)}
    python_files = [file for file in sources if file.path.endswith(".py") and file.after]
    for file in python_files if values else ():
        yield from _for_examples_only(file, called, values)
    paths: dict[Mutation, str] = {
        mutation: file.path for file in python_files for mutation in _narrowings(file, values)
    }
    for mutation in shuffled_by_family(paths, rng)[:_MAX_EDITS]:
        if mutant := mutation.mutant():
            yield IncompleteFix(paths[mutation], mutant, mutation.swap(paths[mutation]))


def _for_examples_only(file: FileChange, called: set[str], values: tuple[object, ...]) -> Iterator[IncompleteFix]:
    """A function that the example calls keeps its old body, unless its first argument is one of the example's."""
    old_functions = functions_in(file.path, file.before)
    for owner, new in changed_definitions(file.before, file.after):
        old = old_functions.get((owner, new.name)) if new and new.name in called else None
        if new and old and (names := parameter_names(new, is_method=bool(owner))):
            test = ast.parse(f"type({names[0]}) not in (str, int, float) or {names[0]} not in {values!r}", mode="eval")
            guard = ast.unparse(ast.If(test.body, ending_in_return(body_of(old)), []))
            first = body_of(new)[0]
            lines = lines_of(file.after or "")
            indentation = lines[first.lineno - 1][: first.col_offset]
            lines[first.lineno - 1 : first.lineno - 1] = [f"{indentation}{line}\n" for line in guard.split("\n")]
            if parse_module(text := "".join(lines)):
                change = f"`{new.name}` is fixed only for the values that the statement shows"
                yield IncompleteFix(file.path, Variant("examples", change, text), body_swap(file, text))


def _narrowings(file: FileChange, values: Sequence[object]) -> Iterator[PythonMutation]:
    """Only code that is new is narrowed. Gold may have merely moved or indented the rest of its lines."""
    if not (source := SourceTree.parse(file.after or "")):
        return
    old_lines = {line.strip() for line in lines_of(file.before or "")}
    lines = lines_of(file.after or "")
    changed = changed_lines(file.before or "", file.after or "")
    new = {at for at in changed if at <= len(lines) and lines[at - 1].strip() not in old_lines}
    for site in SiteFinder(source).within(Region(lines=new, keep_messages=True)):
        if site.function:
            yield from (PythonMutation(source, edit) for edit in _narrowing_edits(site, source, values))


def _narrowing_edits(site: NodeSite, source: SourceTree, values: Sequence[object]) -> Iterator[NodeEdit]:
    match node := site.node:
        case ast.For(iter=items) | ast.comprehension(iter=items):
            for count in 1, 2:
                yield NodeEdit("few_items", items, f"list({source.text(items)})[:{count}]")
        case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()) | ast.Call() if _is_used_as_a_value(site):
            # Other operators already try 0, 1 and the empty string.
            yield from (NodeEdit("hard_coded", node, repr(value)) for value in values if value not in (0, 1, ""))


def _is_used_as_a_value(site: NodeSite) -> bool:
    """Say whether it is computed with, compared, or given as a keyword, where a literal may well do as well."""
    return isinstance(site.parent, ast.BinOp | ast.UnaryOp | ast.Compare | ast.Slice | ast.keyword | ast.Assign)
