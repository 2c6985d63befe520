"""Transcripts, which let one process stand for the hardened grader's two.

A transcript lists the calls that the tests made of a solution that passed, and a hash of each answer. Tests that only
compute would accept any solution that gives the same answers. So a replay makes those calls without the tests, and
the sandbox-gate compares the hashes. A replay can only accept: any other solution goes to the hardened grader.

The solution's process holds no expected answer, and gets each call only once it has answered the one before.
"""

from __future__ import annotations

import marshal
import os
import sys
from _blake2 import blake2b

from goldgate_sandbox_gate.inside import wire
from goldgate_sandbox_gate.inside.graders import HARNESSES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

ANSWER_BYTES = 16
END = wire.frame(None)
"""The last call of every transcript. Its answer is the final state of all the arguments and results."""
NAMES = "\nnames: "
"""A replay's log ends with this, and the names that the solution has bound."""
_MUTABLE = frozenset({list, dict, set})
_CONTAINERS = _MUTABLE | {tuple}
_WITHOUT_REFERENCES = 2
"""This version of marshal writes equal values alike. Like every version, it takes only the exact built-in types."""


class Answers:
    """Hashes all that the tests could see of each answer. The recording and the replay each have one."""

    def __init__(self, objects: list[Any], with_messages: bool) -> None:
        self.objects = objects
        """The solution's functions, classes and instances. A call names its target by its position here."""
        self._with_messages = with_messages
        self._values: list[object] = []
        self._containers: list[object] = []
        self._numbers: dict[int, int] = {}

    def note_arguments(self, arguments: object) -> None:
        self._number(arguments, as_new=True)

    def returned(self, result: object, arguments: object) -> bytes:
        """The numbers show where a result shares a list with an argument, or with an earlier result."""
        try:
            marshal.dumps(result, _WITHOUT_REFERENCES)  # type: ignore[arg-type]
        except ValueError:
            position = next((at for at, known in enumerate(self.objects) if known is result), None)
            self.objects.append(result)
            return _hashed("object", position, callable(result), arguments)
        return _hashed("value", result, self._number(result), arguments)

    def raised(self, error: Exception, arguments: object) -> bytes:
        lineage = [base.__name__ for base in type(error).__mro__]
        return _hashed("error", lineage, error.args if self._with_messages else (), arguments)

    def final_state(self) -> bytes:
        return _hashed(self._values)

    def _number(self, value: object, as_new: bool = False) -> list[int]:
        self._values.append(value)
        numbers = []
        pending: list[Any] = [value] if type(value) in _CONTAINERS else []
        while pending:
            container = pending.pop()
            if type(container) in _MUTABLE:
                if as_new or id(container) not in self._numbers:
                    self._numbers[id(container)] = len(self._containers)
                    self._containers.append(container)  # This keeps its id from being used again.
                numbers.append(self._numbers[id(container)])
            items = container.values() if type(container) is dict else container
            if not _CONTAINERS.isdisjoint(map(type, items)):
                pending += [item for item in items if type(item) in _CONTAINERS]
        return numbers


def _hashed(*parts: Any) -> bytes:
    return blake2b(marshal.dumps(parts, _WITHOUT_REFERENCES), digest_size=ANSWER_BYTES).digest()


def replay(step: wire.Frame, calls: int, replies: int) -> NoReturn:
    """Load the solution, and answer each call that comes on one pipe with a hash on the other."""
    namespace = HARNESSES[step["harness"]].load(step["source"])
    answers = Answers([namespace[name] for name in step["names"]], step["with_messages"])
    while True:
        call: Any = wire.read_frame(calls)
        if call is None:
            break
        target, attribute, arguments = answers.objects[call[0]], call[1], call[2]
        answers.note_arguments(arguments)
        try:
            result = getattr(target, attribute) if attribute else target(*arguments[0], **dict(arguments[1]))
        except Exception as error:
            os.write(replies, answers.raised(error, arguments))
        else:
            os.write(replies, answers.returned(result, arguments))
    bound = [name for name, value in namespace.items() if value is not sys.modules.get(name, namespace)]
    os.write(2, f"{NAMES}{' '.join(bound)}".encode())
    os.write(replies, answers.final_state())
    os._exit(0)
