"""Finds the main thing that a task's tests exercise, among all that its reference solution defines."""

import ast
import re
from collections.abc import Iterator

from goldgate_contracts.syntax import Function, parse_module

_MODULE = "solution"
_METHOD_HOLDER = "Solution"
"""By LeetCode's convention, a class of this name only holds a method, even if it keeps working values on `self`."""
_CONVERSION = re.compile(r"^_?(?:build|create|make|construct|print)|(?:^|_)(?:to|from)_|[a-z](?:To|From)[A-Z]")


def top_level_definitions(source: str) -> dict[str, ast.stmt]:
    """Return the functions and classes of a module by name, with the names that are bound to something callable."""
    module = parse_module(source)
    return dict(_definitions(module)) if module else {}


def _definitions(module: ast.Module) -> Iterator[tuple[str, ast.stmt]]:
    waiting: list[ast.AST] = [module]
    while waiting:
        match node := waiting.pop():
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield node.name, node
            case ast.Assign(targets=[ast.Name(name)], value=value) | ast.AnnAssign(target=ast.Name(name), value=value):
                if isinstance(value, ast.Lambda | ast.Name | ast.Attribute | ast.Call):
                    yield name, node
            case ast.Module() | ast.If() | ast.Try() | ast.ExceptHandler():
                waiting += reversed(list(ast.iter_child_nodes(node)))


def named_entry_point(name: str, gold: str) -> str:
    """Return the expression for a name that a row gives, which may be that of a method alone."""
    defined = top_level_definitions(gold)
    owners = [owner for owner, node in defined.items() if name in _methods(node)]
    return f"{owners[-1]}().{name}" if owners and name not in defined else name


def tested_entry_point(statement: str, gold: str, tests: str) -> str | None:
    """Choose among the definitions that the tests use. Those that only build, convert or compare values come last."""
    tree = parse_module(tests)
    if not tree:
        return None
    usage = _Usage(top_level_definitions(gold), tree)

    def rank(name: str) -> tuple[bool, bool, bool, bool]:
        is_class = isinstance(usage.defined[name], ast.ClassDef)
        return usage.is_data(name), usage.is_helper(name), not _mentions(statement, name), is_class

    name = min(usage.names, key=rank, default=None)
    return name and _expression(name, usage.defined[name], usage.methods_of(name))


def likely_entry_point(statement: str, gold: str) -> str | None:
    """Choose for tests that call their subject `candidate`: the last definition that no other one uses."""
    defined = top_level_definitions(gold)

    def rank(name: str) -> tuple[bool, bool, bool]:
        node = defined[name]
        does_something = not isinstance(node, ast.ClassDef) or bool(_outer_methods(node))
        is_used = any(name in _names_in(other) for other in defined.values() if other is not node)
        return does_something, not is_used, _mentions(statement, name)

    name = max(reversed(defined), key=rank, default=None)
    return name and _expression(name, defined[name], _outer_methods(defined[name]))


class _Usage:
    """How the tests use the reference solution's definitions."""

    def __init__(self, defined: dict[str, ast.stmt], tests: ast.Module) -> None:
        nodes = list(ast.walk(tests))
        self.defined = defined
        self._aliases = {node.asname: node.name for node in nodes if isinstance(node, ast.alias) and node.asname}
        self._attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        self._calls = [node for node in nodes if isinstance(node, ast.Call) and self._name_of(node.func)]
        self._results = {
            target.id: node.value
            for node in nodes
            if isinstance(node, ast.Assign) and isinstance(node.value, ast.Call) and self._name_of(node.value.func)
            for target in node.targets
            if isinstance(target, ast.Name)
        }
        self._feeders = {
            name for call in self._calls for name in self._sources_of(call) if name != self._name_of(call.func)
        }
        self.names = list(dict.fromkeys(filter(None, map(self._name_of, nodes))))
        """The definitions that the tests name, from the outermost call inward."""
        self._builders = set(filter(self._is_builder, self.names))

    def methods_of(self, name: str) -> list[str]:
        return [method for method in _methods(self.defined[name]) if method in self._attributes]

    def is_data(self, name: str) -> bool:
        """Return whether it is a class whose methods the tests leave alone, a record type, or a constant."""
        node = self.defined[name]
        if isinstance(node, ast.ClassDef):
            return not self.methods_of(name)
        if isinstance(node, ast.Assign | ast.AnnAssign) and not isinstance(node.value, ast.Lambda):
            return name[0].isupper() or not self._calls_of(name)
        return False

    def is_helper(self, name: str) -> bool:
        """Return whether it only makes the arguments of another definition, or only looks at another's results."""
        if isinstance(self.defined[name], ast.ClassDef):
            return False
        if name in self._builders or (_CONVERSION.search(name) and self._is_linked(name)):
            return True
        calls = self._calls_of(name)
        subjects = {*self.names} - self._builders - {name}
        return bool(calls) and all(self._sources_of(call) & subjects for call in calls)

    def _is_builder(self, name: str) -> bool:
        node = self.defined[name]
        if isinstance(node, ast.ClassDef) or self.is_data(name):
            return True
        if name not in self._feeders or any(self._sources_of(call) - {name} for call in self._calls_of(name)):
            return False
        takes_nothing = isinstance(node, Function) and not ast.unparse(node.args)
        makes_nodes = any(isinstance(self.defined.get(used), ast.ClassDef) for used in _names_in(node))
        return takes_nothing or makes_nodes or bool(_CONVERSION.search(name))

    def _is_linked(self, name: str) -> bool:
        return name in self._feeders or any(self._sources_of(call) for call in self._calls_of(name))

    def _calls_of(self, name: str) -> list[ast.Call]:
        return [call for call in self._calls if self._name_of(call.func) == name]

    def _sources_of(self, call: ast.Call) -> set[str]:
        """Return the definitions whose results are the call's arguments, directly or by way of a variable."""
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        values = (self._results.get(value.id) if isinstance(value, ast.Name) else value for value in arguments)
        return {name for value in values if isinstance(value, ast.Call) and (name := self._name_of(value.func))}

    def _name_of(self, node: ast.AST) -> str | None:
        match node:
            case ast.Name(name, ast.Load()):
                name = self._aliases.get(name, name)
            case ast.Attribute(ast.Name(module), name) if self._aliases.get(module, module) == _MODULE:
                pass
            case _:
                return None
        return name if name in self.defined else None


def _expression(name: str, node: ast.stmt, methods: list[str]) -> str:
    """A class stands for its method if only one matters, and an instance takes no arguments and keeps no state."""
    if len(methods) != 1 or not isinstance(node, ast.ClassDef) or _needs_arguments(node):
        return name
    return f"{name}().{methods[0]}" if name == _METHOD_HOLDER or not _has_state(node) else name


def _methods(node: ast.stmt) -> dict[str, Function]:
    body = node.body if isinstance(node, ast.ClassDef) else []
    return {method.name: method for method in body if isinstance(method, Function) and method.name != "__init__"}


def _outer_methods(node: ast.stmt) -> list[str]:
    """Return a class's public methods that none of its other methods calls."""
    methods = _methods(node)
    inner = {
        used.attr
        for name, method in methods.items()
        for used in ast.walk(method)
        if isinstance(used, ast.Attribute) and used.attr != name
    }
    return [name for name in methods if name not in inner and not name.startswith("_")]


def _needs_arguments(node: ast.ClassDef) -> bool:
    constructors = (method.args for method in node.body if isinstance(method, Function) and method.name == "__init__")
    return any(len(each.posonlyargs + each.args) - len(each.defaults) > 1 for each in constructors)


def _has_state(node: ast.ClassDef) -> bool:
    has_fields = any(isinstance(statement, ast.Assign | ast.AnnAssign) for statement in node.body)
    stored = (each.value for each in ast.walk(node) if isinstance(each, ast.Attribute) and type(each.ctx) is ast.Store)
    return bool(node.bases) or has_fields or any(ast.unparse(owner) == "self" for owner in stored)


def _names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _mentions(statement: str, name: str) -> bool:
    return bool(re.search(rf"\b{re.escape(name)}[(`]|\bclass {re.escape(name)}\b", statement))
