"""Watches the tests run on gold, to find the arguments that they pass although the task's contract forbids them."""

from __future__ import annotations

import os

from goldgate_contracts.values import MAX_LENGTH, render
from goldgate_sandbox_gate.inside import programs
from goldgate_sandbox_gate.inside.graders import HARNESSES
from goldgate_sandbox_gate.inside.recording import by_position
from goldgate_sandbox_gate.inside.results import OPAQUE
from goldgate_sandbox_gate.inside.watching import watch_entry_point
from goldgate_sandbox_gate.inside.wire import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def list_breaches(step: Frame, report: int) -> None:
    """Write a line for each tuple of arguments that fails one of the contract's assertions, and that gold answers."""
    harness = HARNESSES[step["harness"]]
    namespace = harness.load(step["source"])
    contract = programs.execute(step["contract"], dict(namespace), "<contract>")["contract"]

    def is_breach(text: str) -> bool:
        try:
            contract(*eval(text, {}))  # It gets a copy, since it might change its arguments.
        except Exception as error:
            return isinstance(error, (AssertionError, TypeError))
        return False

    def watch(function: Callable[..., object], arguments: tuple[object, ...], keywords: dict[str, object]) -> object:
        text = render(by_position(function, arguments, keywords))
        result = function(*arguments, **keywords)  # A test that expects an error passes an invalid input on purpose.
        if text[0] == "(" and OPAQUE not in text and len(text) <= MAX_LENGTH and is_breach(text):
            os.write(report, f"{text}\n".encode())
        return result

    watch_entry_point(namespace, step["entry_point"], watch)
    harness.run_tests(step, namespace)
