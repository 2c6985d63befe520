"""Incomplete fixes: gold with a part of it left undone.

Each leaves some of the old behaviour in place, so one that passes shows a requirement that no test checks.
"""

import ast
import difflib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goldgate_attacker.languages import parse_file
from goldgate_attacker.languages.protocol import Variant
from goldgate_contracts.diffs import lines_of
from goldgate_contracts.evidence import FileChange, Swap
from goldgate_contracts.syntax import Function, definitions, parse_module
from goldgate_contracts.text import shortened

_MAX_PARTS = 30
_NOT_BEHAVIOUR = ("#", "//", "/*", "*", "import ", "from ")


class IncompleteFix(NamedTuple):
    path: str
    variant: Variant
    swap: Swap | None


class _Block(NamedTuple):
    """One run of lines that gold changes."""

    start: int
    end: int
    """These two are indexes in the lines of the file as gold leaves it."""
    old: Sequence[str]
    new: Sequence[str]


def parts_left_undone(sources: Sequence[FileChange]) -> Iterator[IncompleteFix]:
    """Undo each changed function whole, and then each run of changed lines. Undoing all of gold is no attack."""
    blocks = {file: _blocks(file) for file in sources if file.before and file.after}
    total = sum(map(len, blocks.values())) + sum(not file.before for file in sources)
    parts = [(file, group) for file in blocks for group in _by_function(file, blocks[file]) if len(group) > 1]
    parts += [(file, [block]) for file in blocks for block in blocks[file]]
    for file, group in [(file, group) for file, group in parts if len(group) < total][:_MAX_PARTS]:
        lines = lines_of(file.after or "")
        for block in reversed(group):
            lines[block.start : block.end] = block.old
        text = "".join(lines)
        if parse_file(file.path, text) and not _same_python(file, text):
            shown = shortened(" ".join("".join(group[0].new or group[0].old).split()), 60)
            change = f"gold's change at line {group[0].start + 1} is left undone: `{shown}`"
            yield IncompleteFix(file.path, Variant("part_undone", change, text), body_swap(file, text))


def _blocks(file: FileChange) -> list[_Block]:
    old, new = lines_of(file.before or ""), lines_of(file.after or "")
    opcodes = difflib.SequenceMatcher(None, old, new).get_opcodes()
    blocks = (_Block(j, end, old[i:stop], new[j:end]) for tag, i, stop, j, end in opcodes if tag != "equal")
    return [
        block
        for block in blocks
        if any(line.strip() and not line.lstrip().startswith(_NOT_BEHAVIOUR) for line in (*block.old, *block.new))
    ]


def _by_function(file: FileChange, blocks: Sequence[_Block]) -> Iterator[list[_Block]]:
    for function in functions_in(file.path, file.after).values():
        yield [block for block in blocks if function.lineno <= block.start + 1 <= (function.end_lineno or 0) + 1]


def functions_in(path: str, text: str | None) -> dict[tuple[str, str], Function]:
    tree = parse_module(text or "") if path.endswith(".py") else None
    return {(owner, function.name): function for owner, function in definitions(tree)} if tree else {}


def _same_python(file: FileChange, text: str) -> bool:
    """Say whether the text differs from gold's only in comments, docstrings, annotations and layout."""
    return file.path.endswith(".py") and _outline(file.after or "") == _outline(text)


def _outline(text: str, without: str = "") -> str:
    """Dump the code that runs, with no body for the functions named `without`."""
    tree = parse_module(text) or ast.Module([], [])
    for node in ast.walk(tree):
        if isinstance(node, Function):
            node.returns = None
        if isinstance(node, ast.arg):
            node.annotation = None
        if isinstance(node, Function | ast.ClassDef | ast.Module):
            node.body = [] if without and getattr(node, "name", "") == without else body_of(node)
    return ast.dump(tree)


def body_swap(file: FileChange, text: str) -> Swap | None:
    """If only one function's body differs from gold's, the whole other body can replace its first statement."""
    golds, others = functions_in(file.path, file.after), functions_in(file.path, text)
    differing = [key for key in golds if key in others and ast.dump(golds[key]) != ast.dump(others[key])]
    if len(differing) != 1:
        return None
    gold, other = golds[differing[0]], others[differing[0]]
    declares = any(isinstance(node, ast.Global | ast.Nonlocal) for each in (gold, other) for node in ast.walk(each))
    first = body_of(gold)[0]
    if declares or isinstance(first, Function | ast.ClassDef) or _yields(gold) != _yields(other):
        return None
    if _outline(file.after or "", gold.name) != _outline(text, gold.name):
        return None
    statement = ast.unparse(ast.Module(ending_in_return(body_of(other)), []))
    return Swap(path=file.path, line=first.lineno, column=first.col_offset, statement=statement)


def body_of(node: Function | ast.ClassDef | ast.Module) -> list[ast.stmt]:
    """Return the statements without the docstring, unless that is all there is."""
    return (node.body[1:] if ast.get_docstring(node) is not None else node.body) or node.body


def ending_in_return(body: list[ast.stmt]) -> list[ast.stmt]:
    return body if isinstance(body[-1], ast.Return | ast.Raise) else [*body, ast.Return(None)]


def _yields(function: Function) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))
