"""Grades a sample for a function task."""

import contextlib
import ctypes
import os
import sys
from typing import Any, NoReturn

from goldgate_sandbox_gate.inside import programs, wire
from goldgate_sandbox_gate.inside.graders import hardened
from goldgate_sandbox_gate.standalone import processes

TESTS_FLAG = "--function"
"""The program starts itself with this flag, to get a fresh process for the tests."""
_SECONDS = 30
_PR_SET_DUMPABLE = 4


def objection(task: dict[str, Any], sample: dict[str, Any]) -> str:
    source = sample.get("solution") or task["starter"] + (sample.get("completion") or "")
    step = wire.frame({**task["step"], "source": source})
    output = processes.run([sys.executable, "-I", sys.argv[0], TESTS_FLAG], step, _SECONDS, env={})
    if output.stdout == wire.PASSED:
        return ""
    return output.stderr.decode(errors="replace").strip()[-300:] or "it ended without a pass"


def run_tests() -> NoReturn:
    """The solution's process is forked before the tests are read, and never holds the descriptor of the verdict."""
    report = os.dup(1)
    os.dup2(2, 1)
    with contextlib.suppress(OSError, AttributeError):  # Only Linux can close this process's memory to its child.
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0)
    try:
        solution = hardened.start_solution(lambda: os.close(0), report)
        hardened.grade(wire.read_frame(0), solution, report)
    except BaseException as error:
        programs.print_error(error, {})
    programs.exit_process(0)
