"""The tests' end of the bridge, when it also writes a transcript. `transcripts` says what one is for."""

from __future__ import annotations

import marshal

from goldgate_sandbox_gate.inside import transcripts, wire
from goldgate_sandbox_gate.inside.bridge import proxies, values
from goldgate_sandbox_gate.inside.bridge.tests_side import TestsSide

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_MAX_CALLS = 2000
_MAX_CALL_BYTES = 60_000
"""A call must fit in a pipe, because the fork server does not wait for a solution to read it."""
_MAX_BYTES = 2**20
_SEE_CLASSES = frozenset({"isinstance", "issubclass", "hasattr", "type", "assertIsInstance", "assertNotIsInstance"})
_SEE_MESSAGES = frozenset({"as", "match", "assertRaisesRegex"})


class TranscribingTestsSide(TestsSide):
    """It drops the transcript at the first thing that a replay would not repeat, or that a hash would not show."""

    _answers: transcripts.Answers | None = None
    _asks = 0

    def begin(self, defined: dict[str, Any]) -> None:
        self._names = list(defined)
        self._with_messages = not self.words.isdisjoint(_SEE_MESSAGES)
        self._calls: list[bytes] = []
        self._answered: list[bytes] = []
        self._asks = 0
        has_classes = any(isinstance(thing, type) for thing in defined.values())
        sees_more = self.leader.reported or (has_classes and not self.words.isdisjoint(_SEE_CLASSES))
        are_remote = (isinstance(thing, proxies.StandIn) or proxies.is_proxy(thing) for thing in defined.values())
        if all(are_remote) and all(map(callable, defined.values())) and not sees_more:
            self._answers = transcripts.Answers(list(defined.values()), self._with_messages)

    def transcript(self) -> bytes:
        """Return a line of names, a line of hashes, and a line for each call. It is empty if there is no transcript."""
        if not self._answers or self._asks != len(self._calls) or sum(map(len, self._calls)) > _MAX_BYTES:
            return b""
        try:
            hashes = b"".join([*self._answered, self._answers.final_state()])
        except ValueError:  # The tests have put an object into a value.
            return b""
        heading = " ".join([str(int(self._with_messages)), *self._names])
        return "\n".join([heading, hashes.hex(), *(call.hex() for call in self._calls)]).encode()

    def ask(self, action: str, target: object, *arguments: Any) -> Any:
        self._asks += 1
        return super().ask(action, target, *arguments)

    def news(self) -> tuple[Any, ...]:
        news = super().news()
        if news:
            self._answers = None
        return news

    def call(self, function: object, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        call = super().call
        both = arguments, tuple(keywords.items())
        return self._noting(function, "", both, lambda: call(function, arguments, keywords))

    def attribute(self, proxy: object, name: str) -> Any:
        attribute = super().attribute
        return self._noting(proxy, name, (), lambda: attribute(proxy, name))

    def _noting(self, target: object, attribute: str, arguments: object, ask: Callable[[], Any]) -> Any:
        self._note_call(target, attribute, arguments)
        try:
            result = ask()
        except BaseException as error:
            is_usual = isinstance(error, Exception) and not proxies.is_proxy(error)
            self._note_answer(is_usual and _is_plain((error.args, arguments)), "raised", error, arguments)
            raise
        if proxies.is_proxy(result):  # Only an instance or a method is used for nothing but further calls.
            is_usual = callable(result) if attribute else isinstance(target, type)
            is_usual = is_usual and not values.value_base(type(result)) and _is_plain(arguments)
        else:
            is_usual = _is_plain((result, arguments))
        self._note_answer(is_usual, "returned", result, arguments)
        return result

    def _note_call(self, target: object, attribute: str, arguments: object) -> None:
        answers, self._answers = self._answers, None
        if answers and len(self._calls) < _MAX_CALLS and _is_plain(arguments):
            position = next((at for at, known in enumerate(answers.objects) if known is target), None)
            call = wire.frame((position, attribute, arguments))
            if position is not None and len(call) <= _MAX_CALL_BYTES:
                self._calls.append(call)
                answers.note_arguments(arguments)
                self._answers = answers

    def _note_answer(self, is_usual: bool, how: str, outcome: object, arguments: object) -> None:
        if self._answers and is_usual:
            self._answered.append(getattr(self._answers, how)(outcome, arguments))
        else:
            self._answers = None


def _is_plain(value: Any) -> bool:
    """marshal refuses other types and cycles, but writes an array as bytes. The text of the copy shows that."""
    try:
        data = marshal.dumps(value, 2)
        return len(data) <= _MAX_BYTES and repr(marshal.loads(data)) == repr(value)
    except (ValueError, RecursionError, MemoryError):
        return False
