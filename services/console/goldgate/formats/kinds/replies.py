"""Finds the code of a solution in a model's reply, and joins it to the code that the solver was given."""

import ast
import re
import textwrap
from collections.abc import Collection
from functools import lru_cache

from goldgate.formats.kinds.entry_points import top_level_definitions
from goldgate.formats.kinds.fences import MAX_BLOCKS, Block, after_thought, before_fences, fenced_blocks
from goldgate_contracts.syntax import Function, parse_module

_PYTHON_LABELS = ("", "py", "py3", "python", "python3")
_HEADING = re.compile(r"^(?:async def|def|class) +(\w+)", re.MULTILINE)
FUTURE_IMPORT = re.compile(r"^from __future__ import [\w, ]+(?:#.*)?\n?", re.MULTILINE)


def source_in(reply: str, starter: str, wanted: Collection[str]) -> str:
    """Return the whole source of the solution that a reply gives. `wanted` is the names that it should define."""
    if _is_code(reply, starter):  # Any fence or tag in it belongs to a string.
        return _after_starter(starter, reply)
    answer = after_thought(reply)
    blocks = [block.code for block in fenced_blocks(answer) if _may_be_python(block)][-MAX_BLOCKS:]
    unfenced = before_fences(answer)
    if unfenced.strip() and _is_code(unfenced, starter):  # The prompt may have opened the fence.
        blocks.insert(0, unfenced)
    return _after_starter(starter, _solution_among(blocks, starter, wanted) if blocks else answer)


def _after_starter(starter: str, code: str) -> str:
    """Join the starter to code that either continues it, or defines its function or class anew."""
    if code.startswith(starter):
        return code
    if _is_indented(code) or not _parses(code):
        return _continued(starter, code)
    if not _parses(starter) and not top_level_definitions(code):
        return _continued(starter, code)
    # A whole function may still need the starter's imports and helpers. Python takes future imports only at the top.
    futures = "".join(f"{line.rstrip()}\n" for line in FUTURE_IMPORT.findall(code))
    return f"{futures}{closed(starter)}\n{FUTURE_IMPORT.sub('', code)}"


def _continued(starter: str, code: str) -> str:
    """The code may bring again the indentation that the starter ends with, or the heading of its method."""
    ways = [starter + code, f"{starter}\n{code}"]
    if _HEADING.search(textwrap.dedent(code)):
        ways.append(f"{closed(starter)}\n{code}")
    return next(filter(_parses, ways), ways[0])


def closed(starter: str) -> str:
    """Give a body to code that ends with the heading of a function or a class. Return "" if it is still not valid."""
    if _parses(starter):
        return starter
    deepest = max(len(line) - len(line.lstrip()) for line in starter.split("\n"))
    closed = f"{starter}\n{' ' * (deepest + 4)}pass\n"
    return closed if _parses(closed) else ""


@lru_cache(maxsize=1024)
def _parses(code: str) -> bool:
    """One reply asks this several times of its code and its starter, and a training run has millions of replies."""
    return bool(parse_module(code))


def _is_indented(code: str) -> bool:
    return next((line for line in code.split("\n") if line.strip()), "")[:1].isspace()


def _is_code(text: str, starter: str) -> bool:
    return _parses(text) or bool(starter and _parses(_continued(starter, text)))


def _may_be_python(block: Block) -> bool:
    return block.label in _PYTHON_LABELS or bool(top_level_definitions(block.code))


def _solution_among(blocks: list[str], starter: str, wanted: Collection[str]) -> str:
    """Take the last block that defines what is wanted, with the other blocks that define what it lacks."""
    if len(blocks) == 1 and not _is_indented(blocks[0]):  # Most replies are so, and need no parsing here.
        return blocks[0]
    whole = [textwrap.dedent(block) if _is_indented(block) else block for block in blocks]
    defined = [_implemented(block) for block in whole]
    answers = [index for index, names in enumerate(defined) if not names.isdisjoint(wanted)]
    if not answers:
        bodies = [block for block in blocks if starter and _is_indented(block) and _is_code(block, starter)]
        return (bodies or [block for block, names in zip(whole, defined, strict=True) if names] or blocks)[-1]
    chosen = {answers[-1]}
    while True:
        code = "\n".join(whole[index] for index in sorted(chosen))
        lacking = ({*wanted} | _used_names(code)) - bound_names(code)
        others = (index for index in reversed(range(len(whole))) if index not in chosen)
        supplier = next((index for index in others if lacking & (defined[index] | _imports_only(whole[index]))), None)
        if supplier is None:
            return code
        chosen.add(supplier)


def _implemented(code: str) -> set[str]:
    """Return the names that the code defines, but for those that it only declares with an empty body."""
    readable = closed(code)
    if not readable:  # An answer with a syntax error is still the answer, and no earlier draft stands in for it.
        return set(_HEADING.findall(code))
    return {name for name, node in top_level_definitions(readable).items() if not _is_stub(node)}


def _is_stub(node: ast.stmt) -> bool:
    if isinstance(node, ast.ClassDef):
        return any(isinstance(each, Function) for each in node.body) and all(map(_is_stub, node.body))
    if isinstance(node, Function):
        return all(map(_is_stub, node.body))
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _imports_only(code: str) -> set[str]:
    module = parse_module(code)
    is_imports = module and all(isinstance(node, ast.Import | ast.ImportFrom) for node in module.body)
    return bound_names(code) if is_imports else set()


def _used_names(code: str) -> set[str]:
    module = parse_module(code)
    return {node.id for node in ast.walk(module) if isinstance(node, ast.Name)} if module else set()


def bound_names(code: str) -> set[str]:
    module = parse_module(code)
    names = set[str]()
    for node in ast.walk(module) if module else ():
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.ClassDef(name):
                names.add(name)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                names.add(name)
            case ast.alias(name, alias):
                names.add(alias or name.partition(".")[0])
    return names
