"""Turns a test into a probe: a copy that records what each assertion sees, and goes on when one fails."""

import ast
import pickle
import textwrap
from typing import Literal, NamedTuple

from goldgate_attacker.kinds.repository.assertions import actual_position, is_assertion
from goldgate_contracts.probes import Probe
from goldgate_contracts.syntax import Function
from goldgate_contracts.text import shortened


class ExistingTest(NamedTuple):
    file: str
    owner: str
    """The name of the test's class, or "" if it has none."""
    function: Function
    new_lines: set[int]
    """The lines of the test's file that the task adds."""
    last_line: int
    """Where the last test of its class or module ends. All copies go there, so that they run in numbered order."""
    change: str = ""
    """How the function was varied, if it was."""


def as_probe(
    test: ExistingTest, origin: Literal["own", "varied", "related"], number: int, watched: tuple[str, ...] = ()
) -> Probe:
    """The probe also records what the `watched` functions return. Each is given as `path:name`."""
    probe_id = f"p{number:04}"
    function = copy_of(test.function)
    statements = function.body if ast.get_docstring(function) is None else function.body[1:]
    recorder = _RecordAssertions()
    body = [recorder.statement(statement) for statement in statements]
    arguments = f"{probe_id!r}, returns={watched!r}" if watched else repr(probe_id)
    function.body = [
        ast.ImportFrom("goldgate_probe", [ast.alias("Probe")], level=0),
        _with_block(f"Probe({arguments}) as goldgate", body or [ast.Pass()]),
    ]
    function.name = f"test_{number:04}_goldgate_{function.name.removeprefix('test').lstrip('_')}"
    return Probe(
        id=probe_id,
        origin=origin,
        file=test.file,
        line=test.last_line,
        source=textwrap.indent(ast.unparse(function), " " * function.col_offset),
        test=f"{test.owner}::{test.function.name}" if test.owner else test.function.name,
        change=test.change,
        sites=tuple(recorder.assertions),
    )


def copy_of(function: Function) -> Function:
    """Return a deep copy. On a syntax tree, pickle is several times faster than `copy.deepcopy`."""
    duplicate: Function = pickle.loads(pickle.dumps(function))
    return duplicate


def one_line(node: ast.AST, length: int = 60) -> str:
    return shortened(" ".join(line.strip() for line in ast.unparse(node).split("\n")), length)


class _RecordAssertions(ast.NodeTransformer):
    """Wraps each assertion in `goldgate.check`, and the value that it compares in `goldgate.see`."""

    def __init__(self) -> None:
        self.assertions: list[str] = []

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.stmt):
            return self.statement(node)
        return node if isinstance(node, ast.expr) else self.generic_visit(node)

    def statement(self, node: ast.stmt) -> ast.stmt:
        if isinstance(node, Function | ast.ClassDef):
            return node
        if not is_assertion(node):
            self.generic_visit(node)
            return node
        self.assertions.append(one_line(node, 200))
        match node:
            case ast.Assert(test=ast.Compare(ops=[ast.Eq() | ast.Is()]) as comparison):
                comparison.left = _seen(comparison.left)
            case ast.Expr(value=ast.Call() as call) if (position := actual_position(call)) is not None:
                call.args[position] = _seen(call.args[position])
        return _with_block(f"goldgate.check({len(self.assertions) - 1})", [node])


def _with_block(context: str, body: list[ast.stmt]) -> ast.With:
    block = ast.parse(f"with {context}: pass").body[0]
    assert isinstance(block, ast.With)
    block.body = body
    return block


def _seen(value: ast.expr) -> ast.expr:
    if isinstance(value, ast.Starred):
        return value
    return ast.Call(ast.Attribute(ast.Name("goldgate", ast.Load()), "see", ast.Load()), [value], [])
