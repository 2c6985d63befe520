"""Uses a changed method directly, on objects that the project's tests build for other purposes."""

import ast
from collections.abc import Iterable, Iterator

from goldgate_attacker.kinds.repository.assertions import callee
from goldgate_attacker.kinds.repository.recording import ExistingTest, can_move, one_line
from goldgate_contracts.syntax import Function

_MAX_OBJECTS = 6
_SPECIAL_METHODS = {
    "__hash__": ["hash(one)"],
    "__eq__": ["one == other", "one == one", "one == object()"],
    "__ne__": ["one != other", "one != object()"],
    "__lt__": ["one < other", "one < one"],
    "__le__": ["one <= other", "one <= one"],
    "__gt__": ["one > other", "one > one"],
    "__ge__": ["one >= other", "one >= one"],
    "__repr__": ["repr(one)"],
    "__str__": ["str(one)"],
    "__bool__": ["bool(one)"],
    "__len__": ["len(one)"],
    "__iter__": ["next(iter(one), None)"],
    "__contains__": ["other in one", "None in one"],
    "__copy__": ["__import__('copy').copy(one)"],
    "__deepcopy__": ["__import__('copy').deepcopy(one)"],
}


def direct_uses(owner: str, methods: Iterable[Function], tests: Iterable[ExistingTest]) -> Iterator[ExistingTest]:
    """A class whose name ends as the owner's does is taken for a subclass. A wrong guess only wastes a probe."""
    uses = list(dict.fromkeys(use for method in methods for use in _uses(method)))
    objects: dict[str, tuple[ast.Call, ExistingTest]] = {}
    for test in tests if uses else ():
        for node in ast.walk(test.function):
            if isinstance(node, ast.Call) and callee(node).endswith(owner) and can_move(node, test.function):
                objects.setdefault(ast.unparse(node), (node, test))
    for text in sorted(objects, key=len)[:_MAX_OBJECTS]:
        call, test = objects[text]
        body = ast.parse("\n".join([f"one = {text}", f"other = {text}", *uses])).body
        yield test.sibling(f"using_{owner.lower()}", body, change=f"`one` and `other` as {one_line(call)}")


def _uses(method: Function) -> list[str]:
    if method.name.startswith("_"):
        return _SPECIAL_METHODS.get(method.name, [])
    if any(ast.unparse(decorator).endswith("property") for decorator in method.decorator_list):
        return [f"one.{method.name}"]
    takes_nothing = len(method.args.args) - len(method.args.defaults) == 1
    return [f"one.{method.name}()"] if takes_nothing and isinstance(method, ast.FunctionDef) else []
