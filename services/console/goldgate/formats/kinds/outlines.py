"""Outlines what a solution must define, for a task that has no gold to show it.

An outline is Python with the right names and parameters. It is only ever parsed, to find the entry point and examples.
"""

import ast
import builtins
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from goldgate.formats.kinds.entry_points import top_level_definitions
from goldgate.formats.kinds.replies import bound_names, closed
from goldgate_contracts.syntax import parse_module

_MODULE = "solution"
_CANDIDATE = "candidate"
"""A `check` function calls the entry point by this name."""
_STATED_FUNCTION = re.compile(r"\bdef +(\w+) *(?=\()")
_CLASS_NAME = re.compile(r"[A-Z][A-Za-z0-9]*")
_MAX_SIGNATURE = 1000


def outline_of(
    statement: str,
    tests: str,
    *,
    references: Sequence[str] = (),
    starter: str = "",
    preamble: str = "",
    entry_point: str | None = None,
) -> str:
    """Return the first reference. Without one, return the starter with a stub for each name that the tests lack."""
    if reference := next(filter(top_level_definitions, references), None):
        return reference
    given = closed(starter)
    module = parse_module(tests) or ast.Module([], [])
    usage = _Usage(module)
    stated = dict(_stated_parameters(statement))
    names = names_left_to_solution(tests, preamble)
    if entry_point:
        owner, _, method = entry_point.replace("()", "").partition(".")
        is_method_alone = any(owner in methods for methods in usage.methods.values()) or f"    def {owner}(" in given
        if not is_method_alone:
            names.append(owner)
        usage.calls[method or owner] += usage.calls[_CANDIDATE]
        if method:
            usage.methods[owner].append(method)
    elif usage.calls[_CANDIDATE] and not top_level_definitions(given):
        names += stated

    def function_stub(name: str, receiver: str = "") -> str:
        return f"def {name}({stated.get(name) or receiver + _parameters_of(usage.calls[name])}): ...\n"

    def stub(name: str) -> str:
        if not usage.methods[name]:
            is_record = len(set(names)) > 1 and name not in stated and _CLASS_NAME.fullmatch(name)
            return f"class {name}: ...\n" if is_record else function_stub(name)
        methods = "".join(function_stub(method, "self, ") for method in dict.fromkeys(usage.methods[name]))
        # A base class marks it as one that may keep state, which no test rules out.
        return f"class {name}(object):\n{textwrap.indent(methods, '    ')}"

    defined = top_level_definitions(given)
    stubs = (stub(name) for name in dict.fromkeys(names) if name not in defined)
    return "\n".join([given, *filter(parse_module, stubs)])


def names_left_to_solution(tests: str, preamble: str) -> list[str]:
    """Return what the tests import from the solution, and what they call although nothing else defines it."""
    module = parse_module(tests)
    if not module:
        return []
    imported, called, asserted = list[str](), list[str](), list[str]()
    for node in ast.walk(module):
        match node:
            case ast.ImportFrom(source, aliases) if source == _MODULE:
                imported += (alias.name for alias in aliases if alias.name != "*")
            case ast.Attribute(ast.Name(owner), name) if owner == _MODULE and _imports_solution(module):
                imported.append(name)
            case ast.Call(ast.Name("check"), [ast.Name(name)]) | ast.Call(ast.Name(name)):
                called.append(name)
            case ast.Assert(ast.Compare(ast.Call(ast.Name(name)))):
                asserted.append(name)
    known = bound_names(tests) | bound_names(preamble)
    names = [*imported, *(name for name in called if name not in known and not hasattr(builtins, name))]
    if not names and _CANDIDATE not in known:  # The solution has the name of a built-in function, such as `sum`.
        names = [name for name in asserted if name not in known]
    return list(dict.fromkeys(names))


def _imports_solution(module: ast.Module) -> bool:
    return any(alias.name == _MODULE for node in module.body if isinstance(node, ast.Import) for alias in node.names)


class _Usage:
    """The calls that the tests make of each function or method, and the methods that they use of each class."""

    def __init__(self, tests: ast.Module) -> None:
        self.calls = defaultdict[str, list[ast.Call]](list)
        self.methods = defaultdict[str, list[str]](list)
        instances = {}
        for node in ast.walk(tests):
            match node:
                case ast.Assign([target], ast.Call(ast.Name(name) | ast.Attribute(attr=name))) if name[0].isupper():
                    instances[ast.unparse(target)] = name
                case ast.Attribute(ast.Call(ast.Name(name) | ast.Attribute(attr=name)), method) if name[0].isupper():
                    self.methods[name].append(method)
                case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
                    self.calls[name].append(node)
        for call in (call for calls in self.calls.values() for call in calls):
            if isinstance(call.func, ast.Attribute) and (owner := instances.get(ast.unparse(call.func.value))):
                self.methods[owner].append(call.func.attr)


def _stated_parameters(statement: str) -> Iterator[tuple[str, str]]:
    """Yield the name and the parameters of each function whose heading the statement shows."""
    for heading in _STATED_FUNCTION.finditer(statement):
        rest = statement[heading.end() : heading.end() + _MAX_SIGNATURE]
        for bracket in re.finditer(r"\)", rest):
            if parse_module(f"def f{rest[: bracket.end()]}: ..."):
                yield heading[1], " ".join(re.sub("#.*", "", rest[1 : bracket.start()]).split())
                break


def _parameters_of(calls: Sequence[ast.Call]) -> str:
    """Return parameters that fit the longest of these calls. Those that the shortest leaves out are optional."""
    arguments = [
        [*(f"argument_{index}" for index in range(len(call.args))), *(each.arg for each in call.keywords if each.arg)]
        for call in calls
    ]
    required = min(map(len, arguments), default=0)
    longest = max(arguments, key=len, default=[])
    return ", ".join(name if index < required else f"{name}=None" for index, name in enumerate(longest))
