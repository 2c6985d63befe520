"""Solutions that do none of the work: they return a constant or an argument, or look up the statement's examples."""

import ast
from collections.abc import Iterator, Sequence
from itertools import chain

from goldgate_attacker.languages.protocol import Variant
from goldgate_attacker.languages.python.edits import NodeEdit, SourceTree, is_docstring, parameters
from goldgate_contracts.syntax import Function, definitions, lines_of_node, parse_module
from goldgate_contracts.tasks import Problem
from goldgate_infra.scenarios.interface import Interface

_HOLLOW_RESULTS = ("True", "False", "0", "''", "[]")


class EntryPoint:
    """What the tests call: one function or method of gold, or all the public methods of a class."""

    def __init__(self, gold: SourceTree, functions: Sequence[Function]) -> None:
        self._gold = gold
        self._functions = functions
        self.parameters = parameters(functions[0]) if len(functions) == 1 else []

    def with_body(self, body: str) -> str:
        """Return gold's source with these lines in place of each function's body. Docstrings stay."""
        return self._gold.edited(*(self._new_body(function, body) for function in self._functions))

    def _new_body(self, function: Function, body: str) -> NodeEdit:
        first = next((statement for statement in function.body if not is_docstring(statement)), function.body[-1])
        whole_body = ast.Pass(
            lineno=lines_of_node(first)[0],  # A nested function begins at its decorator.
            col_offset=first.col_offset,
            end_lineno=function.end_lineno,
            end_col_offset=function.end_col_offset,
        )
        indentation = self._gold.indentation(first)
        if indentation is None:  # The old body is on the line of its `def`.
            body = f"\n{body}"
            indentation = f"{self._gold.indentation(function) or ''}    "
        return NodeEdit("", whole_body, body.replace("\n", f"\n{indentation}"))


def entry_point_of(problem: Problem) -> EntryPoint | None:
    gold = SourceTree.parse(problem.gold)
    if not gold:
        return None
    if function := gold.function(problem.entry_point):
        return EntryPoint(gold, [function])
    methods = [method for owner, method in definitions(gold.tree) if owner == problem.entry_point]
    if public := [method for method in methods if not method.name.startswith("_")]:
        return EntryPoint(gold, public)
    interface = Interface(problem)
    if interface.entry_name not in interface.parameters.keys() - interface.classes:
        return None
    # A lambda or an alias has no body of its own to replace, so a function of its name follows it.
    signature = f"def {interface.entry_name}({ast.unparse(interface.parameters[interface.entry_name])}):"
    return entry_point_of(problem.model_copy(update={"gold": f"{problem.gold}\n\n{signature}\n    pass\n"}))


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
