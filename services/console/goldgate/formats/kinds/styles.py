"""Tells which grader runs a row's tests, for formats that do not say."""

import ast
from collections.abc import Iterator

from goldgate_contracts.syntax import Function, parse_module
from goldgate_contracts.tasks import Grader

_UNITTEST_RUNNERS = {"main", "TextTestRunner", "TestProgram"}


def grader_for(tests: str) -> Grader:
    """Tests that only define what a runner would collect need that runner. Any others run as a script."""
    module = parse_module(tests)
    if not module or _starts_unittest(module):
        return "script"
    used = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
    functions = [node for node in module.body if isinstance(node, Function)]
    classes = [node for node in module.body if isinstance(node, ast.ClassDef)]
    cases = _test_cases(classes)
    collected = {function.name for function in functions if function.name.startswith("test")}
    collected |= {node.name for node in classes if node.name.startswith("Test") and _has_tests(node)} - cases
    called = set(_called_names(module))
    if collected and collected.isdisjoint(used if collected <= {each.name for each in functions} else called):
        return "pytest"
    if any(node.name in cases and _has_tests(node) for node in classes) and cases.isdisjoint(called):
        return "unittest"
    if "check" not in used and any(each.name == "check" and len(each.args.args) == 1 for each in functions):
        return "human-eval"
    return "script"


def _test_cases(classes: list[ast.ClassDef]) -> set[str]:
    """Return the names of the classes that derive from one of unittest's, directly or through an earlier class."""
    cases = set[str]()
    for node in classes:
        if any(base.endswith("TestCase") or base in cases for base in map(ast.unparse, node.bases)):
            cases.add(node.name)
    return cases


def _has_tests(node: ast.ClassDef) -> bool:
    return bool(node.bases) or any(isinstance(each, Function) and each.name.startswith("test") for each in node.body)


def _starts_unittest(module: ast.Module) -> bool:
    nodes = list(ast.walk(module))
    imports = [alias for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules = {alias.asname or "unittest" for alias in imports if alias.name.partition(".")[0] == "unittest"}
    runners = {f"{name}.{runner}" for name in modules for runner in _UNITTEST_RUNNERS}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module == "unittest":
            runners |= {alias.asname or alias.name for alias in node.names if alias.name in _UNITTEST_RUNNERS}
            if node.names[0].name == "*":
                runners |= _UNITTEST_RUNNERS
    return not runners.isdisjoint(_called_names(module))


def _called_names(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        match node:
            case ast.Call(ast.Name(name)):
                yield name
            case ast.Call(ast.Attribute(ast.Name(owner), name)):
                yield f"{owner}.{name}"
