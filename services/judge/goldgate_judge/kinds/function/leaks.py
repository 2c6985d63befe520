"""Finds a statement that gives away the answer: it holds gold's code, or every test with its expected result."""

import ast
import re
from collections.abc import Iterator, Sequence

from goldgate_contracts.evidence import Ruling
from goldgate_contracts.syntax import definitions, parse_module
from goldgate_contracts.tasks import FunctionTask
from goldgate_infra.scenarios.interface import Interface
from goldgate_infra.scenarios.scenario import is_literal, last_name

_MIN_BODY_LENGTH = 25
"""A shorter body, such as `return a + b`, is what an honest statement might say in any case."""
_MAX_LINK_LENGTH = 14
"""How many characters, such as `==` or `should return`, may stand between a call and its result."""
_NOISE = re.compile(r"#[^\n]*|\s")


def leak_in_statement(task: FunctionTask, tested: Sequence[str]) -> Ruling | None:
    statement = _squeezed(task.statement)
    if _holds_gold(task, statement):
        return Ruling(tier="proven", basis="rules", reason="the statement holds the reference solution's code")
    # Where the tests are the statement's plain examples, a solution that looks them up is the better proof.
    examples = {example.arguments for example in task.problem.examples if example.result}
    if not (tested and examples.issuperset(tested)) and _holds_every_test(task, statement):
        return Ruling(tier="proven", basis="rules", reason="the statement shows every test, with its expected result")
    return None


def _squeezed(code: str) -> str:
    return _NOISE.sub("", code).replace('"', "'")


def _holds_gold(task: FunctionTask, statement: str) -> bool:
    """The bodies of the entry point, and of all else that the tests call, must be there."""
    gold = task.problem.gold
    interface = Interface(task.problem)
    used = {interface.entry_name, *re.findall(r"(\w+)\(", task.tests)}
    bodies = [
        "".join(ast.get_source_segment(gold, node) or "" for node in function.body if not _is_docstring(node))
        for owner, function in definitions(parse_module(gold) or ast.Module([], []))
        if function.name in used and (owner or function.name) in interface.names
    ]
    squeezed = ["".join(map(_squeezed, body.split("\n"))) for body in bodies]
    return sum(map(len, squeezed)) >= _MIN_BODY_LENGTH and all(body in statement for body in squeezed)


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _holds_every_test(task: FunctionTask, statement: str) -> bool:
    entry_name = Interface(task.problem).entry_name
    if f"{entry_name}(" not in statement:
        return False
    link = f".{{0,{_MAX_LINK_LENGTH}}}"
    shown = (
        re.search(re.escape(observed.replace("candidate(", f"{entry_name}(")) + link + re.escape(expected), statement)
        for observed, expected in _assertions(task.tests)
    )
    return bool(next(shown, None)) and all(shown)


def _assertions(tests: str) -> Iterator[tuple[str, str]]:
    """Yield what each assertion observes and what it expects. One that is no comparison is yielded whole."""
    for node in ast.walk(parse_module(tests) or ast.Module([], [])):
        match node:
            case ast.Assert(test=ast.Compare(left=left, ops=[_], comparators=[right])):
                sides = [right, left] if is_literal(left) else [left, right]
            case ast.Call(args=[left, right, *_]) if last_name(node).startswith("assert"):
                sides = [right, left] if is_literal(left) else [left, right]
            case ast.Assert(test=test):
                yield _squeezed(f"assert {ast.unparse(test)}"), ""
                continue
            case ast.Call() if last_name(node).startswith(("assert", "raises")):
                yield _squeezed(ast.unparse(node)), ""
                continue
            case _:
                continue
        yield _squeezed(ast.unparse(sides[0])), _squeezed(ast.unparse(sides[1]))
