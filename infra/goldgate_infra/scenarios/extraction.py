"""Turns each assertion of a task's tests into a scenario."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from goldgate_contracts.syntax import Function, parse_module
from goldgate_contracts.tasks import FunctionTask
from goldgate_infra.scenarios.assertions import RESULT, is_assertion, observed_by
from goldgate_infra.scenarios.bodies import TestBody, TestModule, assignments
from goldgate_infra.scenarios.interface import Interface
from goldgate_infra.scenarios.scenario import Check, Scenario, bound_by, is_literal, last_name, names_in, substituted
from goldgate_infra.scenarios.side_effects import side_effect_scenarios
from goldgate_infra.scenarios.slicing import Observation, needed_for, step_of

MAX_TESTS_LENGTH = 300_000
_MAX_ASSERTIONS = 200
_MAX_EARLIER_STATEMENTS = 40
_MAX_SOURCE_LENGTH = 2000
_MAX_HELPER_DEPTH = 2


@lru_cache(maxsize=32)
def scenarios_in(task: FunctionTask) -> tuple[Scenario, ...]:
    """Tests that are too long to read quickly have none, and neither have tests that are a list of inputs."""
    tree = parse_module(task.tests) if len(task.tests) <= MAX_TESTS_LENGTH and task.tests[:1] != "[" else None
    if not tree:
        return ()
    module = TestModule(task, _without_await(tree) if "await " in task.tests else tree)
    interface = Interface(task.problem)
    every = (scenario for body in module.bodies() for scenario in _TestReader(module, interface).scenarios(body))
    found: list[Scenario] = []
    with suppress(RecursionError):  # The tests hold an expression that is nested too deeply to copy.
        found.extend(islice(every, _MAX_ASSERTIONS))
    short = [scenario for scenario in found if len(scenario.source) <= _MAX_SOURCE_LENGTH]
    short += side_effect_scenarios(short, task.problem, interface)
    return tuple({scenario.text: scenario for scenario in short}.values())


class _Path(NamedTuple):
    """The statements that lead to one assertion. The last of them ends in what the assertion observes."""

    statements: list[ast.stmt]
    check: Check


class _TestReader:
    """Follows one test from top to bottom, and notes which of its variables come from the solution."""

    def __init__(self, module: TestModule, interface: Interface) -> None:
        self._module = module
        self._interface = interface
        self._closeness_of = {name: 1 if name in interface.classes else RESULT for name in interface.names}
        self._tables: dict[str, ast.expr] = {}

    def scenarios(self, body: TestBody) -> Iterator[Scenario]:
        for (*earlier, last), check in self._paths(body.statements, depth=0):
            statements = needed_for(last, earlier[-_MAX_EARLIER_STATEMENTS:], self._interface)
            nodes = (node for statement in statements for node in ast.walk(statement))
            if body.needs_instance or any(self._uses_solution(node) for node in nodes):
                steps = tuple(step_of(statement, self._interface) for statement in statements)
                yield Scenario(steps, check, body.test_class, body.needs_instance)

    def _uses_solution(self, node: ast.AST) -> bool:
        name = last_name(node) if isinstance(node, ast.Name | ast.Attribute) else ""
        return name in self._interface.names or name in self._module.functions

    def _paths(self, statements: Sequence[ast.stmt], depth: int, is_shared: bool = False) -> Iterator[_Path]:
        """`is_shared` says that a loop or a helper applies these statements to several cases."""
        earlier: list[ast.stmt] = []
        for statement in statements:
            if isinstance(statement, Function | ast.ClassDef) or not self._asserts(statement):
                self._note(statement)
                earlier.append(statement)
            elif is_assertion(statement):
                for value, check, _ in observed_by(statement, self._closeness, is_shared):
                    yield _Path([*earlier, Observation(value)], check)
                    if check.kind != "raises" and any(isinstance(node, ast.Call) for node in ast.walk(value)):
                        earlier.append(Observation(value))
            elif call := self._call_of_checker(statement):
                yield _Path([*earlier, ast.Expr(call)], Check("helper"))
            elif isinstance(statement, ast.With) and last_name(statement.items[0].context_expr) != "subTest":
                for (*before, last), check in self._paths(statement.body, depth, is_shared):
                    block = needed_for(last, before, self._interface)
                    yield _Path([*earlier, ast.With(statement.items, block, lineno=0)], check)
                rest = [inner for inner in statement.body if not self._asserts(inner)]
                earlier += [ast.With(statement.items, rest, lineno=0)] if rest else []
            elif depth < _MAX_HELPER_DEPTH:
                repeats = is_shared or isinstance(statement, ast.For | ast.Expr)
                for block in self._blocks(statement):
                    for inner, check in self._paths(block, depth + 1, repeats):
                        yield _Path([*earlier, *inner], check)

    def _blocks(self, statement: ast.stmt) -> Iterator[list[ast.stmt]]:
        """Unroll a loop over a table of cases, or write out a call to a helper that asserts."""
        match statement:
            case ast.For(target=target, iter=table, body=body):
                for row in self._module.rows_of(self._tables.get(ast.unparse(table), table)):
                    yield [*assignments(target, row), *body]
            case ast.With() | ast.Try() | ast.If(test=ast.Compare(left=ast.Name("__name__"))):
                yield statement.body
            case ast.Expr(value=ast.Call(args=arguments, keywords=[])) if helper := self._helper(statement):
                names: list[ast.expr] = [ast.Name(parameter.arg, ast.Store()) for parameter in helper.args.args]
                if len(names) == len(arguments):
                    yield [*assignments(ast.Tuple(names), ast.Tuple(arguments)), *helper.body]

    def _helper(self, statement: ast.AST) -> Function | None:
        match statement:
            case ast.Expr(value=ast.Call(func=ast.Name(id=name))) if name != "check" and not name.startswith("test"):
                return self._module.functions.get(name)
        return None

    def _call_of_checker(self, statement: ast.stmt) -> ast.Call | None:
        """A helper is a checker if it is told no expected value: it gives all its parameters to the solution.

        The call comes back with its arguments named, so that the statement's limits can be matched to them.
        """
        match statement:
            case ast.Expr(value=ast.Call(func=name, args=values, keywords=[])) if helper := self._helper(statement):
                parameters = [parameter.arg for parameter in helper.args.args]
                calls = [node for node in ast.walk(helper) if self._interface.is_call(node)]
                given = {used for call in calls for used in names_in(call)}
                if values and len(values) == len(parameters) and given.issuperset(parameters):
                    return ast.Call(name, [], list(map(ast.keyword, parameters, values)))
        return None

    def _asserts(self, statement: ast.stmt) -> bool:
        if is_assertion(statement):
            return True
        helpers = filter(None, map(self._helper, ast.walk(statement)))
        return any(is_assertion(node) for code in (statement, *helpers) for node in ast.walk(code))

    def _note(self, statement: ast.stmt) -> None:
        for call in filter(self._interface.is_call, ast.walk(statement)):
            for argument in ast.iter_child_nodes(call):  # The solution may have changed what it was given.
                if isinstance(argument, ast.Name):
                    self._closeness_of[argument.id] = max(1, self._closeness(argument))
        if isinstance(statement, ast.Assign):
            self._closeness_of |= dict.fromkeys(bound_by(statement), self._closeness(statement.value))
            self._tables |= dict.fromkeys(bound_by(statement), statement.value)

    def _closeness(self, expression: ast.expr) -> int:
        """A literal is farthest from the solution. Then come the tests' own values, its objects, and its results."""
        match expression:
            case ast.Name(id=name):
                return self._closeness_of.get(name, 0)
            case ast.Attribute(value=owner, attr=name):
                return RESULT if name in self._interface.parameters or self._closeness(owner) > 0 else 0
        if is_literal(expression):
            return -1
        parts = (child.value if isinstance(child, ast.keyword) else child for child in ast.iter_child_nodes(expression))
        return max((self._closeness(part) for part in parts if isinstance(part, ast.expr)), default=0)


def _without_await(tree: ast.Module) -> Any:
    """A scenario is not a coroutine, so it runs each awaited call to its end."""

    class Synchronous(ast.NodeTransformer):
        def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> ast.AST:
            if not node.name.startswith(("test", "asyncSetUp")):
                return node
            node.body = [ast.Import([ast.alias("asyncio")]), *map(self.visit, node.body)]
            return node

        def visit_Await(self, node: ast.Await) -> Any:
            return substituted(ast.parse("asyncio.run(call)", mode="eval").body, {"call": self.visit(node.value)})

    return Synchronous().visit(tree)
