"""Reads a task's Python without running it."""

import ast
import warnings
from collections.abc import Iterator

from goldgate_contracts.diffs import changed_lines

# Tasks are full of escapes such as "\d" outside raw strings. Warnings about them would only be noise.
warnings.filterwarnings("ignore", category=SyntaxWarning, module="<unknown>")
warnings.filterwarnings("ignore", category=DeprecationWarning, module="<unknown>")


def parse_module(source: str) -> ast.Module | None:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


Function = ast.FunctionDef | ast.AsyncFunctionDef


def lines_of_node(node: ast.stmt | ast.expr) -> range:
    """Return the numbers of the node's lines, including those of its decorators."""
    first = min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))])
    return range(first, (node.end_lineno or node.lineno) + 1)


def definitions(parent: ast.AST, owner: str = "") -> Iterator[tuple[str, Function]]:
    """Yield each function and method, with the name of its class. Functions inside functions are left out."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, Function):
            yield owner, node
        elif isinstance(node, ast.stmt):
            yield from definitions(node, node.name if isinstance(node, ast.ClassDef) else owner)


def is_plain_test(function: Function) -> bool:
    """Return whether it is a test whose whole body runs when it is called, unlike a generator or a coroutine."""
    yields = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))
    return function.name.startswith("test") and isinstance(function, ast.FunctionDef) and not yields


def changed_definitions(before: str | None, after: str | None) -> list[tuple[str, Function | None]]:
    """Return the definitions that a patch touches. A change outside any function is listed with None."""
    tree = parse_module(after or "")
    changed = changed_lines(before or "", after or "")
    if not tree:
        return []
    touched: list[tuple[str, Function | None]] = []
    for owner, function in definitions(tree):
        if changed & {*lines_of_node(function)}:
            touched.append((owner, function))
            changed -= {*lines_of_node(function)}
    for node in tree.body:
        if changed & {*lines_of_node(node)} and not isinstance(node, ast.Import | ast.ImportFrom):
            inner = node.body if isinstance(node, ast.ClassDef) else [node]
            if any(changed & {*lines_of_node(statement)} for statement in inner):
                touched.append((node.name if isinstance(node, ast.ClassDef) else "", None))
    return touched


def changed_functions(path: str, before: str | None, after: str | None) -> list[str]:
    """Return each changed function as `path:name`. A change outside any function has an empty name."""
    return [f"{path}:{function.name if function else ''}" for _, function in changed_definitions(before, after)]


def functions_of(source: str) -> dict[str, ast.FunctionDef]:
    """Return the top-level functions by name."""
    module = parse_module(source)
    return {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)} if module else {}


def entry_function(source: str | ast.Module, entry_point: str | None) -> Function | None:
    """Return the definition behind an entry point such as `add` or `Solution().add`. A class or a lambda has none."""
    owner, _, name = (entry_point or "").rpartition(".")
    module = parse_module(source) if isinstance(source, str) else source
    found = definitions(module) if module else ()
    by_name = {(class_name, function.name): function for class_name, function in found}
    return by_name.get((owner.partition("(")[0], name))


def parameter_names(function: Function, is_method: bool) -> list[str]:
    """Return the names of the parameters that a caller can pass by position."""
    is_static = any(ast.unparse(decorator) == "staticmethod" for decorator in function.decorator_list)
    names = [parameter.arg for parameter in (*function.args.posonlyargs, *function.args.args)]
    return names[1:] if is_method and not is_static else names


def unittest_classes(source: str) -> list[str]:
    """Return the names of the top-level classes that derive from one of unittest's test cases."""
    module = parse_module(source) if "TestCase" in source else None
    names: list[str] = []
    for node in module.body if module else ():
        bases = [ast.unparse(base) for base in node.bases] if isinstance(node, ast.ClassDef) else []
        if isinstance(node, ast.ClassDef) and any(base.endswith("TestCase") or base in names for base in bases):
            names.append(node.name)
    return names
