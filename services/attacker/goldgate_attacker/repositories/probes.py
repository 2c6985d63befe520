"""Probes for a repository task: its own tests with a literal changed, and the tests nearby that it does not run."""

import ast
import copy
import random
import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice, zip_longest
from typing import NamedTuple

from goldgate_attacker.repositories.literals import variations
from goldgate_contracts.diffs import changed_lines
from goldgate_contracts.evidence import FileChange
from goldgate_contracts.jobs import ProposeTests
from goldgate_contracts.probes import Probe
from goldgate_contracts.syntax import (
    Function,
    changed_definitions,
    changed_functions,
    definitions,
    is_plain_test,
    lines_of_node,
    parse_module,
)
from goldgate_contracts.text import shortened

MAX_VARIED, MAX_RELATED, _MAX_OWN = 250, 250, 12
_ASSERTING = re.compile(r"assert|raises$|warns$|match_lines")
_EQUALITY = re.compile(r"assert\w*Equals?$")


class Test(NamedTuple):
    file: str
    owner: str
    function: Function
    new_lines: set[int]
    """Those of its file that the task adds."""
    last_line: int
    """Of the last test beside it. Copies go there, so that those of several tests run in turns."""


def propose_tests(job: ProposeTests, chance: random.Random) -> list[Probe]:
    numbers = count()
    own = sorted(_own_tests(job.tests, job.fail_to_pass), key=lambda test: not _is_new(test))[:_MAX_OWN]
    watched = [name for each in job.sources for name in changed_functions(each.path, each.before, each.after)]
    returns = tuple(name for name in watched if not name.endswith(":"))
    constants = [value for each in job.sources for value in _changed_constants(each)]
    varied = chain.from_iterable(zip_longest(*(_varied(_new_part(test), constants, chance) for test in own)))
    return [
        *(_probe(test, "own", next(numbers), returns=returns) for test in own),
        *(_probe(test, "varied", next(numbers), change) for test, change in islice(filter(None, varied), MAX_VARIED)),
        *(_probe(test, "related", next(numbers)) for test in _related(job)[:MAX_RELATED]),
    ]


def _tests_in(path: str, text: str | None, new_lines: set[int]) -> Iterator[Test]:
    tree = parse_module(text or "") if path.endswith(".py") else None
    tests = [(owner, function) for owner, function in definitions(tree) if is_plain_test(function)] if tree else []
    last_lines = {(owner, function.col_offset): function.end_lineno or 0 for owner, function in tests}
    for owner, function in tests:
        yield Test(path, owner, function, new_lines, last_lines[owner, function.col_offset])


def _is_new(test: Test) -> bool:
    return bool(test.new_lines & {*lines_of_node(test.function)})


def _own_tests(files: Sequence[FileChange], fail_to_pass: Sequence[str]) -> Iterator[Test]:
    named = {word for test in fail_to_pass for word in re.findall(r"\w+", test)}
    for file in files:
        for test in _tests_in(file.path, file.after, changed_lines(file.before or "", file.after or "")):
            if _is_new(test) or test.function.name in named:
                yield test


def _related(job: ProposeTests) -> list[Test]:
    """Those that name what gold changes come first."""
    changed = [each for source in job.sources for each in changed_definitions(source.before, source.after)]
    names = {name.lower() for owner, function in changed for name in (owner, function.name if function else "") if name}

    def mentions(test: Test) -> int:
        words = {word for node in ast.walk(test.function) for word in vars(node).values() if isinstance(word, str)}
        return len(names & {word.lower() for word in words})

    files = (_tests_in(file.path, file.text, set()) for file in job.related)
    return sorted(filter(None, chain.from_iterable(zip_longest(*files))), key=lambda test: -mentions(test))


def _changed_constants(source: FileChange) -> list[object]:
    changed, tree = changed_lines(source.before or "", source.after or ""), parse_module(source.after or "")
    nodes = ast.walk(tree) if tree else ()
    values = (node.value for node in nodes if isinstance(node, ast.Constant) and node.lineno in changed)
    return [value for value in values if isinstance(value, str) and len(value) < 40]


def _new_part(test: Test) -> Test:
    """A long test that gained a few assertions keeps only those."""
    if not _is_new(test):
        return test
    function = copy.copy(test.function)
    fresh = [each for each in function.body if not _is_assertion(each) or test.new_lines & {*lines_of_node(each)}]
    function.body = fresh if any(_is_assertion(node) for each in fresh for node in ast.walk(each)) else function.body
    return test._replace(function=function)


def _varied(test: Test, constants: Sequence[object], chance: random.Random) -> Iterator[tuple[Test, str]]:
    """One literal at a time, changed wherever the test spells it, so that an expectation often stays true."""
    inputs = {ast.dump(node): node for node in _inputs(test.function)}
    neighbours = [*constants, *(node.value for node in inputs.values() if isinstance(node, ast.Constant))]
    options = [[(old, new) for new in variations(old, neighbours, chance)] for old in inputs.values()]
    for choices in options:
        chance.shuffle(choices)
    chance.shuffle(options)
    options.sort(key=lambda choices: not (choices and choices[0][0].lineno in test.new_lines))
    for old, new in filter(None, chain.from_iterable(zip_longest(*options))):
        function = copy.deepcopy(test.function)
        _Replace(old, new).visit(function)
        yield test._replace(function=function), f"{_brief(old)} changed to {_brief(new)}"


def _inputs(node: ast.AST) -> Iterator[ast.expr]:
    """Not what an assertion expects, nor a decorator's settings, nor a docstring."""
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.FunctionDef(decorator_list=decorators, body=body):
            tables = [each.args[1] for each in decorators if isinstance(each, ast.Call) and _is_table(each)]
            children = [*(row for table in tables for row in ast.iter_child_nodes(table)), *body]
        case ast.Expr(value=ast.Constant()) | ast.JoinedStr():
            return
        case ast.Assert(test=ast.Compare(left=left, ops=[ast.Eq() | ast.Is()])):
            children = [left]
        case ast.Call(args=[first, second, *_]) if _EQUALITY.match(_name(node)):
            children = [second if _is_literal(first) else first]
        case ast.withitem(context_expr=ast.Call() as call) if (
            _ASSERTING.search(_name(call)) or _name(call) == "subTest"
        ):
            return
    if isinstance(node, ast.expr):
        yield node
    for child in children:
        yield from _inputs(child)


class _Replace(ast.NodeTransformer):
    def __init__(self, old: ast.expr, new: ast.expr) -> None:
        self._kind, self._old, self._new = type(old), ast.dump(old), new

    def visit(self, node: ast.AST) -> ast.AST:
        same = isinstance(node, self._kind) and ast.dump(node) == self._old
        return self._new if same else node if isinstance(node, ast.JoinedStr) else self.generic_visit(node)


class _Instrument(ast.NodeTransformer):
    """Wraps each assertion, so that it is recorded and the test goes on."""

    def __init__(self) -> None:
        self.sites: list[str] = []

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.expr):
            return node
        if not (isinstance(node, ast.stmt) and _is_assertion(node)):
            return self.generic_visit(node)
        self.sites.append(_brief(node, 200))
        match node:
            case ast.Assert(test=ast.Compare(ops=[ast.Eq() | ast.Is()]) as comparison):
                comparison.left = _seen(comparison.left)
            case ast.Expr(value=ast.Call(args=[first, _, *_]) as call) if _EQUALITY.match(_name(call)):
                actual = int(_is_literal(first))
                call.args[actual] = _seen(call.args[actual])
        return _with(f"goldgate.check({len(self.sites) - 1})", [node])


def _probe(test: Test, origin: str, number: int, change: str = "", returns: tuple[str, ...] = ()) -> Probe:
    function, name, instrument = copy.deepcopy(test.function), f"p{number:04}", _Instrument()
    body = [instrument.visit(each) for each in function.body[ast.get_docstring(function) is not None :]]
    opening = f"Probe({name!r}{f', returns={returns!r}' if returns else ''}) as goldgate"
    function.body = [*ast.parse("from goldgate_probe import Probe").body, _with(opening, body or [ast.Pass()])]
    function.name = f"test_{number:04}_goldgate_{function.name.removeprefix('test').lstrip('_')}"
    fields = {
        "source": textwrap.indent(ast.unparse(ast.fix_missing_locations(function)), " " * function.col_offset),
        "test": "::".join(filter(None, [test.owner, test.function.name])),
        "line": test.last_line,
        "sites": instrument.sites,
    }
    return Probe.model_validate(fields | {"id": name, "origin": origin, "file": test.file, "change": change})


def _is_assertion(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Call() as call) | ast.With(items=[ast.withitem(context_expr=ast.Call() as call)]):
            return bool(_ASSERTING.search(_name(call)))
    return isinstance(node, ast.Assert)


def _with(opening: str, body: list[ast.AST]) -> ast.stmt:
    statement = ast.parse(f"with {opening}: pass").body[0]
    vars(statement)["body"] = body
    return statement


def _seen(value: ast.expr) -> ast.expr:
    if isinstance(value, ast.Starred):
        return value
    return ast.Call(ast.Attribute(ast.Name("goldgate", ast.Load()), "see", ast.Load()), [value], [])


def _name(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _is_table(decorator: ast.Call) -> bool:
    return _name(decorator) == "parametrize" and len(decorator.args) > 1


def _is_literal(node: ast.expr) -> bool:
    return not any(isinstance(part, ast.Call | ast.Name) for part in ast.walk(node))


def _brief(node: ast.AST, length: int = 60) -> str:
    return shortened(" ".join(line.strip() for line in ast.unparse(node).split("\n")), length)
