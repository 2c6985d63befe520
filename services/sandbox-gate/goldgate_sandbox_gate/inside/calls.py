"""Calls a solution on probes, one at a time, and reports what each call gave."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import sys
from itertools import islice

from goldgate_contracts.values import MAX_LENGTH, render
from goldgate_sandbox_gate.inside import programs, scenarios, wire
from goldgate_sandbox_gate.inside.results import describe
from goldgate_sandbox_gate.inside.watching import watch_entry_point
from goldgate_sandbox_gate.inside.wire import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

REACHED = ":"
"""While gold chooses the probes, each line begins with the functions that ran, any branches, and this."""
_CALL = "<probe>"
_MAX_ITEMS = 10_000


class _OutOfTime(BaseException):
    """It is not an Exception, so that a solution's own handlers let it through."""


class _OutOfLines(BaseException):
    """It is not an Exception, for the same reason."""


class _OutsideContract(BaseException):
    """It is not an Exception, for the same reason."""


def compiled(probes: list[str]) -> list[CodeType]:
    """A probe is a tuple of arguments, or the code of a scenario."""
    return [compile(text, *((_CALL, "eval") if text[0] == "(" else (programs.TESTS, "exec"))) for text in probes]


def observe(step: Frame, probes: list[CodeType], report: int) -> None:
    """Write one line for each probe that the step lists.

    On the first try, a probe that runs out of time ends the step as a time-out, and the sandbox-gate repeats the step
    with generous limits. On the last try such a probe is reported as late.
    """
    choosing = step["choosing_probes"]
    counter = _LineCounter(step["lines_each"], note_functions=choosing, note_branches=step["with_branches"])
    subject = _Subject(step, counter)
    overruns = 0
    _signal.signal(_signal.SIGPROF, _interrupt)
    for index in step["probes"]:
        line = wire.SKIPPED
        counter.reached.clear()
        try:
            _signal.setitimer(_signal.ITIMER_PROF, step["seconds_each"])
            line = subject.observation(probes[index])
            _signal.setitimer(_signal.ITIMER_PROF, 0)
        except (_OutOfLines, _OutsideContract):
            _signal.setitimer(_signal.ITIMER_PROF, 0)
            if not choosing:  # Gold is expected to be slow on some of the probes that it chooses from.
                overruns += 1
        except (_OutOfTime, MemoryError) as error:
            _signal.setitimer(_signal.ITIMER_PROF, 0)
            if not step["last_try"]:
                programs.exit_process(wire.PROBE_TIMED_OUT)
            line = wire.LATE if isinstance(error, _OutOfTime) else wire.SKIPPED
            overruns += 1
        reached = f"{' '.join(counter.reached)}{REACHED}" if choosing else ""
        os.write(report, f"{reached}{line[: MAX_LENGTH + 2]}\n".encode())
        if overruns == step["max_overruns"] or counter.spent > step["lines_in_all"]:
            return


def _interrupt(*_: object) -> None:
    raise _OutOfTime


class _Subject:
    """One solution, loaded and ready to be probed."""

    def __init__(self, step: Frame, counter: _LineCounter) -> None:
        self._counter = counter
        self._solution = programs.execute(step["source"], programs.new_module("solution"))
        self._entry_point = compile(step["entry_point"], _CALL, "eval")
        if step["contract"]:
            self._contract = programs.execute(step["contract"], dict(self._solution), _CALL)["contract"]
            watch_entry_point(self._solution, step["entry_point"], self._call_within_contract)
        self._definitions = step["definitions"]
        self._tests: dict[str, Any] | None = None

    def observation(self, probe: CodeType) -> str:
        try:
            if probe.co_filename == _CALL:
                function, arguments = eval(self._entry_point, self._solution), eval(probe, {})
                result = self._counter.call(lambda: materialized(function(*arguments)))
                if result is None and arguments != eval(probe, {}):
                    return wire.CHANGED + render(arguments)
            else:
                tests = self._tests = self._tests or scenarios.namespace_of_tests(self._solution, self._definitions)
                result = self._counter.call(lambda: scenarios.run(probe, tests))
        except (RecursionError, MemoryError):
            return wire.SKIPPED  # These are limits of the machine, and say nothing about the solution.
        except (Exception, SystemExit) as error:
            return wire.RAISED + type(error).__name__
        try:
            return wire.RETURNED + describe(result)
        except (RecursionError, ValueError):  # The result contains itself, or has too many digits to print.
            return wire.SKIPPED

    def _call_within_contract(
        self, function: Callable[..., object], arguments: tuple[object, ...], keywords: dict[str, object]
    ) -> object:
        try:
            self._contract(*arguments, **keywords)
        except Exception:
            raise _OutsideContract from None
        return function(*arguments, **keywords)


def materialized(result: Any) -> object:
    """Return a lazy result as the list of its items, and any other result as it is."""
    is_lazy = hasattr(type(result), "__next__") or isinstance(result, range)
    return list(islice(result, _MAX_ITEMS)) if is_lazy else result


class _LineCounter:
    """Stops a call after a number of lines. Unlike a timer, it stops the same calls on a calm and on a busy machine.

    The lines of libraries do not count, or one data frame would use up the budget.
    """

    def __init__(self, lines_each: int, note_functions: bool, note_branches: bool) -> None:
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
            if frame.f_code.co_filename not in (programs.PROGRAM, programs.TESTS, _CALL):
                return None
            self.reached.add(frame.f_code.co_name)
            if self._notes_branches and self._lines_each and frame.f_code.co_filename == programs.PROGRAM:
                return note_branch
            return count(frame, event, value) if self._lines_each else None

        def count(frame: FrameType, event: str, value: object) -> Any:
            nonlocal left
            left -= 1
            if left < 0:
                raise _OutOfLines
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
