"""Finds the parts of gold that the hardened grader keeps and the tests use.

The hardened grader replaces only gold's top-level functions with the solution's. Where the tests use anything else
that the solver was meant to write, such as a class or a lambda, they test gold, and any answer passes them.
"""

import ast
import re
import symtable
from collections.abc import Iterator

from goldgate_contracts.syntax import Function, parse_module
from goldgate_contracts.tasks import FunctionTask
from goldgate_sandbox_gate.graders.function import functions_to_write

_INDIRECT_LOOKUP = re.compile(
    r"\b(eval|exec|globals|locals|vars|getattr|doctest|sys\.modules|(from|import) +(__main__|solution))\b"
)
"""Tests that match this can reach a name without spelling it as a variable."""


def gold_parts_used_by_tests(task: FunctionTask) -> tuple[str, ...]:
    problem = task.problem
    gold = parse_module(problem.gold)
    if not gold:
        return ()
    replaced = set(functions_to_write(problem))
    starter_lines = problem.starter.count("\n")
    given: dict[str, set[str]] = {}
    kept: set[str] = set()
    for statement in gold.body:
        bound, read = _global_names(statement)
        if (statement.end_lineno or 0) <= starter_lines:
            given |= dict.fromkeys(bound - replaced, read)
        else:
            kept |= bound - _library_names(statement, problem.statement)

    used = _names_used_by(task.tests) | {problem.entry_point or ""}
    # A helper that the solver is given may itself use a kept part.
    while indirect := {name for helper in used & given.keys() for name in given[helper]} - used:
        used |= indirect
    return tuple(sorted((used & kept) - replaced))


def _names_used_by(tests: str) -> set[str]:
    """Return the global names that the tests read and have not defined themselves."""
    tree = parse_module(tests)
    if not tree or _INDIRECT_LOOKUP.search(tests):
        return set(re.findall(r"\w+", tests))
    names = [(statement, *_global_names(statement)) for statement in tree.body]
    defined_anywhere = {name for _, bound, _ in names for name in bound}
    defined: set[str] = set()
    used: set[str] = set()
    for statement, bound, read in names:
        if isinstance(statement, Function):  # Its body runs later, when the other definitions have been made.
            used |= read - defined_anywhere
        elif isinstance(statement, ast.Assign | ast.AugAssign | ast.ClassDef):
            used |= read - defined
        else:  # A loop or a `with` reads the names that it has just bound.
            used |= read - defined - bound
        defined |= bound
    return used


def _library_names(statement: ast.stmt, task_statement: str) -> set[str]:
    """Return the names that this code imports, except those that the task asks for: an import can be the answer."""
    names = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            names |= {alias.asname or alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {alias.asname or alias.name for alias in node.names} - set(re.findall(r"\w+", task_statement))
    return names


def _global_names(statement: ast.stmt) -> tuple[set[str], set[str]]:
    """Return the global names that a top-level statement binds, and those that it reads."""
    try:
        module = symtable.symtable(ast.unparse(statement), "<task>", "exec")
    except (SyntaxError, RecursionError):  # It cannot run either, which the runs of gold report.
        return set(), set()
    symbols = [symbol for scope in _scopes(module) for symbol in scope.get_symbols() if symbol.is_global()]
    bound = {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}
    return bound, {symbol.get_name() for symbol in symbols if symbol.is_referenced()}


def _scopes(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    yield table
    for child in table.get_children():
        yield from _scopes(child)
