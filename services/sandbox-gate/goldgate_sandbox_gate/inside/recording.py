"""Watches the tests run on gold, to learn which arguments they pass and how much work gold does."""

from __future__ import annotations

import os
import sys

from goldgate_contracts.values import MAX_LENGTH, render
from goldgate_sandbox_gate.inside import programs, wire
from goldgate_sandbox_gate.inside.graders import HARNESSES
from goldgate_sandbox_gate.inside.wire import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

_MAX_RECORDED = 200
_MAX_LINES = 3_000_000
"""Counting slows a run down, and a task that runs this many lines is slow by any measure."""


def record(step: Frame, report: int) -> None:
    """Write a line for each distinct tuple of arguments that reaches the entry point, and then the count of lines."""
    harness = HARNESSES[step["harness"]]
    namespace = harness.load(step["source"])
    name = step["entry_point"]
    function = namespace[name]
    seen: set[str] = set()
    lines = 0

    def recording(*arguments: object, **keywords: object) -> object:
        text = render(_by_position(function, arguments, keywords))
        if len(text) <= MAX_LENGTH and text not in seen:
            seen.add(text)
            os.write(report, f"{text}\n".encode())
            if len(seen) == _MAX_RECORDED:
                programs.exit_process(0)
        namespace[name] = function  # Gold's recursive calls are not the tests' calls.
        try:
            return function(*arguments, **keywords)
        finally:
            namespace[name] = recording

    def on_call(frame: FrameType, event: str, value: object) -> Any:
        return on_line if frame.f_code.co_filename == programs.PROGRAM else None

    def on_line(frame: FrameType, event: str, value: object) -> Any:
        nonlocal lines
        lines += 1
        if lines == _MAX_LINES:
            sys.settrace(None)
        return on_line

    namespace[name] = recording
    sys.settrace(on_call)
    try:
        harness.run_tests(step, namespace)
    finally:
        sys.settrace(None)
        os.write(report, f"{wire.LINES_RUN}{lines}\n".encode())


def _by_position(function: Callable[..., object], arguments: tuple[object, ...], keywords: dict[str, object]) -> object:
    if not keywords:
        return arguments
    import inspect

    bound = inspect.signature(function).bind(*arguments, **keywords)
    bound.apply_defaults()
    return bound.args
