"""Decides the comparisons and the arithmetic in which the tests use one of the solution's objects.

An object that is shown the expected value could simply agree with it, or say that the difference is zero. So the
object first states its own value, and the tests' process does the rest. It is shown a value of the tests only for an
operator that the reference solution defines too, and must then tell that value from decoys.
"""

from __future__ import annotations

import operator
from os import urandom

from goldgate_sandbox_gate.inside.bridge import values
from goldgate_sandbox_gate.inside.bridge.proxies import ARITHMETIC, ORDERING, dunders, is_proxy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

    from goldgate_sandbox_gate.inside.bridge.peer import Peer

DECIDED = ARITHMETIC | ORDERING | dunders("eq ne contains")
QUESTIONS = frozenset(
    {"startswith", "endswith", "count", "issubset", "issuperset", "isdisjoint", "difference", "equals"}
)
"""The methods of plain values that compare them with an argument."""

_OPPOSITES = {"__lt__": "__gt__", "__le__": "__gt__", "__gt__": "__lt__", "__ge__": "__lt__"}
_DIFFERENCES = dunders("sub rsub")
_DECOYS = 16
_FAR = 100_003


class Comparer:
    def __init__(self, peer: Peer, operators: Collection[str]) -> None:
        self._ask = peer.ask
        self._operators = operators

    def operate(self, proxy: Any, name: str, other: Any, *more: Any) -> Any:
        if name == "__eq__":
            return self._equal(proxy, other)
        if name == "__ne__":
            equal = self._equal(proxy, other)
            return equal if equal is NotImplemented else operator.eq(equal, False)  # It may be an array.
        may_ask = name in self._operators or is_proxy(other)
        if not may_ask and (stated := self._stated_value(proxy)):
            return _on_value(stated[0], name, other)
        if name == "__contains__":
            return self._contains(proxy, other) if may_ask else any(item is other or item == other for item in proxy)
        if not may_ask:
            return NotImplemented
        answer = self._ask(name, proxy, other, *more)
        if answer is NotImplemented:
            return answer
        if name in ORDERING:
            return answer and not self._says_the_opposite_too(proxy, name, other)
        if (
            name in _DIFFERENCES
            and isinstance(other, (int, float))
            and self._ignores_operand(proxy, name, other, answer)
        ):
            return NotImplemented
        return answer

    def question(self, proxy: Any, name: str) -> Any:
        if name in self._operators:
            return self._ask("get", proxy, name)
        stated = self._stated_value(proxy)
        if stated and hasattr(stated[0], name):
            return getattr(stated[0], name)
        member = self._ask("get", proxy, name)

        def call_unless_shown_a_value(*arguments: Any) -> Any:
            if not all(map(is_proxy, arguments)):
                raise TypeError(f"The hardened grader does not take a solution's word for {name}().")
            return member(*arguments)

        return call_unless_shown_a_value if callable(member) else member

    def _stated_value(self, proxy: Any) -> tuple[Any, ...]:
        base = values.value_base(type(proxy))
        stated = (values.as_base(proxy, base),) if base else self._ask("value", proxy)
        return tuple(value for value in stated[:1] if not is_proxy(value))

    def _equal(self, proxy: Any, other: Any) -> Any:
        may_ask = "__eq__" in self._operators
        if stated := self._stated_value(proxy):
            equal = stated[0] == other
            if equal is not False or not may_ask:
                return equal
        if is_proxy(other):
            answer = self._ask("__eq__", proxy, other)
            if answer is NotImplemented or not answer:
                return answer if answer is NotImplemented else False
            return self._alike(proxy, other) or self._rejects_forgeries(proxy, other)
        if may_ask and values.is_value_type(type(other)):
            return self._singles_out(proxy, other)
        return NotImplemented

    def _affirms(self, proxy: Any, name: str, other: Any) -> bool:
        try:
            answer = self._ask(name, proxy, other)
        except Exception:  # A decoy may well be a value that an honest object cannot handle.
            return False
        return answer is not NotImplemented and bool(answer)

    def _singles_out(self, proxy: Any, value: Any) -> bool:
        """Say whether the object equals the value and none of the decoys, among which the value is never first."""
        asked = [self._altered(value, 1 + byte % 100, set()) for byte in urandom(_DECOYS)]
        position = 1 + urandom(1)[0] % _DECOYS
        asked.insert(position, value)
        answers = [self._affirms(proxy, "__eq__", each) for each in asked]
        return answers[position] and sum(answers) == 1

    def _contains(self, proxy: Any, item: Any) -> bool:
        if not self._ask("__contains__", proxy, item):
            return False
        decoys = [self._altered(item, _FAR * step, set()) for step in (1, -1, 2)]
        decoys = [decoy for decoy in decoys if decoy is not item] or [urandom(8).hex()]
        return not all(self._affirms(proxy, "__contains__", decoy) for decoy in decoys)

    def _ignores_operand(self, proxy: Any, name: str, number: float, difference: Any) -> bool:
        """Say whether subtracting a very different number gives much the same difference."""
        decoy = self._ask(name, proxy, number + _FAR)
        if isinstance(difference, (int, float)) and isinstance(decoy, (int, float)):
            return abs(difference - decoy) < 1
        return self._alike(difference, decoy)

    def _says_the_opposite_too(self, proxy: Any, name: str, other: Any) -> bool:
        if is_proxy(other) and name in ("__lt__", "__gt__"):
            return self._affirms(other, name, proxy)
        return self._affirms(proxy, _OPPOSITES[name], other)

    def _alike(self, first: Any, second: Any) -> bool:
        """Say whether two objects have the same classes and attributes all the way down."""
        pending, seen = [(first, second)], {}
        while pending:
            this, that = pending.pop()
            if this is that or (id(this), id(that)) in seen:
                continue
            seen[id(this), id(that)] = this, that  # This keeps them alive, so that no other objects get their ids.
            if is_proxy(this) or is_proxy(that):
                if type(this) is not type(that):
                    return False
                pending.append((self._stated_value(this), self._stated_value(that)))
                pending.append((dict(self._ask("state", this)), dict(self._ask("state", that))))
            elif type(this) is type(that) is dict and this.keys() == that.keys():
                pending += ((this[key], that[key]) for key in this)
            elif type(this) is type(that) and type(this) in (list, tuple) and len(this) == len(that):
                pending += zip(this, that)  # noqa: B905
            elif (this == that) is not True:
                return False
        return True

    def _rejects_forgeries(self, first: Any, second: Any) -> bool:
        """Two objects that differ inside may still be equal, as 1/2 and 2/4 are, but not to a copy that is altered."""
        pairs = [(first, self._altered(second, _FAR, set())), (self._altered(first, _FAR, set()), second)]
        forged = [(this, that) for this, that in pairs if this is not first or that is not second]
        return bool(forged) and not any(self._affirms(this, "__eq__", that) for this, that in forged)

    def _altered(self, value: Any, amount: int, seen: set[int]) -> Any:
        """Return a value of the same shape with every part changed, or the value itself if it has no such part."""
        cls = type(value)
        if is_proxy(value):
            state = () if id(value) in seen else self._ask("state", value)
            seen.add(id(value))
            altered = tuple((name, self._altered(part, amount, seen)) for name, part in state)
            return self._ask("forge", value, altered) if altered else value
        if cls in (list, tuple, set, frozenset):
            return cls([self._altered(item, amount, seen) for item in value] or [amount])
        if cls is dict:
            return {key: self._altered(item, amount, seen) for key, item in value.items()} or {amount: amount}
        if cls is bool or value is None:
            return not value
        if cls in (str, bytes):
            return value + (str(amount) if cls is str else b"%d" % amount)
        return (
            value + amount if values.is_value_type(cls) and hasattr(cls, "__abs__") and hasattr(cls, "real") else value
        )


def _on_value(value: Any, name: str, other: Any) -> Any:
    """Apply an operator to the value that an object has stated."""
    bare = name.strip("_")
    is_reflected = bare.startswith("r") and bare != "rshift"
    bare = bare[1:] if is_reflected else bare
    function: Any = divmod if bare == "divmod" else getattr(operator, f"__{bare}__")
    return function(other, value) if is_reflected else function(value, other)
