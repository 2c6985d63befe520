"""The types that cross by value, and how each is taken apart and built again.

These tables are all that a message can have built. A type is listed by its package and name, so that its module is
imported only when such a value arrives.
"""

from __future__ import annotations

import sys
from collections import Counter, OrderedDict, defaultdict, deque
from itertools import chain
from types import MappingProxyType, MemberDescriptorType, SimpleNamespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

ATOMS = frozenset({type(None), bool, int, float, str, bytes})
"""A message holds these as they are."""


class Frozen:
    """A type whose values never change. `build` makes one from its `parts`."""

    def __init__(self, parts: Callable[[Any], Sequence[Any]], build: Callable[..., Any]) -> None:
        self.parts = parts
        self.build = build


class Mutable:
    """A type whose values change in place. `empty` makes one of a `shape`, and `refill` gives it its `contents`.

    `contents` and `refill` also serve subclasses, so they call the type's own methods and never the value's.
    """

    def __init__(
        self,
        empty: Callable[..., Any],
        contents: Callable[[Any], list[Any]],
        refill: Callable[[Any, list[Any]], object],
        shape: Callable[[Any], Sequence[Any]] = lambda _: (),
    ) -> None:
        self.empty = empty
        self.contents = contents
        self.refill = refill
        self.shape = shape


def type_key(cls: type) -> str:
    return f"{str(cls.__module__).partition('.')[0]}.{cls.__name__}"


def form_named(key: str) -> Frozen | Mutable | None:
    if key.startswith(("numpy.", "pandas.")):
        from goldgate_sandbox_gate.inside.bridge import arrays

        return arrays.FORMS.get(key)
    return _FORMS.get(key)


def is_value_type(cls: type) -> bool:
    return cls in ATOMS or form_named(type_key(cls)) is not None


def value_base(cls: type) -> type | None:
    """Return the built-in type of value that a class extends, such as `tuple` for a named tuple."""
    return next((base for base in cls.__mro__ if base in _BASES), None)


def as_base(value: Any, base: type) -> Any:
    """Return a copy of the value as an instance of one of its class's bases."""
    if base in ATOMS:
        return base.__getnewargs__(value)[0]  # type: ignore[attr-defined]
    form = form_named(type_key(base))
    if isinstance(form, Frozen):
        return form.build(*form.parts(value))
    assert form
    copy = form.empty(*form.shape(value))
    form.refill(copy, form.contents(value))
    return copy


def state_of(instance: object) -> dict[str, Any]:
    """Return an object's attributes, from its dictionary and its slots."""
    cls = type(instance)
    state = dict(vars(instance)) if cls.__dictoffset__ else {}
    for base in cls.__mro__:
        if "__slots__" in vars(base):
            slots = (name for name, slot in vars(base).items() if isinstance(slot, MemberDescriptorType))
            state.update((name, getattr(instance, name)) for name in slots if hasattr(instance, name))
    return state


def set_state(instance: object, state: dict[str, Any]) -> None:
    """Replace an object's attributes. None of them can hide a method, or change the object's class."""
    cls = type(instance)
    if cls.__dictoffset__:
        vars(instance).clear()
    for name, value in state.items():
        member = getattr(cls, name, None)
        if isinstance(member, MemberDescriptorType):
            member.__set__(instance, value)
        elif cls.__dictoffset__ and not callable(member):
            vars(instance)[name] = value


def _flat(pairs: Iterable[tuple[Any, Any]]) -> list[Any]:
    return list(chain.from_iterable(pairs))


def _paired(flat: Sequence[Any]) -> dict[Any, Any]:
    return dict(zip(flat[::2], flat[1::2]))  # noqa: B905


def _refilling(cls: Any, add: Callable[[Any, Any], object], collect: Callable[[Any], Any] = list) -> Any:
    def refill(container: Any, contents: list[Any]) -> None:
        collected = collect(contents)  # Hashing a proxy sends a message, which must not find the container emptied.
        cls.clear(container)
        add(container, collected)

    return refill


def _add_in_order(container: Any, items: dict[Any, Any]) -> None:
    for key, value in items.items():
        OrderedDict.__setitem__(container, key, value)


def _mapping(empty: Callable[..., Any], shape: Callable[[Any], Sequence[Any]] = lambda _: ()) -> Mutable:
    return Mutable(empty, lambda value: _flat(dict.items(value)), _refilling(dict, dict.update, _paired), shape)


def _record(module: str, name: str, *fields: str) -> Frozen:
    """Return the form of a type whose constructor takes these attributes."""
    return Frozen(lambda value: [getattr(value, field) for field in fields], _constructor(module, name))


def _text(module: str, name: str) -> Frozen:
    return Frozen(lambda value: [str(value)], _constructor(module, name))


def _constructor(module: str, name: str) -> Callable[..., Any]:
    return lambda *parts: getattr(__import__(module), name)(*parts)


def _moment(name: str, *fields: str) -> Frozen:
    def parts(value: Any) -> list[Any]:
        zone = value.tzinfo
        if zone is not None and not is_value_type(type(zone)):
            offset = value.utcoffset()
            zone = None if offset is None else sys.modules["_datetime"].timezone(offset, value.tzname() or "")
        return [value.fold, *(getattr(value, field) for field in fields), zone]

    return Frozen(parts, lambda fold, *rest: _constructor("_datetime", name)(*rest).replace(fold=fold))


def _refill_array(array: Any, contents: list[Any]) -> None:
    array[:] = type(array)(array.typecode, contents[0])


def _pixels_parts(pixels: Any) -> list[Any]:
    return [pixels.mode, pixels.size, sys.modules["PIL.Image"].Image()._new(pixels).tobytes()]


INSTANCE = Mutable(
    object.__new__,
    lambda instance: _flat(state_of(instance).items()),
    lambda instance, contents: set_state(instance, _paired(contents)),
)
"""The form of an instance of a class that both processes have, because the task gives it to the solver."""

_DAY, _TIME = ("year", "month", "day"), ("hour", "minute", "second", "microsecond")
_KEYS = Frozen(list, lambda *keys: dict.fromkeys(keys).keys())
_VALUES = Frozen(list, lambda *values: dict(enumerate(values)).values())
_ITEMS = Frozen(_flat, lambda *flat: _paired(flat).items())
_BASES = {int, float, complex, str, bytes, tuple, frozenset, list, set, dict, deque, Counter, OrderedDict, defaultdict}
_FORMS: dict[str, Frozen | Mutable] = {
    "builtins.tuple": Frozen(lambda value: list(tuple.__iter__(value)), lambda *items: items),
    "builtins.frozenset": Frozen(lambda value: list(frozenset.__iter__(value)), lambda *items: frozenset(items)),
    "builtins.complex": _record("builtins", "complex", "real", "imag"),
    "builtins.range": _record("builtins", "range", "start", "stop", "step"),
    "builtins.slice": _record("builtins", "slice", "start", "stop", "step"),
    "builtins.ellipsis": Frozen(lambda _: (), lambda: ...),
    "builtins.NotImplementedType": Frozen(lambda _: (), lambda: NotImplemented),
    "builtins.dict_keys": _KEYS,
    "builtins.dict_values": _VALUES,
    "builtins.dict_items": _ITEMS,
    "builtins.odict_keys": _KEYS,
    "builtins.odict_values": _VALUES,
    "builtins.odict_items": _ITEMS,
    "builtins.mappingproxy": Frozen(lambda view: _flat(view.items()), lambda *flat: MappingProxyType(_paired(flat))),
    "decimal.Decimal": _text("decimal", "Decimal"),
    "fractions.Fraction": _record("fractions", "Fraction", "numerator", "denominator"),
    # Tests often patch the classes in `datetime`, so these come from the module behind it.
    "datetime.date": _record("_datetime", "date", *_DAY),
    "datetime.time": _moment("time", *_TIME),
    "datetime.datetime": _moment("datetime", *_DAY, *_TIME),
    "datetime.timedelta": _record("_datetime", "timedelta", "days", "seconds", "microseconds"),
    "datetime.timezone": Frozen(lambda zone: zone.__getinitargs__(), _constructor("_datetime", "timezone")),
    "zoneinfo.ZoneInfo": _record("zoneinfo", "ZoneInfo", "key"),
    "pathlib.PosixPath": _text("pathlib", "PosixPath"),
    "pathlib.PurePosixPath": _text("pathlib", "PurePosixPath"),
    "pathlib.PureWindowsPath": _text("pathlib", "PureWindowsPath"),
    "_pytest.LocalPath": _text("pathlib", "PosixPath"),
    "uuid.UUID": _text("uuid", "UUID"),
    "ipaddress.IPv4Address": _text("ipaddress", "IPv4Address"),
    "ipaddress.IPv6Address": _text("ipaddress", "IPv6Address"),
    "re.Pattern": _record("re", "compile", "pattern", "flags"),
    "logging.Logger": _record("logging", "getLogger", "name"),
    "logging.RootLogger": _record("logging", "getLogger"),
    # A Pillow image is a proxy, but Pillow's C code needs the pixels within it to be real.
    "builtins.ImagingCore": Frozen(_pixels_parts, lambda *parts: __import__("PIL.Image").Image.frombytes(*parts).im),
    "builtins.list": Mutable(list, list.copy, _refilling(list, list.extend)),
    "builtins.set": Mutable(set, lambda value: list(set.__iter__(value)), _refilling(set, set.update, set)),
    "builtins.dict": _mapping(dict),
    "builtins.bytearray": Mutable(
        bytearray, lambda data: [bytes(data)], _refilling(bytearray, bytearray.extend, b"".join)
    ),
    "collections.Counter": _mapping(Counter),
    "collections.defaultdict": _mapping(defaultdict, lambda value: [value.default_factory]),
    "collections.OrderedDict": Mutable(
        OrderedDict, lambda value: _flat(OrderedDict.items(value)), _refilling(OrderedDict, _add_in_order, _paired)
    ),
    "collections.deque": Mutable(
        deque, lambda value: list(deque.__iter__(value)), _refilling(deque, deque.extend), lambda d: [(), d.maxlen]
    ),
    "array.array": Mutable(
        _constructor("array", "array"), lambda a: [a.tobytes()], _refill_array, lambda a: [a.typecode]
    ),
    "types.SimpleNamespace": Mutable(SimpleNamespace, INSTANCE.contents, INSTANCE.refill),
}
