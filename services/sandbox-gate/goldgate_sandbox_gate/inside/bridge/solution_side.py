"""The solution's end of the bridge. The solution can rewrite all of this, so no rule of the grader is kept here."""

from __future__ import annotations

import sys

from goldgate_sandbox_gate.inside import programs
from goldgate_sandbox_gate.inside.bridge import names, values
from goldgate_sandbox_gate.inside.bridge.peer import Peer
from goldgate_sandbox_gate.inside.bridge.surroundings import Follower

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, NoReturn

    from goldgate_sandbox_gate.inside.bridge.channel import Channel
    from goldgate_sandbox_gate.inside.bridge.names import Origin

_MISSING = object()


class SolutionSide(Peer):
    def __init__(self, channel: Channel, load: Callable[..., dict[str, Any]]) -> None:
        super().__init__(channel, first_number=1)
        self._run_program = load
        self._follower = Follower(self)
        self._variables: dict[str, object] = {}
        self.actions.update(
            get=getattr,
            set=setattr,
            delete=delattr,
            load=self._load,
            extend=_extend,
            inherited=_inherited,
            state=lambda thing: tuple(values.state_of(thing).items()),
            value=_plain_value,
            forge=_forged,
        )

    def serve(self) -> NoReturn:
        message = self._receive()
        while True:
            answer = self._answer(*message[1:])
            del message  # The arguments can now be forgotten.
            with self._turn:
                message = self._exchange(*answer)

    def usable_class(self, origin: Origin) -> Any:
        if origin[0] != names.GIVEN:
            __import__(origin[0])
        return self.find_class(origin)

    def find_named(self, origin: Origin) -> Any:
        __import__(origin[0])
        return names.loaded(*origin)

    def news(self) -> tuple[Any, ...]:
        news = self._follower.news()
        for name, known in self._variables.items():
            value = self.namespace.get(name, known)
            if value is not known:
                self._variables[name] = value
                news.append(("variable", name, value))
        return tuple(news)

    def hear(self, news: Sequence[Any]) -> None:
        self._follower.hear(news)
        for name in self._variables if news else ():
            self._variables[name] = self.namespace.get(name, _MISSING)

    def give_up(self, error: Exception) -> NoReturn:
        if not isinstance(error, EOFError):
            programs.print_error(error, {})
        programs.exit_process(1)

    def _load(self, _: None, program: tuple[Any, ...], *lists: tuple[str, ...]) -> tuple[tuple[str, Any], ...]:
        wanted, variables, self.given_classes, reported = lists
        self._follower.start_reporting(reported)
        self.namespace = self._run_program(*program)
        self._variables = {name: self.namespace.get(name, _MISSING) for name in variables}
        return tuple((name, self.namespace[name]) for name in wanted if name in self.namespace)


def _extend(_: type, name: str, bases: tuple[type, ...], members: tuple[tuple[str, Any], ...]) -> type:
    import types

    return types.new_class(name, bases, exec_body=lambda body: body.update(members))


def _inherited(parent: type, instance: object, name: str) -> Any:
    member = next(vars(base)[name] for base in parent.__mro__ if name in vars(base))
    return member.__get__(instance, type(instance)) if hasattr(type(member), "__get__") else member


def _plain_value(thing: Any) -> tuple[Any, ...]:
    """Return, in a tuple, the plain value that an object says it is. The tuple is empty if it is like none."""
    import numbers
    from collections import UserString, abc

    base = next(filter(values.is_value_type, type(thing).__mro__), None)
    if base:
        return (values.as_base(thing, base),)
    likenesses: list[tuple[Any, Any]] = [
        (numbers.Integral, int),
        (numbers.Real, float),
        (UserString, str),
        (abc.Mapping, dict),
        (abc.Set, set),
        (abc.Sequence, list),
    ]
    for kind, convert in likenesses:
        if isinstance(thing, kind):
            return (convert(thing),)
    if hasattr(type(thing), "__array__"):
        return (sys.modules["numpy"].asarray(thing),)
    return (float(thing),) if hasattr(type(thing), "__float__") else ()


def _forged(thing: object, state: tuple[tuple[str, Any], ...]) -> object:
    """Return another object of the same class, with these attributes."""
    cls = type(thing)
    forgery = object.__new__(cls) if cls.__new__ is object.__new__ else __import__("copy").copy(thing)
    if forgery is not thing:
        values.set_state(forgery, dict(state))
    return forgery
