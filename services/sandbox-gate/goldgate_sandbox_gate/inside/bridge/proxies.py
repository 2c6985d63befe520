"""Stands in for the other process's classes and objects, and forwards to it what is done to them."""

from __future__ import annotations

from types import FunctionType, MethodType

from goldgate_sandbox_gate.inside.bridge import values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from goldgate_sandbox_gate.inside.bridge.peer import Peer


def dunders(names: str) -> frozenset[str]:
    return frozenset(f"__{name}__" for name in names.split())


_BINARY = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor divmod"
ARITHMETIC = dunders(" ".join(side + name for name in _BINARY.split() for side in ("", "r", "i")))
ORDERING = dunders("lt le gt ge")
SPECIAL_METHODS = (
    ARITHMETIC
    | ORDERING
    | dunders("eq ne hash bool str repr format bytes fspath int float complex index round trunc floor ceil neg pos abs")
    | dunders("invert len iter next reversed contains getitem setitem delitem enter exit call array get set delete")
    | dunders("missing set_name await aiter anext aenter aexit")
)
"""Python looks these up on an object's class, so a stand-in has each one that the real class has."""
_FORWARDED_DUNDERS = dunders("name qualname doc module dict wrapped annotations members slots init")
_EXTENDED_DUNDERS = dunders("init str repr call len iter getitem setitem delitem")
_LOCAL_NAMES = frozenset({"with_traceback", "add_note"})


def is_proxy(thing: object) -> bool:
    return type(type(thing)) is StandIn


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def special_methods_of(cls: type) -> tuple[str, ...]:
    """Return the special methods of a class, except those that a stand-in inherits from the same built-in type."""
    found: dict[str, bool] = {}
    for base in reversed(cls.__mro__):
        is_shared = base is object or values.value_base(base) is base or _is_builtin_error(base)
        for name in SPECIAL_METHODS.intersection(vars(base)):
            found[name] = not is_shared and vars(base)[name] is not None
    return tuple(name for name, is_forwarded in found.items() if is_forwarded)


def builtin_error_base(cls: type) -> Any:
    return next(filter(_is_builtin_error, cls.__mro__))


def _is_builtin_error(cls: type) -> bool:
    return issubclass(cls, BaseException) and cls.__module__ == "builtins" and type(cls) is type


class StandIn(type):
    """The class of every class that stands in for one of the other process."""

    __peer__: Peer
    __source__: tuple[str, str] | None
    """The real class's origin, if it is a library's or a given one."""

    def __new__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
        """A class statement has extended a stand-in. The new class is made beside its base, in the other process."""
        parents = [base for base in bases if isinstance(base, StandIn)]
        cell = members.pop("__classcell__", None)
        subclass = parents[0].__peer__.ask("extend", parents[0], name, bases, tuple(members.items()))
        if cell is not None:
            cell.cell_contents = subclass
            for parent in parents:
                _serve_super(parent)
        return subclass

    def __call__(cls, /, *arguments: Any, **keywords: Any) -> Any:
        return cls.__peer__.call(cls, arguments, keywords)

    def __getattribute__(cls, name: str) -> Any:
        if is_dunder(name) and name not in ("__members__", "__annotations__", "__init__", "__slots__"):
            return type.__getattribute__(cls, name)
        return cls.__peer__.attribute(cls, name)

    def __setattr__(cls, name: str, value: object) -> None:
        if is_dunder(name):
            type.__setattr__(cls, name, value)
        else:
            cls.__peer__.ask("set", cls, name, value)

    def __delattr__(cls, name: str) -> None:
        cls.__peer__.ask("delete", cls, name)

    def __dir__(cls) -> Any:
        return cls.__peer__.ask("list", cls)

    def __bool__(cls) -> bool:
        return True

    # An enumeration is itself a collection.

    def __iter__(cls) -> Any:
        return cls.__peer__.special(cls, "__iter__", ())

    def __len__(cls) -> Any:
        return cls.__peer__.special(cls, "__len__", ())

    def __getitem__(cls, key: object) -> Any:
        return cls.__peer__.special(cls, "__getitem__", (key,))


def stand_in(
    peer: Peer, name: str, bases: tuple[type, ...], methods: Iterable[str], is_hashable: bool, facts: dict[str, Any]
) -> type:
    members = {**_COMMON_MEMBERS, **facts, "__peer__": peer}
    members.update((method, _forwarding(method)) for method in SPECIAL_METHODS.intersection(methods))
    if not is_hashable:
        members["__hash__"] = None
    elif "__hash__" not in members:
        members["__hash__"] = next(filter(None, map(values.value_base, bases)), object).__hash__
    return type.__new__(StandIn, name, bases, members)


def _forwarding(name: str) -> Callable[..., Any]:
    def method(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        peer = type(self).__peer__
        if name == "__call__":
            return peer.call(self, arguments, keywords)
        if name == "__get__" and type(self).__name__ == FunctionType.__name__:
            return self if arguments[0] is None else MethodType(self, arguments[0])
        return peer.special(self, name, arguments)

    return method


def _serve_super(parent: StandIn) -> None:
    """`super()` reads a class's own dictionary, so a stand-in that is extended needs an entry for each member."""

    def inherited(name: str) -> property:
        return property(lambda instance: parent.__peer__.ask("inherited", parent, instance, name))

    for name in parent.__peer__.ask("list", parent):
        if name in _EXTENDED_DUNDERS or not is_dunder(name):
            type.__setattr__(parent, name, inherited(name))


def _get_attribute(self: Any, name: str) -> Any:
    if name == "__class__":
        return _apparent_class(type(self))
    if name in ("__signature__", "__code__") and callable(self):
        from goldgate_sandbox_gate.inside.bridge import inspecting

        return inspecting.rebuilt(name, type(self).__peer__.ask("inspect", self, name))
    if name in _LOCAL_NAMES or (is_dunder(name) and name not in _FORWARDED_DUNDERS):
        return object.__getattribute__(self, name)
    return type(self).__peer__.attribute(self, name)


def _set_attribute(self: Any, name: str, value: object) -> None:
    if is_dunder(name):
        object.__setattr__(self, name, value)
    else:
        type(self).__peer__.ask("set", self, name, value)


def _apparent_class(cls: Any) -> Any:
    """Return the nearest class that this process has too. `isinstance` believes an object's `__class__`."""
    for base in cls.__mro__:
        origin = base.__source__ if isinstance(base, StandIn) else None
        if origin and (base is cls or origin[0] not in ("abc", "collections.abc", "typing")):
            real = cls.__peer__.find_class(origin)
            if real:
                return real
    return cls


_COMMON_MEMBERS: dict[str, Any] = {
    "__getattribute__": _get_attribute,
    "__setattr__": _set_attribute,
    "__delattr__": lambda self, name: type(self).__peer__.ask("delete", self, name),
    "__dir__": lambda self: type(self).__peer__.ask("list", self),
    "__copy__": lambda self: type(self).__peer__.ask("copy", self, False),
    "__deepcopy__": lambda self, _: type(self).__peer__.ask("copy", self, True),
}
