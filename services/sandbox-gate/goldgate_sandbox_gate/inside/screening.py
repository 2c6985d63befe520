"""Runs the tests on many solutions in one process, because a fork costs ten times as much as most runs.

It is only for goldgate's own variants of gold, where they and the tests only compute. Each gets a new namespace. The
sandbox-gate gives a fork of its own to any solution that ends the process, and to any whose verdict is unsure.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import sys
import time

from goldgate_sandbox_gate.inside import programs
from goldgate_sandbox_gate.inside.graders import HARNESSES
from goldgate_sandbox_gate.inside.limits import LineCounter, OutOfLines, OutOfTime, interrupt
from goldgate_sandbox_gate.inside.wire import Frame

PASSES, FAILS, ENDLESS, UNSURE = b"PFE?"
"""The report has one of these bytes for each solution."""
_LEAST_SECONDS_PER_LINE = 10e-9
"""No machine runs Python faster. So a run that is quicker than this allows has kept within its lines."""


def screen(step: Frame, report: int) -> None:
    programs.precompile(HARNESSES[step["harness"]].test_program(step))
    _signal.signal(_signal.SIGPROF, interrupt)
    for source in step["sources"]:
        # This signal has no handler, so it also ends a long call into C, and a loop that catches every error.
        _signal.setitimer(_signal.ITIMER_VIRTUAL, step["seconds_each"] + step["seconds_on_repeat"])
        os.write(report, bytes([_verdict(step, source)]))
    programs.exit_process(0)


def _verdict(step: Frame, source: str) -> int:
    """A run that is slow is repeated. Where lines are counted then, a busy machine changes no verdict."""
    try:
        programs.precompile(source)
    except (SyntaxError, ValueError):
        return FAILS
    seconds = step["lines"] * _LEAST_SECONDS_PER_LINE or step["seconds_each"]
    started = time.process_time()
    try:
        _signal.setitimer(_signal.ITIMER_PROF, seconds)
        verdict = _run(step, source)
        _signal.setitimer(_signal.ITIMER_PROF, 0)
        if not step["lines"] or time.process_time() - started < seconds:
            return verdict
    except OutOfTime:
        pass
    _signal.setitimer(_signal.ITIMER_VIRTUAL, step["seconds_on_repeat"])
    try:
        return LineCounter(step["lines"]).call(lambda: _run(step, source))  # type: ignore[return-value]
    except OutOfLines:
        return ENDLESS


def _run(step: Frame, source: str) -> int:
    if "random" in sys.modules:
        sys.modules["random"].seed(step["seed"])
    harness = HARNESSES[step["harness"]]
    try:
        harness.run_tests(step, harness.load(source))
    except SystemExit as stop:
        return PASSES if harness.passes_on_exit and not stop.code else FAILS
    except (MemoryError, ImportError):
        return UNSURE
    except Exception:
        return FAILS
    return PASSES
