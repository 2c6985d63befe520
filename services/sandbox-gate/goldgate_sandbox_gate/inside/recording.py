"""Watches the tests run on gold, to learn which arguments they pass and how much work gold does."""

from __future__ import annotations

import os
import sys

from goldgate_contracts.values import MAX_LENGTH, render
from goldgate_sandbox_gate.inside import programs, wire
from goldgate_sandbox_gate.inside.graders import HARNESSES
from goldgate_sandbox_gate.inside.results import OPAQUE
from goldgate_sandbox_gate.inside.watching import watch_entry_point
from goldgate_sandbox_gate.inside.wire import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

NOT_PLAIN = "not plain"
"""This line says that some call took or gave an object, so that plain calls cannot stand for the tests."""
_PLAIN = (type(None), int, float, complex, str, bytes, list, tuple, dict, set, frozenset, range)
_MAX_RECORDED = 200
_MAX_LINES = 3_000_000
"""Counting slows a run down, and a task that runs this many lines is slow by any measure."""


def record(step: Frame, report: int) -> None:
    """Write a line for each distinct tuple of arguments that reaches the entry point, and then the count of lines."""
    harness = HARNESSES[step["harness"]]
    namespace = harness.load(step["source"])
    seen: set[str] = set()
    lines = 0

    def note(text: str) -> None:
        if len(text) <= MAX_LENGTH and text not in seen:
            seen.add(text)
            os.write(report, f"{text}\n".encode())
            if len(seen) == _MAX_RECORDED:
                programs.exit_process(0)

    def recording(
        function: Callable[..., object], arguments: tuple[object, ...], keywords: dict[str, object]
    ) -> object:
        text = render(by_position(function, arguments, keywords))
        note(text if text[0] == "(" and OPAQUE not in text else NOT_PLAIN)
        result = function(*arguments, **keywords)
        if not _is_plain_result(result):
            note(NOT_PLAIN)
        return result

    def on_call(frame: FrameType, event: str, value: object) -> Any:
        return on_line if frame.f_code.co_filename == programs.PROGRAM else None

    def on_line(frame: FrameType, event: str, value: object) -> Any:
        nonlocal lines
        lines += 1
        if lines == _MAX_LINES:
            sys.settrace(None)
        return on_line

    if step["entry_point"]:
        watch_entry_point(namespace, step["entry_point"], recording)
    sys.settrace(on_call)
    try:
        harness.run_tests(step, namespace)
    finally:
        sys.settrace(None)
        os.write(report, f"{wire.LINES_RUN}{lines}\n".encode())


def by_position(function: Callable[..., object], arguments: tuple[object, ...], keywords: dict[str, object]) -> object:
    if not keywords:
        return arguments
    import inspect

    bound = inspect.signature(function).bind(*arguments, **keywords)
    if any(bound.signature.parameters[name].kind >= inspect.Parameter.KEYWORD_ONLY for name in bound.arguments):
        return None
    bound.apply_defaults()
    return bound.args


def _is_plain_result(result: object) -> bool:
    """Only the outermost value is looked at. An iterator counts, because a probe takes its items."""
    return isinstance(result, _PLAIN) or hasattr(type(result), "__next__")
