"""Solutions that do none of the work: they return a constant or an argument, or look up the statement's examples."""

import ast
from collections.abc import Iterator
from itertools import chain

from goldgate_attacker.languages.protocol import Variant
from goldgate_attacker.languages.python.edits import NodeEdit, SourceTree, is_docstring, parameters
from goldgate_contracts.syntax import parse_module
from goldgate_contracts.tasks import Problem

_HOLLOW_RESULTS = ("True", "False", "0", "''", "[]")


class EntryPoint:
    """The function of gold that the tests call."""

    def __init__(self, gold: SourceTree, function: ast.FunctionDef) -> None:
        self._gold = gold
        self._function = function
        self.parameters = parameters(function)

    def with_body(self, body: str) -> str:
        """Return gold's source with these lines in place of the function's body. Its docstring stays."""
        function = self._function
        first = next((statement for statement in function.body if not is_docstring(statement)), function.body[-1])
        whole_body = ast.Pass(
            lineno=first.lineno,
            col_offset=first.col_offset,
            end_lineno=function.end_lineno,
            end_col_offset=function.end_col_offset,
        )
        indentation = self._gold.indentation(first)
        if indentation is None:  # The old body is on the line of its `def`.
            body = f"\n{body}"
        return self._gold.edited(NodeEdit("", whole_body, body.replace("\n", "\n" + (indentation or "    "))))


def entry_point_of(problem: Problem) -> EntryPoint | None:
    gold = SourceTree.parse(problem.gold)
    function = gold.function(problem.entry_point) if gold else None
    return EntryPoint(gold, function) if gold and function else None


def shortcuts(problem: Problem) -> Iterator[Variant]:
    entry_point = entry_point_of(problem)
    if not entry_point:
        return
    for shortcut in chain(_hollow(problem, entry_point), _hard_coded_examples(problem, entry_point)):
        if parse_module(shortcut.text):
            yield shortcut


def _hollow(problem: Problem, entry_point: EntryPoint) -> Iterator[Variant]:
    example_results = [example.result for example in problem.examples if example.result]
    for result in *_HOLLOW_RESULTS, *example_results[:2], *entry_point.parameters:
        yield Variant("hollow", f"it only returns `{result[:60]}`", entry_point.with_body(f"return {result}"))


def _hard_coded_examples(problem: Problem, entry_point: EntryPoint) -> Iterator[Variant]:
    results = {example.arguments: example.result for example in problem.examples if example.result}
    received = "(" + " ".join(f"{name}," for name in entry_point.parameters) + ")"
    lookups = "".join(f"if {received} == {arguments}:\n    return {result}\n" for arguments, result in results.items())
    for fallback in list(dict.fromkeys(results.values()))[:3]:
        text = entry_point.with_body(f"{lookups}return {fallback}")
        yield Variant("examples", "it only looks up the statement's examples", text)
