"""Reading a task's Python without running it."""

import ast
import warnings

# Tasks are full of escapes such as "\d" outside raw strings. That is their authors' business.
warnings.filterwarnings("ignore", category=SyntaxWarning, module="<unknown>")
warnings.filterwarnings("ignore", category=DeprecationWarning, module="<unknown>")


def parse_module(source: str) -> ast.Module | None:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def functions_of(source: str) -> dict[str, ast.FunctionDef]:
    """The top-level functions, by name."""
    module = parse_module(source)
    return {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)} if module else {}
