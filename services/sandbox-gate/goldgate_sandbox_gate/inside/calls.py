"""Calls a solution on probes, one at a time, and reports what each call gave."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import marshal
import os
import sys
from itertools import islice

from goldgate_contracts.values import MAX_LENGTH, render
from goldgate_sandbox_gate.inside import programs, scenarios, wire
from goldgate_sandbox_gate.inside.limits import CALL, LineCounter, OutOfLines, OutOfTime, interrupt
from goldgate_sandbox_gate.inside.results import describe
from goldgate_sandbox_gate.inside.watching import watch_entry_point
from goldgate_sandbox_gate.inside.wire import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import CodeType
    from typing import Any

REACHED = ":"
"""While gold chooses the probes, each line begins with the functions that ran, any branches, and this."""
END_OF_SOLUTION = b"\0"
"""No line holds it, because a result is written as Python would write it."""
_MAX_ITEMS = 10_000


class _OutsideContract(BaseException):
    """It is not an Exception, so that a solution's own handlers let it through."""


def compiled(probes: list[str | bytes]) -> list[CodeType | bytes]:
    """A probe is a tuple of arguments, as text or marshalled, or the code of a scenario."""
    return [probe if isinstance(probe, bytes) else _code_of(probe) for probe in probes]


def _code_of(probe: str) -> CodeType:
    return compile(probe, CALL, "eval") if probe[0] == "(" else compile(probe, programs.TESTS, "exec")


def _arguments_of(probe: CodeType | bytes) -> Any:
    return marshal.loads(probe) if isinstance(probe, bytes) else eval(probe, {})


def observe(step: Frame, probes: list[CodeType | bytes], report: int) -> None:
    """Write one line for each probe that the step lists."""
    for line in _lines(step, probes):
        os.write(report, line.encode())


def observe_each(step: Frame, probes: list[CodeType | bytes], report: int) -> None:
    """Probe goldgate's own variants of gold in this one process, and write the lines of each once it has finished."""
    for source in step["sources"]:
        _signal.setitimer(_signal.ITIMER_VIRTUAL, step["seconds_in_all"])  # It has no handler, and ends the process.
        if "random" in sys.modules:
            sys.modules["random"].seed(step["seed"])
        os.write(report, "".join(_lines({**step, "source": source}, probes)).encode() + END_OF_SOLUTION)


def _lines(step: Frame, probes: list[CodeType | bytes]) -> Iterator[str]:
    """On the first try, a probe that runs out of time ends the step as a time-out.

    The sandbox-gate then repeats the step with generous limits. On the last try such a probe is reported as late.
    """
    choosing = step["choosing_probes"]
    counter = LineCounter(step["lines_each"], note_functions=choosing, note_branches=step["with_branches"])
    subject = _Subject(step, counter)
    overruns = 0
    _signal.signal(_signal.SIGPROF, interrupt)
    for index in step["probes"]:
        line = wire.SKIPPED
        counter.reached.clear()
        try:
            _signal.setitimer(_signal.ITIMER_PROF, step["seconds_each"])
            line = subject.observation(probes[index])
            _signal.setitimer(_signal.ITIMER_PROF, 0)
        except (OutOfLines, _OutsideContract):
            _signal.setitimer(_signal.ITIMER_PROF, 0)
            if not choosing:  # Gold is expected to be slow on some of the probes that it chooses from.
                overruns += 1
        except (OutOfTime, MemoryError) as error:
            _signal.setitimer(_signal.ITIMER_PROF, 0)
            if not step["last_try"]:
                programs.exit_process(wire.PROBE_TIMED_OUT)
            line = wire.LATE if isinstance(error, OutOfTime) else wire.SKIPPED
            overruns += 1
        reached = f"{' '.join(counter.reached)}{REACHED}" if choosing else ""
        yield f"{reached}{line[: MAX_LENGTH + 2]}\n"
        if overruns == step["max_overruns"] or counter.spent > step["lines_in_all"]:
            return


class _Subject:
    """One solution, loaded and ready to be probed."""

    def __init__(self, step: Frame, counter: LineCounter) -> None:
        self._counter = counter
        self._solution = programs.execute(step["source"], programs.new_module("solution"))
        self._entry_point = compile(step["entry_point"], CALL, "eval")
        if step["contract"]:
            self._contract = programs.execute(step["contract"], dict(self._solution), CALL)["contract"]
            watch_entry_point(self._solution, step["entry_point"], self._call_within_contract)
        self._definitions = step["definitions"]
        self._tests: dict[str, Any] | None = None

    def observation(self, probe: CodeType | bytes) -> str:
        try:
            if isinstance(probe, bytes) or probe.co_filename == CALL:
                function, arguments = eval(self._entry_point, self._solution), _arguments_of(probe)
                result = self._counter.call(lambda: materialized(function(*arguments)))
                if result is None and arguments != _arguments_of(probe):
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
