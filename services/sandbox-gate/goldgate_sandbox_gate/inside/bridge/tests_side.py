"""The tests' end of the bridge: what the solution may send to the tests' process, and what it may do there."""

from __future__ import annotations

import os
import types

from goldgate_sandbox_gate.inside import programs
from goldgate_sandbox_gate.inside.bridge import comparing, names, proxies, values
from goldgate_sandbox_gate.inside.bridge.peer import Peer
from goldgate_sandbox_gate.inside.bridge.surroundings import Leader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, NoReturn

    from goldgate_sandbox_gate.inside.bridge.channel import Channel
    from goldgate_sandbox_gate.inside.bridge.names import Origin
    from goldgate_sandbox_gate.inside.wire import Frame

_RUNNERS = ("unittest", "_pytest", "pytest", "pluggy", "doctest", "bdb", "goldgate_sandbox_gate")
_INTERNALS = (types.FrameType, types.CodeType, types.TracebackType, types.CellType, types.ModuleType)
_NAMED = (types.ModuleType, types.FunctionType, types.BuiltinFunctionType, types.MethodDescriptorType)
_LABELS = proxies.dunders("name qualname doc module annotations")
_OPEN_PRIVATE_NAMES = ("_fields", "_asdict", "_replace", "_make")


class SolutionError(Exception):
    """The solution did something for which the hardened grader fails it at once."""


class TestsSide(Peer):
    def __init__(self, channel: Channel, solution_process: int, interface: Frame) -> None:
        super().__init__(channel, first_number=2)
        self.words = frozenset(interface["words"])
        self.has_called = False
        self.leader = Leader(self, interface)
        self._process = solution_process
        self._comparer = comparing.Comparer(self, interface["operators"])
        self.actions.update(get=_get, set=_set, delete=_delete)

    def call(self, function: object, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        self.has_called = True
        return super().call(function, arguments, keywords)

    def attribute(self, proxy: object, name: str) -> Any:
        if name in comparing.QUESTIONS and proxies.is_proxy(proxy):
            return self._comparer.question(proxy, name)
        return super().attribute(proxy, name)

    def special(self, proxy: object, name: str, arguments: tuple[Any, ...]) -> Any:
        if name in comparing.DECIDED:
            return self._comparer.operate(proxy, name, *arguments)
        answer = super().special(proxy, name, arguments)
        if name in ("__exit__", "__aexit__") and arguments[1] is not None and not self._may_suppress(arguments[1]):
            return False if name == "__exit__" else _false_after(answer)
        return answer

    def find_class(self, origin: Origin) -> Any:
        cls = super().find_class(origin)
        return None if cls is None or _is_of_a_runner(cls) else cls

    def usable_class(self, origin: Origin) -> Any:
        """The tests may call a class that they receive, so it must be one that can do nothing to this process."""
        cls = self.find_class(origin)
        is_harmless = cls and (origin[0] == names.GIVEN or issubclass(cls, BaseException) or values.is_value_type(cls))
        return cls if is_harmless or cls is object else None

    def name_for(self, thing: object) -> Origin | None:
        """A library's function, such as `eval` or `open`, is to run in the solution's process and not in this one."""
        return names.library_origin(thing) if type(thing) in _NAMED else None

    def withholds(self, thing: object) -> bool:
        cls = thing if isinstance(thing, type) else type(thing)
        if isinstance(cls, proxies.StandIn) or issubclass(cls, BaseException):
            return False
        return issubclass(type(thing), _INTERNALS) or _is_of_a_runner(cls)

    def lends_class(self, cls: type) -> bool:
        return not names.is_library(cls.__module__) and not _is_of_a_runner(cls)

    def accepted_error(self, error: Any, action: str) -> BaseException:
        """An error that would end the tests, skip one or cut a loop short counts only if the tests name it."""
        cls = type(error)
        if not issubclass(cls, BaseException):
            self.give_up(ValueError("it raised something that is no error"))
        if _is_of_a_runner(cls):
            self.give_up(SolutionError(f"The solution raised {cls.__name__}."))
        ends_a_loop = issubclass(cls, (StopIteration, StopAsyncIteration)) and action not in ("__next__", "advance")
        is_unusual = ends_a_loop or not issubclass(cls, Exception)
        if is_unusual and self.words.isdisjoint(base.__name__ for base in cls.__mro__[:-2]):
            self.give_up(SolutionError(f"The solution raised {cls.__name__}, which the tests do not expect."))
        return error  # type: ignore[no-any-return]

    def news(self) -> tuple[Any, ...]:
        return self.leader.news()

    def hear(self, news: Sequence[Any]) -> None:
        self.leader.hear(news)

    def give_up(self, error: Exception) -> NoReturn:
        """The process ends here, so that no test can catch the error and pass because of it."""
        if isinstance(error, EOFError):
            # Under the fork server's filter this call is fatal, so the step is repeated in a sandbox of its own. The
            # filter may be what has ended the solution.
            os.waitpid(self._process, os.WNOHANG)
            error = SolutionError("The solution's process ended before the tests did.")
        elif not isinstance(error, (SolutionError, MemoryError)):
            error = SolutionError(f"A value could not pass between the solution and the tests: {error!r}")
        programs.print_error(error, {})
        programs.exit_process(1)

    def _may_suppress(self, error: BaseException) -> bool:
        """A solution's context manager may swallow only an error that the tests name, and never a failed assertion."""
        named = (base.__name__ in self.words for base in type(error).__mro__[:-2])
        return isinstance(error, Exception) and not isinstance(error, AssertionError) and any(named)


async def _false_after(awaitable: Any) -> bool:
    await awaitable
    return False


def _is_of_a_runner(cls: type) -> bool:
    modules = (str(base.__module__) for base in cls.__mro__ if not isinstance(base, proxies.StandIn))
    return any(module.partition(".")[0] in _RUNNERS and module != "unittest.mock" for module in modules)


def _is_the_tests_own(thing: object) -> bool:
    """Say whether the tests wrote an object's class and all its bases, so that it holds no library's internals."""
    cls = thing if isinstance(thing, type) else type(thing)
    return not any(names.is_library(base.__module__) for base in cls.__mro__[:-1])


def _check_name(thing: object, name: str) -> None:
    """Refuse the names that lead to an object's globals or frames, and those by which a mock is set up and checked."""
    mock = names.loaded("unittest.mock", "NonCallableMock")
    is_private = name.startswith("_") and name not in _OPEN_PRIVATE_NAMES and not _is_the_tests_own(thing)
    controls_a_mock = mock and isinstance(thing, mock) and (hasattr(mock, name) or name == "method_calls")
    if type(name) is not str or proxies.is_dunder(name) or is_private or controls_a_mock:
        raise AttributeError(f"The hardened grader keeps {name!r} of the tests' objects from the solution.")


def _get(thing: object, name: str) -> Any:
    if name == "__dict__":
        return values.state_of(thing) if _is_the_tests_own(thing) and not isinstance(thing, type) else {}
    if name not in _LABELS:
        _check_name(thing, name)
    return getattr(thing, name)


def _check_change(thing: object, name: str) -> None:
    _check_name(thing, name)
    if callable(getattr(thing if isinstance(thing, type) else type(thing), name, None)):
        raise AttributeError(f"The solution may not replace {name!r}, which is a method of the tests.")


def _set(thing: object, name: str, value: object) -> None:
    _check_change(thing, name)
    setattr(thing, name, value)


def _delete(thing: object, name: str) -> None:
    _check_change(thing, name)
    delattr(thing, name)
