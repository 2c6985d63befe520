"""Lists the tests in a test module, each as plain statements.

What a framework would do around a test is written into its statements: set-up, fixtures, parameters and patches.
"""

import ast
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from goldgate_contracts.syntax import Function
from goldgate_contracts.tasks import FunctionTask
from goldgate_infra.scenarios.scenario import last_name, names_in, substituted

MAX_ROWS = 30
"""How many rows of a table of test cases are used."""
_SET_UP = "setUp", "setup_method", "asyncSetUp"


class TestBody(NamedTuple):
    statements: list[ast.stmt]
    test_class: str = ""
    needs_instance: bool = False


class TestModule:
    def __init__(self, task: FunctionTask, tree: ast.Module) -> None:
        self._task = task
        self._tree = tree
        self.functions = {node.name: node for node in tree.body if isinstance(node, Function)}
        self.constants = {last_name(node.targets[0]): node.value for node in tree.body if isinstance(node, ast.Assign)}

    def bodies(self) -> Iterator[TestBody]:
        definitions = Function | ast.ClassDef | ast.Import | ast.ImportFrom
        yield TestBody([node for node in self._tree.body if not isinstance(node, definitions)])
        for node in self._tree.body:
            match node:
                case ast.FunctionDef(name="check", args=ast.arguments(args=[candidate])):
                    entry_point = ast.parse(self._task.problem.entry_point or "None", mode="eval").body
                    yield TestBody(substituted(node, {candidate.arg: entry_point}).body)
                case ast.FunctionDef() | ast.AsyncFunctionDef() if node.name.startswith("test"):
                    yield from map(TestBody, self._expanded(node))
                case ast.ClassDef() if node.name in (self._task.test_classes or [node.name]):
                    yield from self._methods(node)

    def rows_of(self, table: ast.expr) -> list[ast.expr]:
        """Return the items of a list that is written out, or of a constant of the module that is one."""
        table = self.constants.get(table.id, table) if isinstance(table, ast.Name) else table
        return table.elts[:MAX_ROWS] if isinstance(table, ast.List | ast.Tuple) else []

    def _methods(self, test_class: ast.ClassDef) -> Iterator[TestBody]:
        """The set-up becomes part of a test where it only assigns attributes, so that its inputs can be varied too."""
        methods = {node.name: node for node in test_class.body if isinstance(node, Function)}
        set_up = [statement for name in _SET_UP if name in methods for statement in methods[name].body]
        variables: dict[str, ast.expr] = {
            f"self.{node.attr}": ast.Name(node.attr)
            for node in ast.walk(test_class)
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and last_name(node.value) == "self"
        }
        does_more = any(name.lower().replace("_", "").startswith(("teardown", "setupclass")) for name in methods)
        inherits = any(not last_name(base).endswith("TestCase") for base in test_class.bases)
        for method in (method for name, method in methods.items() if name.startswith("test")):
            for statements in self._expanded(method):
                whole = ast.Module([*set_up, *statements], [])
                clashes = set(names_in(whole)) & {last_name(variable) for variable in variables.values()}
                inlined = substituted(whole, variables)
                if does_more or inherits or clashes or _uses_instance(inlined):
                    yield TestBody(statements, test_class.name, needs_instance=True)
                else:
                    yield TestBody(inlined.body, test_class.name)

    def _expanded(self, test: Function) -> Iterator[list[ast.stmt]]:
        """Yield the test's statements once for each row of its parameters."""
        parameters = [parameter.arg for parameter in test.args.args if parameter.arg != "self"]
        body = test.body
        tables = []
        for decorator in reversed(test.decorator_list):
            match decorator:
                case ast.Call(args=[names, rows, *_]) if last_name(decorator) == "parametrize":
                    tables.append([assignments(_target(names), _row(row)) for row in self.rows_of(rows)])
                case ast.Call() if "patch" in ast.unparse(decorator.func):
                    mock = ast.Name(parameters.pop(0), ast.Store()) if parameters and _passes_mock(decorator) else None
                    body = [ast.With([ast.withitem(decorator, mock)], body, lineno=0)]
                case _ if last_name(decorator).startswith(("skip", "xfail", "expectedFailure")):
                    return
        fixtures = list(self._fixtures(parameters, seen=set()))
        for chosen in islice(product(*tables), MAX_ROWS):
            yield [*fixtures, *(assignment for row in chosen for assignment in row), *body]

    def _fixtures(self, names: Sequence[str], seen: set[str]) -> Iterator[ast.stmt]:
        for name in names:
            fixture = self.functions.get(name)
            if name in seen or not fixture or "fixture" not in map(last_name, fixture.decorator_list):
                continue
            seen.add(name)
            yield from self._fixtures([parameter.arg for parameter in fixture.args.args], seen)
            for statement in fixture.body:
                match statement:
                    case ast.Return(value=ast.expr() as value) | ast.Expr(value=ast.Yield(value=ast.expr() as value)):
                        if ast.unparse(value) != name:
                            yield from assignments(ast.Name(name, ast.Store()), value)
                        break
                yield statement


def assignments(target: ast.expr, value: ast.expr) -> list[ast.stmt]:
    """Assign a row of a table to its names, with one statement for each name where that is possible."""
    sequences = ast.Tuple | ast.List
    if isinstance(target, sequences) and isinstance(value, sequences) and len(target.elts) == len(value.elts):
        return [statement for pair in zip(target.elts, value.elts, strict=True) for statement in assignments(*pair)]
    return [ast.Assign([target], value, lineno=0)]


def _target(names: ast.expr) -> ast.expr:
    """pytest takes the names of the parameters as one string with commas, or as a list of strings."""
    texts = [str(node.value) for node in ast.walk(names) if isinstance(node, ast.Constant)]
    targets: list[ast.expr] = [ast.Name(name, ast.Store()) for name in ",".join(texts).replace(",", " ").split()]
    return targets[0] if len(targets) == 1 else ast.Tuple(targets, ast.Store())


def _row(row: ast.expr) -> ast.expr:
    if isinstance(row, ast.Call) and last_name(row) == "param":
        return row.args[0] if len(row.args) == 1 else ast.Tuple(row.args, ast.Load())
    return row


def _passes_mock(patch: ast.Call) -> bool:
    """A patch hands its mock to the test, unless it is told what to put in place."""
    name = last_name(patch)
    has_replacement = len(patch.args) > (2 if name == "object" else 1) or "new" in (each.arg for each in patch.keywords)
    return name in ("patch", "object") and not has_replacement


def _uses_instance(tree: ast.AST) -> bool:
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    used = (node.attr for node in attributes if isinstance(node.value, ast.Name) and node.value.id == "self")
    return any(not name.startswith(("assert", "fail", "subTest")) for name in used)
