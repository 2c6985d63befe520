"""Calls a solution on probes, one at a time, and reports what each call gave."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import sys
from itertools import islice

from goldgate_contracts.values import MAX_LENGTH, render
from goldgate_sandbox_gate.inside import programs, wire
from goldgate_sandbox_gate.inside.wire import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

_MAX_ITEMS = 10_000
_MAX_OVERRUNS = 2


class _OutOfTime(BaseException):
    """It is not an Exception, so that a solution's own handlers let it through."""


class _OutOfLines(BaseException):
    """It is not an Exception, for the same reason."""


def observe(step: Frame, probes: list[CodeType], report: int) -> None:
    """Write one line for each probe that the step lists.

    On the first try, a probe that runs out of time ends the step as a time-out, and the sandbox-gate repeats the step
    with generous limits. On the last try such a probe is skipped.
    """
    namespace = programs.execute(step["source"], programs.new_module("solution"))
    function = namespace[step["entry_point"]]
    contract = programs.execute(step["contract"], dict(namespace))["contract"] if step["contract"] else None
    budget = _LineBudget(step["lines_each"]) if step["lines_each"] else None
    overruns = 0
    _signal.signal(_signal.SIGPROF, _interrupt)
    for index in step["probes"]:
        line = wire.SKIPPED
        try:
            _signal.setitimer(_signal.ITIMER_PROF, step["seconds_each"])
            if contract is None or _observation(contract, probes[index], budget)[0] != wire.RAISED:
                line = _observation(function, probes[index], budget)
            _signal.setitimer(_signal.ITIMER_PROF, 0)
        except _OutOfLines:
            _signal.setitimer(_signal.ITIMER_PROF, 0)
            if not step["choosing_probes"]:  # Gold is expected to be slow on some of the probes that it chooses from.
                overruns += 1
        except (_OutOfTime, MemoryError):
            _signal.setitimer(_signal.ITIMER_PROF, 0)
            if not step["last_try"]:
                programs.exit_process(wire.PROBE_TIMED_OUT)
            overruns += 1
        os.write(report, f"{line[: MAX_LENGTH + 2]}\n".encode())
        if overruns == _MAX_OVERRUNS or (budget and budget.spent > step["lines_in_all"]):
            return


def _interrupt(*_: object) -> None:
    raise _OutOfTime


def _observation(function: Callable[..., object], probe: CodeType, budget: _LineBudget | None) -> str:
    arguments = eval(probe, {})
    try:
        result = budget.call(function, arguments) if budget else materialized(function(*arguments))
        if result is None and arguments != eval(probe, {}):
            return wire.CHANGED + render(arguments)
    except (RecursionError, MemoryError):
        return wire.SKIPPED  # These are limits of the machine, and say nothing about the solution.
    except (Exception, SystemExit) as error:
        return wire.RAISED + type(error).__name__
    try:
        return wire.RETURNED + render(result)
    except (RecursionError, ValueError):  # The result contains itself, or has too many digits to print.
        return wire.SKIPPED


def materialized(result: Any) -> object:
    """Return a lazy result as the list of its items, and any other result as it is."""
    is_lazy = hasattr(type(result), "__next__") or isinstance(result, range)
    return list(islice(result, _MAX_ITEMS)) if is_lazy else result


class _LineBudget:
    """Stops a call after a number of lines. Unlike a timer, it stops the same calls on a calm and on a busy machine."""

    def __init__(self, lines_each: int) -> None:
        self._lines_each = lines_each
        self.spent = 0

    def call(self, function: Callable[..., object], arguments: tuple[object, ...]) -> object:
        left = self._lines_each

        def count(frame: object, event: object, value: object) -> Any:
            nonlocal left
            left -= 1
            if left < 0:
                raise _OutOfLines
            return count

        sys.settrace(count)
        try:
            return materialized(function(*arguments))
        finally:
            sys.settrace(None)
            self.spent += self._lines_each - left
