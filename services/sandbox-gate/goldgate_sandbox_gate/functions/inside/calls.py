"""Single calls of a solution: recording those that the tests make, and observing probes."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import sys
from itertools import islice

from goldgate_contracts.values import MAX_LENGTH, render
from goldgate_sandbox_gate.functions.inside import graders, wire
from goldgate_sandbox_gate.functions.inside.wire import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

_MAX_RECORDED = 200
_MAX_ITEMS = 10_000
_MAX_OVERRUNS = 2
_LINES_PER_CALL = 20_000
_LINES_IN_ALL = 600_000


class _Overrun(BaseException):
    """Not an Exception, so that a solution's own handlers let it through."""


def record(step: Settings, report: int) -> None:
    """Report the distinct arguments that the tests pass to the entry point."""
    namespace = graders.execute(step["source"], graders.new_namespace(step["grader"]))
    name, seen = step["entry_point"], set()
    function = namespace[name]

    def recording(*arguments: object, **keywords: object) -> object:
        text = render(_by_position(function, arguments, keywords))
        if len(text) <= MAX_LENGTH and text not in seen:
            seen.add(text)
            os.write(report, f"{text}\n".encode())
            if len(seen) == _MAX_RECORDED:
                graders.leave(0)
        namespace[name] = function  # Its recursive calls are not the tests'.
        try:
            return function(*arguments, **keywords)
        finally:
            namespace[name] = recording

    namespace[name] = recording
    graders.execute(graders.tests_of(step), namespace)
    if step["grader"] == "evalplus":
        graders.check_against_gold(recording, step)


def _by_position(function: Callable[..., object], arguments: tuple[object, ...], keywords: Settings) -> object:
    if not keywords:
        return arguments
    import inspect

    bound = inspect.signature(function).bind(*arguments, **keywords)
    bound.apply_defaults()
    return bound.args


def observe(step: Settings, probes: list[CodeType], report: int) -> None:
    """Report one line for each probe that the step lists."""
    namespace = graders.execute(step["source"], graders.new_namespace("human-eval"))
    function = namespace[step["entry_point"]]
    contract = graders.execute(step["contract"], dict(namespace))["contract"] if step["contract"] else None
    budget = _LineBudget() if step["count_lines"] else None
    overruns = 0
    _signal.signal(_signal.SIGPROF, _interrupt)
    for index in step["probes"]:
        try:
            _signal.setitimer(_signal.ITIMER_PROF, step["seconds_each"])
            valid = contract is None or _observation(contract, probes[index], budget)[0] != wire.RAISED
            line = _observation(function, probes[index], budget) if valid else wire.SKIPPED
            _signal.setitimer(_signal.ITIMER_PROF, 0)
        except (_Overrun, MemoryError):
            _signal.setitimer(_signal.ITIMER_PROF, 0)
            line = wire.SKIPPED
            overruns += not (budget and budget.left < 0)
        os.write(report, f"{line[: MAX_LENGTH + 2]}\n".encode())
        if overruns == _MAX_OVERRUNS or (budget and budget.spent > _LINES_IN_ALL):
            return


def _interrupt(*_: object) -> None:
    raise _Overrun


def _observation(function: Callable[..., object], probe: CodeType, budget: _LineBudget | None) -> str:
    arguments = eval(probe, {})
    try:
        result = budget.call(function, arguments) if budget else settled(function(*arguments))
        if result is None and arguments != eval(probe, {}):
            return wire.CHANGED + render(arguments)
    except (RecursionError, MemoryError):
        return wire.SKIPPED  # A limit of the machine, not an answer.
    except (Exception, SystemExit) as error:
        return wire.RAISED + type(error).__name__
    try:
        return wire.RETURNED + render(result)
    except (RecursionError, ValueError):  # It contains itself, or has too many digits to print.
        return wire.SKIPPED


def settled(result: Any) -> object:
    """A lazy result counts as the list of its items."""
    lazy = hasattr(type(result), "__next__") or isinstance(result, range)
    return list(islice(result, _MAX_ITEMS)) if lazy else result


class _LineBudget:
    """Drops the inputs on which gold is slow. Counting lines, unlike timing, drops the same ones on every machine."""

    def __init__(self) -> None:
        self.left = self.spent = 0

    def call(self, function: Callable[..., object], arguments: tuple[object, ...]) -> object:
        self.left = _LINES_PER_CALL
        sys.settrace(self._count)
        try:
            return settled(function(*arguments))
        finally:
            sys.settrace(None)
            self.spent += _LINES_PER_CALL - self.left

    def _count(self, *_: object) -> Any:
        self.left -= 1
        if self.left < 0:
            raise _Overrun
        return self._count
