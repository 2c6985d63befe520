"""The protocol that both processes speak. They take turns, and while one waits for an answer it serves the other."""

from __future__ import annotations

from _thread import RLock

from goldgate_sandbox_gate.inside.bridge import names, proxies
from goldgate_sandbox_gate.inside.bridge.translation import Reader, Table, Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence
    from typing import Any, NoReturn

    from goldgate_sandbox_gate.inside.bridge.channel import Channel
    from goldgate_sandbox_gate.inside.bridge.names import Origin


class Peer:
    """One process's end of the bridge. A subclass says what its process hands over, accepts and does on request."""

    def __init__(self, channel: Channel, first_number: int) -> None:
        self.namespace: dict[str, Any] = {}
        self.given_classes: Collection[str] = ()
        self.actions: dict[str, Callable[..., Any]] = dict(_ACTIONS)
        self._channel = channel
        self._table = Table(first_number)
        self._turn = RLock()
        self._hashes: dict[int, int] = {}

    def ask(self, action: str, target: object, *arguments: Any) -> Any:
        """Have the other process do something to one of its objects, and return the result or raise the error."""
        with self._turn:
            message = self._exchange("ask", action, self._table.numbers.get(id(target)), arguments)
            while message[0] == "ask":
                message = self._exchange(*self._answer(*message[1:]))
        if message[0] == "raise":
            raise self.accepted_error(message[1], action)
        return message[1]

    def call(self, function: object, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        position, result = self.ask("call", function, arguments, tuple(keywords.items()))
        return result if position is None else (*arguments, *keywords.values())[position]

    def attribute(self, proxy: object, name: str) -> Any:
        return self.ask("get", proxy, name)

    def special(self, proxy: object, name: str, arguments: tuple[Any, ...]) -> Any:
        if name == "__await__":
            from goldgate_sandbox_gate.inside.bridge import awaiting

            return awaiting.result_of(self, proxy).__await__()
        if name == "__hash__":  # It is asked for once, because writing a message may need it again.
            if id(proxy) not in self._hashes:
                self._hashes[id(proxy)] = self.ask(name, proxy)
            return self._hashes[id(proxy)]
        return self.ask(name, proxy, *arguments)

    def has_crossed(self, thing: object) -> bool:
        return id(thing) in self._table.numbers

    def origin_of(self, cls: type) -> Origin | None:
        if cls.__name__ in self.given_classes and self.namespace.get(cls.__name__) is cls:
            return names.GIVEN, cls.__name__
        return names.library_origin(cls)

    def find_class(self, origin: Origin) -> Any:
        """Return this process's class of that origin, or None. Nothing is imported for it."""
        module, path = origin
        if module == names.GIVEN:
            found = self.namespace.get(path) if path in self.given_classes else None
        else:
            found = names.loaded(module, path) if names.is_library(module) else None
        return found if issubclass(type(found), type) and type(found) is not proxies.StandIn else None

    def usable_class(self, origin: Origin) -> Any:
        """Return the class of this process that takes the place of one that the other sends, or None."""
        raise NotImplementedError

    def name_for(self, thing: object) -> Origin | None:
        """Return the origin of a function or a module that is to cross by its name."""
        return None

    def find_named(self, origin: Origin) -> Any:
        raise ValueError("a function may not be sent by name")

    def withholds(self, thing: object) -> bool:
        """Say whether the other process is to get None in place of an object."""
        return False

    def lends_class(self, cls: type) -> bool:
        return True

    def accepted_error(self, error: Any, action: str) -> BaseException:
        return error  # type: ignore[no-any-return]

    def news(self) -> tuple[Any, ...]:
        """Return what has changed around the objects since the last message, such as patches or printed text."""
        raise NotImplementedError

    def hear(self, news: Sequence[Any]) -> None:
        raise NotImplementedError

    def give_up(self, error: Exception) -> NoReturn:
        """End this process, because the other has ended or has broken the protocol."""
        raise NotImplementedError

    def _exchange(self, *body: Any) -> list[Any]:
        try:
            self._channel.send(Writer(self, self._table).message((self.news(), *body)))
        except Exception as error:
            self.give_up(error)
        return self._receive()

    def _receive(self) -> list[Any]:
        try:
            news, *message = Reader(self, self._table).message(*self._channel.receive())
            self.hear(news)
            if (message[0], len(message)) not in (("ask", 4), ("return", 2), ("raise", 2)):
                raise ValueError("a message is neither a question nor an answer")
        except Exception as error:
            self.give_up(error)
        return message

    def _answer(self, action: str, number: int | None, arguments: tuple[Any, ...]) -> tuple[str, Any]:
        try:
            # A target is always a number, so that no method is ever called on a value that the other process built.
            if number is not None and number not in self._table.lent:
                raise AttributeError("That object cannot be used from another process.")
            target = None if number is None else self._table.objects[number]
            if action in proxies.SPECIAL_METHODS:
                return "return", _run_special(target, action, arguments)
            return "return", self.actions[action](target, *arguments)
        except BaseException as error:
            return "raise", error


def _run_special(target: Any, name: str, arguments: tuple[Any, ...]) -> Any:
    if issubclass(type(target), type):
        return target[arguments[0]] if name == "__getitem__" else getattr(type(target), name)(target, *arguments)
    if name in ("__exit__", "__aexit__") and arguments[1] is not None:
        arguments = (type(arguments[1]), arguments[1], arguments[1].__traceback__)
    return getattr(target, name)(*arguments)


def _call(function: Any, arguments: tuple[Any, ...], keywords: tuple[tuple[str, Any], ...]) -> tuple[int | None, Any]:
    """An argument that is returned is named by its position, so that even a string or a tuple keeps its identity."""
    result = function(*arguments, **dict(keywords))
    for position, argument in enumerate((*arguments, *(value for _, value in keywords))):
        if argument is result:
            return position, None
    return None, result


def _copy(thing: object, is_deep: bool) -> object:
    import copy

    return copy.deepcopy(thing) if is_deep else copy.copy(thing)


def _advance(awaitable: object, cancel: bool) -> tuple[Any, ...]:
    from goldgate_sandbox_gate.inside.bridge import awaiting

    return awaiting.advance(awaitable, cancel)


def _inspect(function: object, name: str) -> Any:
    from goldgate_sandbox_gate.inside.bridge import inspecting

    return inspecting.described(function, name)


_ACTIONS: dict[str, Callable[..., Any]] = {
    "call": _call,
    "list": lambda thing: tuple(dir(thing)),
    "copy": _copy,
    "advance": _advance,
    "inspect": _inspect,
    "wait": lambda _: None,
}
