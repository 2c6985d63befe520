"""Keeps in step what the tests and the solution would share in one process, apart from the objects that they pass.

The tests lead: the solution's process follows their patches, working folder, environment and random seeds. It reports
back only its output, warnings, log records, recursion limit and the variables that the task lets it assign.
"""

from __future__ import annotations

import builtins
import io
import sys
from os import chdir, environ, getcwd  # The tests may patch these in `os`.

from goldgate_sandbox_gate.inside.bridge import names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence
    from typing import Any

    from goldgate_sandbox_gate.inside.bridge.peer import Peer
    from goldgate_sandbox_gate.inside.wire import Frame

_MISSING = object()
_GENERATORS = {"random": ("getstate", "setstate"), "numpy.random": ("get_state", "set_state")}
_WORDS_THAT_NEED = {
    "seeds": {"seed", "setstate", "set_state"},
    "warnings": {"warnings", "warns", "recwarn", "deprecated_call", "assertWarns", "assertWarnsRegex"},
    "logs": {"logging", "caplog", "assertLogs", "assertNoLogs"},
}
"""Each of these costs time at every call, so it is kept in step only for tests that mention it."""
_PYPLOT_STATE = ("gca", "gcf", "cla", "clf", "close", "figure", "subplots", "get_fignums", "fignum_exists")
_UNSENT_OUTPUT_BYTES = 1 << 16


class _Watched:
    """An attribute that the tests may replace. Its owner is a module or a class, or None for the solution's module."""

    def __init__(self, owner: Any, members: Any, name: str, original: object) -> None:
        self.owner, self.members, self.name = owner, members, name
        self.original = self.sent = original


class Leader:
    """The tests' half."""

    def __init__(self, peer: Peer, interface: Frame) -> None:
        self.reported = tuple(topic for topic, words in _WORDS_THAT_NEED.items() if words & set(interface["words"]))
        self._peer = peer
        self._interface = interface
        self._watched: dict[tuple[int, str], _Watched] = {}
        self._settings = _settings()
        self._generators: dict[str, object] = {}

    def start_watching(self, shared_names: Collection[str]) -> None:
        """Watch for the changes that the tests make from now on."""
        namespace, words = self._peer.namespace, self._interface["words"]
        for name in shared_names:
            self._watch(None, name, namespace.get(name, _MISSING))
        for owner, name in (sys, "stdin"), (sys, "argv"), (builtins, "input"), (builtins, "print"), (builtins, "open"):
            self._watch(owner, name, vars(owner)[name])
        for module, name in self._interface["assigned"]:
            try:
                __import__(module)
            except ImportError:  # It is a class, or the tests will report that it is missing.
                continue
            self._watch(sys.modules[module], name, vars(sys.modules[module]).get(name, _MISSING))
        if "patch" in words:
            patcher = __import__("unittest.mock").mock._patch
            self._watch_through(patcher, "__enter__", lambda p: (p.target, p.attribute, p.temp_original))
        if patcher := names.loaded("_pytest.monkeypatch", "MonkeyPatch"):
            self._watch_through(patcher, "setattr", lambda patches: patches._setattr[-1])
        if "pyplot" in words:
            self._use_the_solutions_figures()

    def news(self) -> tuple[Any, ...]:
        news: list[tuple[Any, ...]] = []
        for watched in list(self._watched.values()):
            value = watched.members.get(watched.name, _MISSING)
            if value is not watched.sent:
                watched.sent = value
                is_restored = value is watched.original or value is _MISSING
                news.append(("attribute", watched.owner, watched.name, () if is_restored else (value,)))
        if (settings := _settings()) != self._settings:
            self._settings = settings
            news.append(("settings", *settings))
        for module in _GENERATORS if "seeds" in self.reported else ():
            if (state := _random_state(module)) != self._generators.get(module):
                self._generators[module] = state
                news.append(("seed", module, state))
        return tuple(news)

    def hear(self, news: Sequence[Any]) -> None:
        for topic, *details in news:
            if topic in ("stdout", "stderr"):
                getattr(sys, topic).write(details[0])
            elif topic == "variable" and details[0] in self._interface["variables"]:
                name, self._peer.namespace[details[0]] = details
                self._watch(None, name, _MISSING).original = _MISSING
                self._watch(None, name, _MISSING).sent = details[1]
            elif topic == "drew" and details[0] in _GENERATORS:
                # The solution does not get to choose the tests' random numbers. They only move on, so that the same
                # seed, when it is set again, is seen as a change.
                sys.modules[details[0]].random()
                self._generators[details[0]] = _random_state(details[0])
            elif topic == "recursion":
                sys.setrecursionlimit(max(details[0], sys.getrecursionlimit()))
            elif topic == "warning":
                _warn(*details)
            elif topic == "log":
                __import__("logging").getLogger(details[0]).log(details[1], "%s", details[2])

    def _watch(self, owner: Any, name: str, original: object) -> _Watched:
        if isinstance(owner, type(sys)) and vars(owner) is self._peer.namespace:
            owner = None
        watched = _Watched(owner, self._peer.namespace if owner is None else vars(owner), name, original)
        is_output = owner is sys and name in ("stdout", "stderr")  # The solution's output is written to these here.
        return watched if is_output else self._watched.setdefault((id(owner), name), watched)

    def _watch_through(self, patcher_class: type, method: str, last_patch: Any) -> None:
        patch = getattr(patcher_class, method)

        def patch_and_watch(patcher: object, *arguments: Any, **keywords: Any) -> Any:
            result = patch(patcher, *arguments, **keywords)
            owner, name, original = last_patch(patcher)
            if type(owner) is type(sys):
                is_shared = vars(owner) is self._peer.namespace or names.is_library(owner.__name__)
            else:
                is_shared = isinstance(owner, type) and bool(self._peer.origin_of(owner))
            if is_shared:
                self._watch(owner, name, original)
            return result

        setattr(patcher_class, method, patch_and_watch)

    def _use_the_solutions_figures(self) -> None:
        """pyplot keeps the current figure in the process that drew it, so the tests' calls about it go there."""
        pyplot = __import__("matplotlib.pyplot").pyplot
        for name, function in zip(_PYPLOT_STATE, self._peer.ask("pyplot", None)):  # noqa: B905
            setattr(pyplot, name, function)


class Follower:
    """The solution's half."""

    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._news: list[tuple[Any, ...]] = []
        self._unsent_bytes = 0
        self._recursion_limit = sys.getrecursionlimit()
        self._originals: dict[tuple[int, str], object] = {}
        self._generators: dict[str, object] = {}
        peer.actions["pyplot"] = lambda _: tuple(map(vars(__import__("matplotlib.pyplot").pyplot).get, _PYPLOT_STATE))

    def start_reporting(self, topics: Collection[str]) -> None:
        for stream in "stdout", "stderr":
            text = io.TextIOWrapper(_Output(self, stream), "utf-8", "backslashreplace", write_through=True)
            setattr(sys, stream, text)
        if "warnings" in topics:
            import warnings

            warnings.simplefilter("always")
            warnings.showwarning = lambda message, category, *_: self._news.append(("warning", str(message), category))
        if "logs" in topics:
            import logging

            handler = logging.Handler()
            vars(handler)["emit"] = lambda log: self._news.append(("log", log.name, log.levelno, log.getMessage()))
            logging.basicConfig(level=logging.NOTSET, handlers=[handler])

    def report_output(self, stream: str, data: bytes) -> None:
        self._news.append((stream, data.decode(errors="replace")))
        self._unsent_bytes += len(data)
        if self._unsent_bytes > _UNSENT_OUTPUT_BYTES:
            self._peer.ask("wait", None)

    def news(self) -> list[tuple[Any, ...]]:
        news, self._news, self._unsent_bytes = self._news, [], 0
        if self._recursion_limit != sys.getrecursionlimit():
            self._recursion_limit = sys.getrecursionlimit()
            news.append(("recursion", self._recursion_limit))
        for module, known in self._generators.items():
            if (state := _random_state(module)) != known:
                self._generators[module] = state
                news.append(("drew", module))
        return news

    def hear(self, news: Sequence[Any]) -> None:
        for topic, *details in news:
            if topic == "attribute":
                self._replace(*details)
            elif topic == "seed":
                module, self._generators[details[0]] = details
                __import__(module)
                getattr(sys.modules[module], _GENERATORS[module][1])(details[1])
            else:
                _apply_settings(*details)

    def _replace(self, owner: Any, name: str, replacement: tuple[Any, ...]) -> None:
        """Give an attribute the value in `replacement`, or its original value if that is empty."""
        key = id(owner), name
        members = self._peer.namespace if owner is None else vars(owner)
        original = self._originals.setdefault(key, members.get(name, _MISSING))
        value = replacement[0] if replacement else original
        if value is not _MISSING:
            members.update({name: value}) if owner is None else setattr(owner, name, value)
        elif name in members:
            members.pop(name) if owner is None else delattr(owner, name)


class _Output(io.RawIOBase):
    def __init__(self, follower: Follower, stream: str) -> None:
        self._follower = follower
        self._stream = stream
        self.name = f"<{stream}>"

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1 if self._stream == "stdout" else 2

    def write(self, data: Any) -> int:
        self._follower.report_output(self._stream, bytes(data))
        return len(data)


def _settings() -> tuple[Any, ...]:
    variables = dict(environ._data)  # type: ignore[attr-defined]  # Decoding each one at every call would be slow.
    variables.pop(b"PYTEST_CURRENT_TEST", None)  # A test's id holds its parameters, the expected value among them.
    try:
        folder = getcwd()  # noqa: PTH109
    except FileNotFoundError:
        folder = None
    return folder, tuple(variables.items()), sys.getrecursionlimit()


def _apply_settings(folder: str | None, variables: tuple[tuple[bytes, bytes], ...], recursion_limit: int) -> None:
    if folder not in (None, _settings()[0]):
        chdir(str(folder))
    environ.clear()
    environ.update({name.decode(): value.decode() for name, value in variables})
    sys.setrecursionlimit(max(recursion_limit, sys.getrecursionlimit()))


def _random_state(module: str) -> tuple[Any, ...] | None:
    if module not in sys.modules:
        return None
    state = getattr(sys.modules[module], _GENERATORS[module][0])()
    return tuple(tuple(part.tolist()) if hasattr(part, "tolist") else part for part in state)


def _warn(message: str, category: type[Warning]) -> None:
    import warnings

    try:
        warnings.warn(message, category, stacklevel=1)
    except Warning as error:  # The tests have made warnings errors, which the bridge cannot raise in the solution.
        raise ValueError(f"the solution warned: {error}") from None
