"""Works out what a task's tests take from a solution. It reads gold's source for names, and keeps none of its code.

The tests get only the names that gold defines. So a solution cannot hand them its own `abs`, `math` or `unittest`, or
replace a helper that the task gives.
"""

import ast
import builtins
import re
import symtable
import sys
from collections.abc import Iterator
from typing import TypedDict

from goldgate_contracts.syntax import Function, parse_module
from goldgate_contracts.tasks import FunctionTask, Problem
from goldgate_infra.imports import imported_modules
from goldgate_sandbox_gate.inside.bridge.comparing import DECIDED, QUESTIONS
from goldgate_sandbox_gate.inside.bridge.proxies import ORDERING

# Patterns, unlike the parser, are quick on megabytes of tests.
_WORD = re.compile(r"\b[^\W\d]\w*")
_ASSIGNED_ATTRIBUTE = re.compile(r"^[ \t]*([\w.]+)\.(\w+) *=(?!=)", re.MULTILINE)
_IMPORTED = re.compile(r"^(?:from \S+ )?import ([\w, ]+)", re.MULTILINE)
_CLASS = re.compile(r"^class (\w+)", re.MULTILINE)


class Interface(TypedDict):
    given: str
    """The preamble and the starter, which run in the tests' process too."""
    imports: list[str]
    """Gold's imports of what the tests may use without importing it. The tests get the real libraries."""
    wanted: list[str]
    """The names that the tests take from the solution."""
    variables: list[str]
    """Those of them that the solution's functions may assign."""
    shared: list[str]
    """The names that the solution sees too, when the tests assign them in the same module."""
    assigned: list[tuple[str, str]]
    """The modules' attributes that the tests assign, such as `sys.stdin`."""
    operators: list[str]
    """The comparisons and the arithmetic that gold's own classes define."""
    words: list[str]
    """Every word in the tests."""


def interface_of(task: FunctionTask) -> Interface:
    problem = task.problem if task.problem.gold.strip() else _with_outline_as_gold(task)
    tests = "" if task.grader == "evalplus" else task.tests  # Its tests are inputs, and not code.
    starter, answer = _starter_and_answer(problem)
    given = problem.program(ast.unparse(starter))
    words = set(_WORD.findall(tests))
    entry = set(_WORD.findall(problem.entry_point or "")[:1])
    used = words | entry | _globals_of_functions(ast.unparse(starter))

    imports = [node for statement in answer.body for node in _imports_in(statement)]
    libraries = {_bound_name(alias) for node in imports for alias in node.names}
    if not entry:  # An import can itself be the answer.
        libraries -= set(_WORD.findall(problem.statement))
    symbols = list(_global_symbols(ast.unparse(answer)))
    defined = {symbol.get_name() for symbol in symbols if symbol.is_assigned()}
    imported = {symbol.get_name() for symbol in symbols if symbol.is_imported()}
    wanted = used & (defined | (imported - libraries)) - _definitions(problem.preamble) | entry

    modules = set(imported_modules(tests, given, problem.gold))
    # A class of the tests may hold the answers, unless the statement tells the solver of it.
    supplied = set(_CLASS.findall(tests)) & set(_WORD.findall(problem.statement))
    supplied |= set(_WORD.findall(" ".join(_IMPORTED.findall(tests))))
    return Interface(
        given=given,
        imports=[ast.unparse(node) for node in imports if any(_bound_name(a) in {*used, "*"} for a in node.names)],
        wanted=sorted(wanted),
        variables=sorted(wanted & _declared_global(answer)),
        shared=sorted(words & _globals_of_functions(problem.gold) | supplied),
        assigned=sorted({pair for pair in _ASSIGNED_ATTRIBUTE.findall(tests) if pair[0] in modules}),
        operators=sorted(_operators(problem.gold)),
        words=sorted(words),
    )


def required_libraries(task: FunctionTask) -> list[str]:
    """Return the packages outside the standard library without which gold cannot pass."""
    modules = {"pytest"} if task.grader == "pytest" else set()
    for module in filter(None, map(parse_module, (task.problem.program(task.problem.gold), task.tests))):
        modules |= {alias.name for node in module.body if isinstance(node, ast.Import) for alias in node.names}
        modules |= {node.module for node in module.body if isinstance(node, ast.ImportFrom) and node.module}
    return sorted({name.partition(".")[0] for name in modules} - {"solution", "__main__", *sys.stdlib_module_names})


def _with_outline_as_gold(task: FunctionTask) -> Problem:
    """For a task with no gold, take the solution to define each name that the tests use and nothing else supplies."""
    problem = task.problem
    starter = problem.starter if parse_module(problem.starter) else ""
    symbols = [*_global_symbols(problem.program(starter)), *_global_symbols(task.tests)]
    supplied = {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}
    lacking = {symbol.get_name() for symbol in _global_symbols(task.tests)} - supplied - set(dir(builtins))
    lines = (f"import {name}" if name in sys.stdlib_module_names else f"{name} = None" for name in sorted(lacking))
    return problem.model_copy(update={"starter": starter, "gold": "\n".join([starter, *lines])})


def _starter_and_answer(problem: Problem) -> tuple[ast.Module, ast.Module]:
    """Split gold into the statements that lie wholly within the starter, and the rest."""
    gold = parse_module(problem.gold)
    statements = gold.body if gold else []
    starter_lines = problem.starter.count("\n") if problem.gold.startswith(problem.starter) else 0
    given = sum((statement.end_lineno or 0) <= starter_lines for statement in statements)
    return ast.Module(statements[:given], []), ast.Module(statements[given:], [])


def _imports_in(node: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    """Yield the imports that bind a global name, such as those under `try`."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node
    elif not isinstance(node, Function | ast.ClassDef | ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _imports_in(child)


def _bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _definitions(source: str) -> set[str]:
    module = parse_module(source)
    return {node.name for node in module.body if isinstance(node, Function | ast.ClassDef)} if module else set()


def _declared_global(module: ast.Module) -> set[str]:
    return {name for node in ast.walk(module) if isinstance(node, ast.Global) for name in node.names}


def _operators(gold: str) -> set[str]:
    module = parse_module(gold)
    defined = {node.name for node in ast.walk(module) if isinstance(node, Function)} if module else set()
    words = set(_WORD.findall(gold))
    operators = words & DECIDED | defined & QUESTIONS
    if operators & ORDERING or "order=True" in gold:  # Python answers one ordering with another.
        operators |= ORDERING
    return operators


def _scopes(source: str) -> list[symtable.SymbolTable]:
    """Return the module's scope, and then all those within it."""
    try:
        scopes = [symtable.symtable(source, "<unknown>", "exec")]
    except (SyntaxError, ValueError, RecursionError):  # It cannot run either, which the runs of gold report.
        return []
    for scope in scopes:
        scopes += scope.get_children()
    return scopes


def _global_symbols(source: str) -> Iterator[symtable.Symbol]:
    return (symbol for scope in _scopes(source) for symbol in scope.get_symbols() if symbol.is_global())


def _globals_of_functions(source: str) -> set[str]:
    return {symbol.get_name() for scope in _scopes(source)[1:] for symbol in scope.get_symbols() if symbol.is_global()}
