"""Turns a test into a probe: a copy that records what each assertion sees, and goes on when one fails."""

import ast
import pickle
import textwrap
from typing import NamedTuple

from goldgate_attacker.kinds.repository.assertions import actual_position, is_assertion
from goldgate_attacker.kinds.repository.examples import bound_names
from goldgate_contracts.probes import Origin, Probe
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
    made_negative: bool = False
    has_steps: bool = False
    """Whether it is a script without expectations, so that each of its statements is watched."""

    def sibling(self, name: str, body: list[ast.stmt], change: str = "") -> "ExistingTest":
        """Return a script that runs as a new test beside this one, and so with the project set up."""
        function = ast.parse(f"def test_{name}({'self' if self.owner else ''}): pass").body[0]
        assert isinstance(function, ast.FunctionDef)
        function.body = body
        function.col_offset = self.function.col_offset
        return self._replace(function=function, new_lines=set(), change=change, has_steps=True)


def as_probe(test: ExistingTest, origin: Origin, number: int, watched: tuple[str, ...] = ()) -> Probe:
    """The probe also records what the `watched` functions return. Each is given as `path:name`."""
    probe_id = f"p{number:04}"
    function = copy_of(test.function)
    statements = function.body if ast.get_docstring(function) is None else function.body[1:]
    recorder = _RecordAssertions()
    body = list(map(recorder.step if test.has_steps else recorder.statement, statements))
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
        made_negative=test.made_negative,
        sites=tuple(recorder.assertions),
    )


def copy_of(function: Function) -> Function:
    """Return a deep copy. On a syntax tree, pickle is several times faster than `copy.deepcopy`."""
    duplicate: Function = pickle.loads(pickle.dumps(function))
    return duplicate


def can_move(expression: ast.expr, function: Function) -> bool:
    """Say whether the expression uses no name that means something only inside the function."""
    parameters = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
    local = parameters.union(*map(bound_names, function.body))
    return not any(isinstance(node, ast.Name) and node.id in local for node in ast.walk(expression))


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

    def step(self, node: ast.stmt) -> ast.stmt:
        if is_assertion(node):
            return self.statement(node)
        self.assertions.append(one_line(node, 200))
        match node:
            case ast.Expr(value=ast.Call(func=ast.Name(id="print" | "pprint"), args=[*_, printed])):
                node.value = _seen(printed)
            case ast.Expr() | ast.Assign():
                node.value = _seen(node.value)
        return _with_block(f"goldgate.step({len(self.assertions) - 1})", [node])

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
