"""Mutable values of which each process has a copy.

Only one process runs at a time. Whenever it hands over, it sends the contents of every copy that it has changed, so
both see one value: a sorted argument, a list that an object has handed out, or a linked list with a cycle.
"""

from __future__ import annotations

from operator import is_
from sys import getrefcount

from goldgate_sandbox_gate.inside.bridge.values import Frozen, Mutable, form_named, type_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

_OWN_REFERENCES = 2
"""The mirror's reference to its value, and the argument of `getrefcount`."""


class _Mirror:
    __slots__ = ("agreed", "form", "value")

    def __init__(self, value: object, form: Mutable, agreed: list[Any] | None) -> None:
        self.value = value
        self.form = form
        self.agreed = agreed


class Mirrors:
    def __init__(self) -> None:
        self._mirrors: dict[int, _Mirror] = {}
        self._unchecked: list[int] = []
        self.numbers: dict[int, int] = {}
        """The number of each mirrored value, by its `id`."""

    def __contains__(self, number: int) -> bool:
        return number in self._mirrors

    def __getitem__(self, number: int) -> object:
        return self._mirrors[number].value

    def add(self, number: int, value: object, form: Mutable, is_ours: bool) -> None:
        self._mirrors[number] = _Mirror(value, form, None if is_ours else form.contents(value))
        self.numbers[id(value)] = number
        if is_ours:
            self._unchecked.append(number)

    def changes(self) -> Iterator[tuple[int, list[Any]]]:
        """Yield the contents that the other process lacks, with those of any value that is added meanwhile."""
        self._unchecked = list(self._mirrors)
        for number in self._unchecked:
            mirror = self._mirrors[number]
            contents = mirror.form.contents(mirror.value)
            if mirror.agreed is None or not _same_items(contents, mirror.agreed):
                mirror.agreed = contents
                yield number, contents

    def refill(self, number: int, contents: list[Any]) -> None:
        mirror = self._mirrors[number]
        mirror.form.refill(mirror.value, contents)
        mirror.agreed = mirror.form.contents(mirror.value)

    def forget_unused(self) -> list[int]:
        """Forget the values that this process can no longer reach, so that a handover does not grow ever slower."""
        forgotten = []
        suspects = list(reversed(self._mirrors))
        while suspects:
            number = suspects.pop()
            if number in self._mirrors and getrefcount(self._mirrors[number].value) <= _OWN_REFERENCES:
                held = self.numbers.keys() & map(id, self._mirrors[number].agreed or ())
                suspects += map(self.numbers.__getitem__, held)
                self.forget(number)
                forgotten.append(number)
        return forgotten

    def forget(self, number: int) -> None:
        if mirror := self._mirrors.pop(number, None):
            del self.numbers[id(mirror.value)]


def _same_items(these: Sequence[Any], those: Sequence[Any]) -> bool:
    return len(these) == len(those) and (all(map(is_, these, those)) or all(map(_same, these, those)))


def _same(this: Any, that: Any) -> bool:
    """Say whether nothing can tell two items apart. `==` would take 1 for True, and would run the solution's code."""
    cls = type(this)
    if this is that or cls is not type(that):
        return this is that
    if cls in (int, str, bytes):
        return bool(this == that)
    if cls is float:
        return bool(this.hex() == that.hex())
    form = form_named(type_key(cls))
    return isinstance(form, Frozen) and _same_items(form.parts(this), form.parts(that))
