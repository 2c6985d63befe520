"""Groups solutions that are near copies of one another, so that a mistake which was copied is not counted twice."""

import ast
import builtins
import keyword
import re
from collections.abc import Sequence

from goldgate_contracts.syntax import parse_module

_ALIKE = 0.85
"""Two solutions are near copies if they share this much of their runs of tokens."""
_RUN_LENGTH = 3
_TOKEN = re.compile(r"\.?\w+|\S")
_FIXED_WORDS = {*keyword.kwlist, *vars(builtins)}

Shape = frozenset[tuple[str, ...]]


def lineages(texts: Sequence[str], are_scripts: bool = False) -> list[int]:
    """Give each text the position of the first that it is a near copy of, or its own."""
    founders: dict[int, Shape] = {}
    found = []
    for position, shape in enumerate(_shape(_working_code(text, are_scripts)) for text in texts):
        founder = next((earlier for earlier, other in founders.items() if _are_alike(shape, other)), position)
        founders.setdefault(founder, shape)
        found.append(founder)
    return found


def _are_alike(one: Shape, other: Shape) -> bool:
    return len(one & other) >= _ALIKE * len(one | other)


def _shape(text: str) -> Shape:
    """Comments, layout and the choice of names make no solution a new one."""
    tokens = ["name" if token.isidentifier() and token not in _FIXED_WORDS else token for token in _TOKEN.findall(text)]
    return frozenset(tuple(tokens[at : at + _RUN_LENGTH]) for at in range(len(tokens)))


def _working_code(text: str, is_script: bool) -> str:
    """Return Python without its docstrings, annotations, imports and demonstrations, and any other text as it is."""
    module = parse_module(text)
    if module is None:
        return text
    if not is_script:
        module.body = [node for node in module.body if not isinstance(node, ast.Expr | ast.If | ast.Assert)]
    for node in ast.walk(module):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [statement for statement in node.body if not _does_no_work(statement)]
            if isinstance(node, ast.FunctionDef):
                node.returns = None
    try:
        return ast.unparse(module)
    except RecursionError:
        return text


def _does_no_work(statement: ast.stmt) -> bool:
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_docstring or isinstance(statement, ast.Import | ast.ImportFrom)
