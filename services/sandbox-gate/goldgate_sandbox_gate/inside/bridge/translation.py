"""Turns objects into the data of a message, and back.

An atom stands for itself, and anything else is a tuple that begins with a tag. An object with an identity has a
number, and is defined once, in the first message that mentions it. Definitions and the contents of mutable values
are listed beside a message's body, so that neither a cycle nor a long chain needs recursion.
"""

from __future__ import annotations

import sys
from abc import ABCMeta
from itertools import count
from types import CoroutineType, FunctionType

from goldgate_sandbox_gate.inside.bridge import names, proxies, values
from goldgate_sandbox_gate.inside.bridge.mirrors import Mirrors
from goldgate_sandbox_gate.inside.bridge.values import ATOMS, Frozen, Mutable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from goldgate_sandbox_gate.inside.bridge.peer import Peer

_COROUTINE_FLAG = 0x80  # This is `inspect.CO_COROUTINE`, whose module is slow to import.


class Table:
    """The objects that have crossed, by number. One process gives out the even numbers, and the other the odd."""

    def __init__(self, first_number: int) -> None:
        self.unused_numbers = count(first_number, 2)
        self.mirrors = Mirrors()
        self.objects: dict[int, Any] = {}
        self.numbers: dict[int, int] = {}
        self.lent: set[int] = set()
        """The objects of this process that the other may use."""

    def add(self, number: int, thing: object) -> None:
        self.objects[number] = thing
        self.numbers[id(thing)] = number


class Writer:
    """Writes one message."""

    def __init__(self, peer: Peer, table: Table) -> None:
        self._peer = peer
        self._table = table
        self._definitions: list[tuple[Any, ...]] = []

    def message(self, body: Sequence[Any]) -> tuple[Any, ...]:
        written = self._all(body)
        contents = [(number, self._all(items)) for number, items in self._table.mirrors.changes()]
        return self._definitions, contents, written, self._table.mirrors.forget_unused()

    def _all(self, items: Sequence[Any]) -> list[Any]:
        return list(items) if ATOMS.issuperset(map(type, items)) else list(map(self._one, items))

    def _one(self, thing: Any) -> Any:
        cls = type(thing)
        if cls in ATOMS:
            return thing
        if cls is tuple:
            return ("tuple", self._all(thing))
        if issubclass(cls, type):
            return None if self._peer.withholds(thing) else ("class", self._class(thing))
        if number := self._table.numbers.get(id(thing)) or self._table.mirrors.numbers.get(id(thing)):
            return (_tag_of(thing), number)
        key = values.type_key(cls)
        form = values.form_named(key)
        if isinstance(form, Frozen):
            return ("value", key, self._all(form.parts(thing)))
        if form:
            return ("object", self._mirror(thing, form, "mutable", key, self._all(form.shape(thing))))
        if issubclass(cls, BaseException):
            return ("object", self._error(thing))
        return self._instance(thing)

    def _instance(self, thing: Any) -> Any:
        cls: Any = type(thing)
        if origin := self._peer.name_for(thing):
            return ("named", *origin)
        if self._peer.withholds(thing):
            return None
        origin = self._peer.origin_of(cls)
        if origin and _is_enumeration(cls) and vars(cls)["_member_map_"].get(thing.name) is thing:
            return ("member", self._class(cls), thing.name)
        if origin and origin[0] == names.GIVEN and cls.__new__ is object.__new__:
            return ("object", self._mirror(thing, values.INSTANCE, "given", origin[1]))
        base = values.value_base(cls)
        form = base and values.form_named(values.type_key(base))
        value = values.as_base(thing, base) if base and not isinstance(form, Mutable) else None
        number = self._define(thing, "proxy", self._class(cls), self._one(value))
        self._table.lent.add(number)
        if isinstance(form, Mutable):
            self._table.mirrors.add(number, thing, form, is_ours=True)
        return (_tag_of(thing), number)

    def _class(self, cls: type) -> int:
        if id(cls) in self._table.numbers:
            return self._table.numbers[id(cls)]
        bases = [self._class(base) for base in cls.__bases__ if base is not object]
        facts = cls.__name__, str(cls.__module__), cls.__doc__ if type(cls.__doc__) is str else None
        fields = tuple(vars(cls).get("__dataclass_fields__", ()))
        methods = proxies.special_methods_of(cls)
        is_hashable = cls.__hash__ is not None
        origin = self._peer.origin_of(cls)
        number = self._define(cls, "class", origin, bases, methods, is_hashable, fields, *facts)
        if self._peer.lends_class(cls):
            self._table.lent.add(number)
        return number

    def _error(self, error: BaseException) -> int:
        cls = type(error)
        arguments = proxies.builtin_error_base(cls).__reduce__(error)[1]
        state = tuple(vars(error).items()) if self._peer.origin_of(cls) else ()
        cause = None if error.__cause__ is error else error.__cause__
        number = self._define(error, "error", self._class(cls), *self._all([arguments, state, cause]))
        if self._peer.lends_class(cls):
            self._table.lent.add(number)
        return number

    def _define(self, thing: object, tag: str, *details: Any) -> int:
        number = next(self._table.unused_numbers)
        self._table.add(number, thing)
        self._definitions.append((tag, number, *details))
        return number

    def _mirror(self, thing: object, form: Mutable, tag: str, *details: Any) -> int:
        number = next(self._table.unused_numbers)
        self._table.mirrors.add(number, thing, form, is_ours=True)
        self._definitions.append((tag, number, *details))
        return number


def _tag_of(thing: Any) -> str:
    if type(thing) is CoroutineType:
        return "coroutine"
    is_async = type(thing) is FunctionType and thing.__code__.co_flags & _COROUTINE_FLAG
    # A real function could not forward the attributes that a decorator keeps on its wrapper.
    return "coroutine function" if is_async and vars(thing).keys() <= {"__wrapped__"} else "object"


def _is_enumeration(cls: type) -> bool:
    return "enum" in sys.modules and type(cls) is not proxies.StandIn and issubclass(cls, sys.modules["enum"].Enum)


class Reader:
    """Reads one message. It builds values of the listed types, errors and proxies, and nothing else."""

    def __init__(self, peer: Peer, table: Table) -> None:
        self._peer = peer
        self._table = table
        self._held: list[object] = []
        """A value that nothing refers to yet would be forgotten, if reading had to send a message."""

    def message(self, definitions: Any, contents: Any, body: Any, forgotten: Any) -> list[Any]:
        for tag, number, *details in definitions:
            if number in self._table.objects or number in self._table.mirrors:
                raise ValueError("an object was defined twice")
            _DEFINERS[tag](self, number, *details)
        for number, items in reversed(contents):  # An item must be whole before a set hashes it.
            self._table.mirrors.refill(number, self._all(items))
        read = self._all(body)
        for number in forgotten:
            self._table.mirrors.forget(number)
        return read

    def _all(self, items: list[Any]) -> list[Any]:
        return list(map(self._one, items)) if tuple in map(type, items) else items

    def _one(self, data: Any) -> Any:
        if type(data) is not tuple:
            return data
        tag, first, *rest = data
        if tag == "tuple":
            return tuple(self._all(first))
        if tag == "object":
            return self._table.mirrors[first] if first in self._table.mirrors else self._object(first)
        if tag == "value":
            form = values.form_named(first)
            assert isinstance(form, Frozen)
            return form.build(*self._all(*rest))
        if tag == "class":
            return self._class(first)
        if tag == "named":
            return self._peer.find_named((first, *rest))
        if tag == "member":
            return self._member(self._object(first), *rest)
        if first in self._table.lent:
            return self._object(first)
        from goldgate_sandbox_gate.inside.bridge import awaiting

        proxy = self._object(first)
        return awaiting.result_of(self._peer, proxy) if tag == "coroutine" else awaiting.coroutine_function(proxy)

    def _object(self, number: int) -> Any:
        thing = self._table.objects[number]
        is_only_described = type(thing) is not proxies.StandIn and issubclass(type(thing), type)
        if is_only_described and number not in self._table.lent:
            raise ValueError("a class was used that had not been handed over")
        return thing

    def _class(self, number: int) -> Any:
        """Return this process's own class for a stand-in, if it has the same one and may use it."""
        cls = self._object(number)
        real = isinstance(cls, proxies.StandIn) and cls.__source__ and self._peer.usable_class(cls.__source__)
        return real or cls

    def _member(self, cls: Any, name: str) -> Any:
        real = self._peer.find_class(cls.__source__)
        return vars(real)["_member_map_"][name] if real and _is_enumeration(real) else getattr(cls, name)

    def _define_mutable(self, number: int, key: str, shape: list[Any]) -> None:
        form = values.form_named(key)
        assert isinstance(form, Mutable)
        self._add_mirror(number, form.empty(*self._all(shape)), form)

    def _define_given(self, number: int, name: str) -> None:
        cls = self._peer.find_class((names.GIVEN, name))
        self._add_mirror(number, values.INSTANCE.empty(cls), values.INSTANCE)

    def _add_mirror(self, number: int, value: object, form: Mutable) -> None:
        self._held.append(value)
        self._table.mirrors.add(number, value, form, is_ours=False)

    def _define_class(self, number: int, origin: Any, bases: Any, methods: Any, is_hashable: bool, *facts: Any) -> None:
        fields, name, module, doc = facts
        members = {"__source__": origin, "__module__": str(module), "__doc__": doc}
        if fields:
            members["__dataclass_fields__"] = __import__("dataclasses").make_dataclass("_", fields).__dataclass_fields__
        extended = tuple(map(self._base, bases))
        cls = proxies.stand_in(self._peer, name, extended, methods, is_hashable, members)
        self._table.add(number, cls)
        if origin and type(real := self._peer.find_class(origin)) is ABCMeta:
            real.register(cls)

    def _base(self, number: int) -> Any:
        """A stand-in extends a real class only if that is an error or a built-in value, which C code may look into."""
        cls = self._object(number)
        if not isinstance(cls, proxies.StandIn):
            return cls
        real = cls.__source__ and self._peer.find_class(cls.__source__)
        return real if real and (issubclass(real, BaseException) or values.value_base(real) is real) else cls

    def _define_proxy(self, number: int, class_number: int, value: Any) -> None:
        cls = self._table.objects[class_number]
        assert isinstance(cls, proxies.StandIn)
        base: Any = values.value_base(cls)
        form = base and values.form_named(values.type_key(base))
        if isinstance(form, Mutable):
            proxy = base.__new__(cls)
            self._add_mirror(number, proxy, form)
        else:
            proxy = base.__new__(cls, self._one(value)) if base else values.INSTANCE.empty(cls)
        self._table.add(number, proxy)

    def _define_error(self, number: int, class_number: int, *details: Any) -> None:
        """The error is built without its class's own constructor, which is a library's code or the solution's."""
        cls = self._class(class_number)
        arguments, state, cause = self._all(list(details))
        base = proxies.builtin_error_base(cls)
        error = base.__new__(cls, *arguments)
        base.__init__(error, *arguments)
        if not proxies.is_proxy(error):
            values.set_state(error, dict(state))
        if cause is not None:
            error.__cause__ = cause
        self._table.add(number, error)


_DEFINERS: dict[str, Any] = {
    "mutable": Reader._define_mutable,
    "given": Reader._define_given,
    "class": Reader._define_class,
    "proxy": Reader._define_proxy,
    "error": Reader._define_error,
}
