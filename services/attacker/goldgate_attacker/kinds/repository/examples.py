"""Finds the Python that a statement shows: interactive sessions, blocks of code, and calls in its sentences."""

import ast
import builtins
import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from goldgate_contracts.syntax import Function, parse_module

_PROMPT = re.compile(r"\s*(?:>>>|\.\.\.:?|In \[\d+\]:)(?: |$)")
_NOT_CODE = re.compile(r"\s*(?:Out\[\d+\]:|File \".*\", line \d+)")
_CALL_START = re.compile(r"(?<![\w.])[A-Za-z_][\w.]*\(")
_QUOTED = re.compile(r"""(?<!\w)(["'`])([^"'`\n]{1,60})\1(?!\w)""")
_NUMBER = re.compile(r"(?<![\w.#/-])\d{1,9}(?![\w/-]|\.\d)")
_MAX_LINES = 400
_MAX_LINES_OF_A_STATEMENT = 40
_MAX_LINE_LENGTH = 2000
_MAX_STATEMENTS = 60
_MAX_CALLS_NESTED = 8
_MAX_NODES = 400
"""A larger statement may be too deep for Python to copy or to write out again."""


def example_code(statement: str) -> list[ast.stmt]:
    """Return the statements in their order. Statements seldom mark their code, so whatever parses is a candidate."""
    lines = [line.expandtabs(4).rstrip() for line in statement.splitlines() if len(line) < _MAX_LINE_LENGTH]
    code = []
    for node in filter(_can_stand_alone, _statements(lines[:_MAX_LINES])):
        code.append(node)
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test") and not node.args.args:
            code += ast.parse(f"{node.name}()").body
    return code[:_MAX_STATEMENTS]


def example_values(statement: str) -> list[str | int | float]:
    """Return the values that the statement spells out, in its code or between quotes in its sentences."""
    nodes = (node for code in example_code(statement) for node in ast.walk(code))
    in_code = [node.value for node in nodes if isinstance(node, ast.Constant)]
    in_prose = [*(text for _, text in _QUOTED.findall(statement)), *map(int, _NUMBER.findall(statement))]
    values = (value for value in (*in_code, *in_prose) if isinstance(value, str | int | float))
    return list(dict.fromkeys(value for value in values if not isinstance(value, bool)))


def with_imports(code: Sequence[ast.stmt], known: Collection[str], modules: Sequence[str]) -> list[ast.stmt]:
    """Make the code fit for a function's body, by importing the names that it takes for granted.

    `known` are the names that its file defines. Each other name is looked for in `modules`, of which the last wins.
    A function cannot hold a star import, so the module of such an import joins those.
    """
    stars = [node for node in code if isinstance(node, ast.ImportFrom) and node.names[0].name == "*"]
    body = [node for node in code if node not in stars]
    names = [node.id for statement in body for node in ast.walk(statement) if isinstance(node, ast.Name)]
    defined = {*known, *dir(builtins), *(name for statement in body for name in bound_names(statement))}
    imports = [
        ast.parse(f"from {module} import {name}").body[0]
        for name in dict.fromkeys(names)
        if name not in defined
        for module in dict.fromkeys([*modules, *(star.module for star in stars if star.module)])
    ]
    return [*imports, *body]


def bound_names(statement: ast.stmt) -> set[str]:
    if isinstance(statement, Function | ast.ClassDef):
        return {statement.name}
    names = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names


def _statements(lines: Sequence[str]) -> Iterator[ast.stmt]:
    """A session lasts from a prompt to the next blank line or fence."""
    at = 0
    in_session = False
    while at < len(lines):
        line = lines[at]
        is_prompted = bool(_PROMPT.match(line))
        in_session = is_prompted or (in_session and bool(line.strip(" `")))
        if _NOT_CODE.match(line):
            at += 2 if "File" in line else 1  # A traceback quotes one line of the project after each place.
        elif found := _statement_at(lines[at : at + _MAX_LINES_OF_A_STATEMENT], is_prompted):
            length, code = found
            is_other_text = _may_be_output if in_session else _may_be_prose
            yield from (node for node in code if is_prompted or not is_other_text(node))
            at += length
        else:
            yield from () if in_session else _calls_in(line)
            at += 1


def _statement_at(lines: Sequence[str], is_prompted: bool) -> tuple[int, list[ast.stmt]] | None:
    """Return the code that begins on the first line, with all of its indented block, and its number of lines."""
    if not lines[0].strip():
        return None
    code = [_PROMPT.sub("", line, count=1) if _PROMPT.match(line) else line for line in lines]
    longest = None
    for length in range(1, len(code) + 1):
        if is_prompted and not _PROMPT.match(lines[length - 1]):
            break
        module = parse_module(textwrap.dedent("\n".join(code[:length])))
        if module and any(node.lineno > 1 and not getattr(node, "decorator_list", ()) for node in module.body[1:]):
            break
        if module and (not module.body or len({node.lineno for node in module.body}) > 1):
            break
        if module:
            longest = length, module.body
    return longest


def _may_be_output(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr | ast.AnnAssign)


def _may_be_prose(node: ast.stmt) -> bool:
    """A single word, a number or `Note: this` parses too."""
    if isinstance(node, ast.AnnAssign):
        return node.value is None
    return isinstance(node, ast.Expr) and not any(
        isinstance(part, ast.Call | ast.Attribute | ast.BinOp) for part in ast.walk(node)
    )


def _calls_in(sentence: str) -> Iterator[ast.stmt]:
    """Yield the calls that have a literal among their arguments. `name()` is only how prose names a function."""
    end = 0
    for start in (match.start() for match in _CALL_START.finditer(sentence)):
        for close in islice(re.finditer(r"\)", sentence[start:]), _MAX_CALLS_NESTED) if start >= end else ():
            module = parse_module(sentence[start : start + close.end()])
            if module and any(isinstance(node, ast.Constant) for node in ast.walk(module)):
                end = start + close.end()
                yield module.body[0]
            if module:
                break


def _can_stand_alone(statement: ast.stmt) -> bool:
    """A piece of a method, or a proposed fix that patches the project, is no example."""
    if len(list(ast.walk(statement))) > _MAX_NODES:
        return False
    if isinstance(statement, Function | ast.ClassDef):
        return not any(isinstance(node, ast.Nonlocal) for node in ast.walk(statement))
    for node in ast.walk(statement):
        match node:
            case ast.Name(id="self" | "cls" | "exit" | "quit" | "input" | "breakpoint" | "help"):
                return False
            case ast.Attribute(value=ast.Name(id=name), ctx=ast.Store()) if name[0].isupper():
                return False
            case ast.ImportFrom(module="__future__") | ast.Global() | ast.Nonlocal() | ast.Raise():
                return False
            case ast.Return() | ast.Yield() | ast.YieldFrom() | ast.Await() | ast.AsyncFor() | ast.AsyncWith():
                return False
            case ast.Break() | ast.Continue():
                return False
    return True
