"""Interrupts a solution that takes too long, without ending its process."""

from __future__ import annotations

import sys

from goldgate_sandbox_gate.inside import programs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

CALL = "<probe>"


class OutOfTime(BaseException):
    """It is not an Exception, so that a solution's own handlers let it through."""


class OutOfLines(BaseException):
    """It is not an Exception, for the same reason."""


def interrupt(*_: object) -> None:
    raise OutOfTime


class LineCounter:
    """Stops a call after a number of lines. Unlike a timer, it stops the same calls on a calm and on a busy machine.

    The lines of libraries do not count, or one data frame would use up the budget.
    """

    def __init__(self, lines_each: int, note_functions: bool = False, note_branches: bool = False) -> None:
        self._notes_branches = note_branches
        self._lines_each = lines_each
        self._traces = bool(lines_each) or note_functions
        self.spent = 0
        self.reached: set[str] = set()
        """The names of the solution's functions that have run, and a number for each step from one line to another."""

    def call(self, function: Callable[[], object]) -> object:
        if not self._traces:
            return function()
        left = self._lines_each
        previous_line = 0

        def on_call(frame: FrameType, event: str, value: object) -> Any:
            if frame.f_code.co_filename not in (programs.PROGRAM, programs.TESTS, CALL):
                return None
            self.reached.add(frame.f_code.co_name)
            if self._notes_branches and self._lines_each and frame.f_code.co_filename == programs.PROGRAM:
                return note_branch
            return count(frame, event, value) if self._lines_each else None

        def count(frame: FrameType, event: str, value: object) -> Any:
            nonlocal left
            left -= 1
            if left < 0:
                raise OutOfLines
            return count

        def note_branch(frame: FrameType, event: str, value: object) -> Any:
            nonlocal previous_line
            count(frame, event, value)
            self.reached.add(str(previous_line << 16 | (frame.f_lineno or 0)))
            previous_line = frame.f_lineno or 0
            return note_branch

        sys.settrace(on_call)
        try:
            return function()
        finally:
            sys.settrace(None)
            self.spent += self._lines_each - left
