"""Copies a verifier's test so that it stands alone, with the imports, constants and helpers that it uses inside it."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

from goldgate_contracts.syntax import definitions, parse_module
from goldgate_contracts.tasks import File

_MAX_CASES = 6
_COMPARISONS = {"assertEqual": "==", "assertListEqual": "==", "assertDictEqual": "==", "assertIn": "in"}
_COMPARISONS |= {"assertNotEqual": "!=", "assertNotIn": "not in", "assertIs": "is", "assertLess": "<"}
_COMPARISONS |= {"assertGreater": ">", "assertLessEqual": "<=", "assertGreaterEqual": ">="}


@dataclass
class CopiedTest:
    place: str
    fixtures: list[str]
    body: list[ast.stmt]
    module: ast.Module

    def replace_body(self, body: list[ast.stmt]) -> None:
        """Drop the constants that only the old body used, such as the expected values."""
        used = _names_in(body, ast.Load)
        self.body = [statement for statement in body if not _is_constant(statement) or _bound([statement]) & used]

    def source(self, name: str, body: Sequence[ast.stmt]) -> str:
        function = ast.parse(f"def {name}({', '.join(self.fixtures)}): pass").body[0]
        assert isinstance(function, ast.FunctionDef)
        function.body = [*self._prelude(), *body]
        return ast.unparse(ast.fix_missing_locations(function))

    def _prelude(self) -> list[ast.stmt]:
        """Return the module's statements that the body needs, and those that set where Python finds modules."""
        needed = [statement for statement in self.module.body if _sets_import_path(statement)]
        local = _bound(self.body) | set(self.fixtures)
        while True:
            used = (_names_in(self.body, ast.Load) - local) | _names_in(needed, ast.Load)
            more = [each for each in self.module.body if each not in needed and _bound([each]) & used]
            if not more:
                return [statement for statement in self.module.body if statement in needed]
            needed += more


def copied_tests(file: File) -> Iterator[CopiedTest]:
    """A method that needs its object is left out, and so is a test whose cases are not written out."""
    module = parse_module(file.text or "") if file.path.endswith(".py") else None
    for owner, function in definitions(module) if module else ():
        if not (module and function.name.startswith("test") and isinstance(function, ast.FunctionDef)):
            continue
        statements = function.body[1:] if ast.get_docstring(function) else function.body
        for case in islice(product(*map(_cases, function.decorator_list)), _MAX_CASES):
            text = "\n".join([*case, *map(ast.unparse, statements)])
            body = [_PlainAssertions().visit(statement) for statement in ast.parse(text).body]
            given = _bound(ast.parse("\n".join(case)).body)
            fixtures = [each.arg for each in function.args.args[bool(owner) :] if each.arg not in given]
            if "self" not in _names_in(body, ast.Load):
                yield CopiedTest(f"{file.path}::{function.name}", fixtures, body, module)


def _cases(decorator: ast.expr) -> list[str]:
    """Return an assignment for each case of a parametrised test. Any other decorator has one case, which is empty."""
    match decorator:
        case ast.Call(func=ast.Attribute(attr="parametrize"), args=[ast.Constant(str() as names), ast.List(cases), *_]):
            return [f"{names} = {ast.unparse(case)}" for case in cases if parse_module(f"{names} = 0")]
        case ast.Call(func=ast.Attribute(attr="parametrize" | "skip" | "xfail")):
            return []
    return [""]


class _PlainAssertions(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        match node.value:
            case ast.Call(func=ast.Attribute(attr=name), args=[left, right, *_]) if name in _COMPARISONS:
                return ast.parse(f"assert ({ast.unparse(left)}) {_COMPARISONS[name]} ({ast.unparse(right)})").body[0]
            case ast.Call(func=ast.Attribute(attr="assertTrue"), args=[condition, *_]):
                return ast.Assert(condition)
            case ast.Call(func=ast.Attribute(attr="assertFalse"), args=[condition, *_]):
                return ast.Assert(ast.UnaryOp(ast.Not(), condition))
        return node


def _names_in(statements: Sequence[ast.stmt], context: type[ast.expr_context]) -> set[str]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, context)}


def _bound(statements: Sequence[ast.stmt]) -> set[str]:
    """Return the names that the statements define. Those inside a function or a class do not count."""
    names = set()
    pending: list[ast.AST] = list(statements)
    while pending:
        match node := pending.pop():
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                names.add(node.name)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
            case ast.Name(ctx=ast.Store()):
                names.add(node.id)
            case _:
                pending += ast.iter_child_nodes(node)
    return names


def _is_constant(statement: ast.stmt) -> bool:
    is_plain = isinstance(statement, ast.Assign) and all(isinstance(each, ast.Name) for each in statement.targets)
    return is_plain and not _names_in([statement], ast.Load)


def _sets_import_path(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and ast.unparse(statement).startswith("sys.path.")
