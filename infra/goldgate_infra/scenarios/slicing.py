"""Reduces a test to the statements that one of its assertions depends on, and opens holes for their inputs."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from goldgate_contracts.values import OpaqueError, parse, render
from goldgate_infra.scenarios.interface import Interface
from goldgate_infra.scenarios.scenario import HOLE, Step, bound_by, is_literal, names_in, substituted

FIXTURES = frozenset({"self", "capsys", "tmp_path"})
"""The names that a scenario may use without binding them. The sandbox-gate provides them."""
_NAMES_A_FILE = re.compile(r"[^@\s]*\.[A-Za-z]\w{0,4}|\w+://\S+")
_FIXED = (ast.Lambda, ast.JoinedStr, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.withitem)


class Observation(ast.Expr):
    """What an assertion observes. An earlier one stays in a scenario only if it may have changed an object."""


def needed_for(last: ast.stmt, earlier: Sequence[ast.stmt], interface: Interface) -> list[ast.stmt]:
    """Return the earlier statements that can affect the last one, and then that one."""
    variables = FIXTURES.union(*(_bound_and_read(statement)[0] for statement in earlier))
    needed = variables.intersection(names_in(last))
    kept = [last]
    for statement in reversed(earlier):
        bound, read = _bound_and_read(statement)
        read &= variables
        match statement:
            case ast.Assign(targets=[ast.Name() | ast.Tuple()], value=value):
                if bound & needed:
                    kept.insert(0, statement)
                    needed = (needed - bound) | read
                elif read & needed and any(isinstance(node, ast.Call) for node in ast.walk(value)):
                    kept.insert(0, Observation(value))
                    needed |= read
            case _ if (bound | read) & needed or _acts_globally(statement, variables, interface):
                kept.insert(0, statement)
                needed |= read
    return _inlined(kept)


@lru_cache(maxsize=256)
def _bound_and_read(statement: ast.stmt) -> tuple[frozenset[str], frozenset[str]]:
    """Each assertion looks again at all the statements before it."""
    return frozenset(bound_by(statement)), frozenset(_reads(statement))


def _reads(statement: ast.AST) -> Iterator[str]:
    return (node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and not bound_by(node))


def _acts_globally(statement: ast.stmt, variables: frozenset[str], interface: Interface) -> bool:
    """Say whether it may change something other than the test's variables, such as a file, a mock or a random seed."""
    match statement:
        case Observation() | ast.Expr(value=ast.Constant()):
            return False
        case ast.Expr(value=call) if interface.is_call(call):
            return not variables.intersection(_reads(call))
        case ast.Expr(value=ast.Call(func=subject)) | ast.Assign(targets=[subject]):
            return not variables.intersection(_reads(subject))
    return isinstance(statement, ast.With)


def _inlined(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Write a variable's value where it is used, if it is used once. The inputs of one call then share a step."""
    for place in reversed(range(len(statements) - 1)):
        match statements[place]:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                later = range(place + 1, len(statements))
                uses = [other for other in later for used in names_in(statements[other]) if used == name]
                if len(uses) == 1 and _can_move(value, name, statements[uses[0]], is_next=uses[0] == place + 1):
                    statements[uses[0]] = substituted(statements[uses[0]], {name: value})
                    del statements[place]
    return statements


def _can_move(value: ast.expr, name: str, user: ast.stmt, is_next: bool) -> bool:
    repeats = ast.comprehension | ast.Lambda
    runs_once = isinstance(user, ast.Expr | ast.Assign) and not any(isinstance(n, repeats) for n in ast.walk(user))
    return runs_once and name not in bound_by(user) and (is_next or is_literal(value))


def step_of(statement: ast.stmt, interface: Interface) -> Step:
    return _Holes(interface).step(substituted(statement, {}))


class _Holes(ast.NodeTransformer):
    """Opens a hole for each literal that may reach the solution, but not for those that work on its result."""

    def __init__(self, interface: Interface) -> None:
        self._interface = interface
        self._inputs: list[object] = []
        self._is_input = True

    def step(self, statement: ast.stmt) -> Step:
        code = ast.unparse(ast.fix_missing_locations(self.visit(statement)))
        # The source lists some children in another order than the tree does, so each hole has carried its number.
        numbered = re.compile(rf"{HOLE}(\d+)")
        inputs = tuple(self._inputs[int(number)] for number in numbered.findall(code))
        return Step(numbered.sub(HOLE, code), inputs)

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.expr) and is_literal(node):
            return self._hole(node) if self._is_input else node
        if isinstance(node, _FIXED):
            return node
        outer = self._is_input
        match node:
            case ast.Subscript():
                node.value = self.visit(node.value)
                return node
            case ast.Dict():
                node.values = [self.visit(value) for value in node.values]
                return node
            case ast.Call() if self._interface.is_call(node):
                self._is_input = True
            case ast.Call() | ast.BinOp() if any(map(self._interface.is_call, ast.walk(node))):
                self._is_input = False
            case ast.Compare() | ast.keyword(arg="dtype" | "encoding" | "mode"):
                self._is_input = False
            case Observation():
                self._is_input = False
                node = ast.Expr(node.value)
        visited = self.generic_visit(node)
        self._is_input = outer
        return visited

    def _hole(self, literal: ast.expr) -> ast.expr:
        try:
            value = parse(render(ast.literal_eval(literal)))
        except (OpaqueError, ValueError):
            return literal
        if value is None or (isinstance(value, str) and _NAMES_A_FILE.fullmatch(value)):
            return literal
        self._inputs.append(value)
        return ast.Name(f"{HOLE}{len(self._inputs) - 1}", ast.Load())
