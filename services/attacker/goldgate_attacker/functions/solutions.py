"""Wrong solutions to a function task, made without a model and without its tests."""

import ast
import random
from collections.abc import Iterator
from itertools import chain, islice

from goldgate_attacker.functions.ties import tie_breaks
from goldgate_attacker.mutation.edits import Edit, Source, is_docstring, parameters
from goldgate_attacker.mutation.sampling import edits_at, in_turns
from goldgate_attacker.mutation.structural import careless_inputs
from goldgate_contracts.evidence import Candidate
from goldgate_contracts.syntax import functions_of, parse_module
from goldgate_contracts.tasks import Problem

_HOLLOW_RESULTS = ("True", "False", "0", "''", "[]")


def wrong_solutions(problem: Problem, source: Source, limit: int, chance: random.Random) -> list[Candidate]:
    entry = functions_of(problem.gold).get(problem.entry_point or "")
    first_own_line = problem.starter.count("\n") + 1
    own_sites = [site for site in source.sites if _line(site.node) >= first_own_line]
    edits = chain(edits_at(own_sites, source), careless_inputs(entry, source) if entry else ())
    mutants = (
        Candidate(role="wrong", family=edit.family, change=source.describe(edit), source=source.edited(edit))
        for edit in (*tie_breaks(own_sites, source, entry), *in_turns(edits, chance))
    )
    candidates = chain(_hollow(problem, entry), _examples_hard_coded(problem, entry), mutants) if entry else mutants
    return list(islice(_distinct_programs(candidates, problem.gold), limit))


def with_body(problem: Problem, body: str) -> str | None:
    """A solution whose entry point holds these lines, and none of gold's."""
    entry = functions_of(problem.gold).get(problem.entry_point or "")
    if not entry:
        return None
    source = Source(problem.gold, ast.Module([], []))
    first = next((statement for statement in entry.body if not is_docstring(statement)), entry.body[-1])
    whole_body = ast.Pass(
        lineno=first.lineno,
        col_offset=first.col_offset,
        end_lineno=entry.end_lineno,
        end_col_offset=entry.end_col_offset,
    )
    indentation = source.indentation(first)
    lines = body if indentation is not None else f"\n{body}"
    return source.edited(Edit("", whole_body, lines.replace("\n", "\n" + (indentation or "    "))))


def _hollow(problem: Problem, entry: ast.FunctionDef) -> Iterator[Candidate]:
    shown = [example.result for example in problem.examples if example.result]
    for result in *_HOLLOW_RESULTS, *shown[:2], *parameters(entry):
        if source := with_body(problem, f"return {result}"):
            yield Candidate(role="wrong", family="hollow", change=f"it only returns `{result[:60]}`", source=source)


def _examples_hard_coded(problem: Problem, entry: ast.FunctionDef) -> Iterator[Candidate]:
    shown = {example.arguments: example.result for example in problem.examples if example.result}
    given = "(" + "".join(f"{name}, " for name in parameters(entry)).removesuffix(" ") + ")"
    table = "".join(f"if {given} == {arguments}:\n    return {result}\n" for arguments, result in shown.items())
    for fallback in list(dict.fromkeys(shown.values()))[:3]:
        if source := with_body(problem, f"{table}return {fallback}"):
            change = "it only looks up the statement's examples"
            yield Candidate(role="wrong", family="examples", change=change, source=source)


def _distinct_programs(candidates: Iterator[Candidate], gold: str) -> Iterator[Candidate]:
    seen = {gold}
    for candidate in candidates:
        if candidate.source not in seen and parse_module(candidate.source):
            seen.add(candidate.source)
            yield candidate


def _line(node: ast.AST) -> int:
    return int(getattr(node.iter if isinstance(node, ast.comprehension) else node, "lineno", 0))
