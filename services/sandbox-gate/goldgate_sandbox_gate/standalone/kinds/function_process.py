"""The process that runs one sample of a function task. It reads its step from standard input."""

import ctypes
import importlib.util
import os
import random
import sys
from typing import NoReturn

from goldgate_sandbox_gate.inside import programs, wire
from goldgate_sandbox_gate.inside.graders import HARNESSES, hardened
from goldgate_sandbox_gate.standalone import confinement

APART, TOGETHER = "apart", "together"
MISSING = b"missing "
_PR_SET_DUMPABLE = 4


def main() -> NoReturn:
    mode, folder = sys.argv[1:]
    del sys.argv[1:]  # `unittest.main()` would take them for the names of tests.
    os.chdir(folder)
    programs.PROGRAM = f"{folder}/program.py"
    report = os.dup(1)
    os.dup2(2, 1)
    try:
        (_run_apart if mode == APART else _run_together)(report)
    except BaseException as error:
        programs.print_error(error, {})
    programs.exit_process(0)


def _run_apart(report: int) -> None:
    """The solution's process is forked before the tests are read, and never holds the descriptor of the verdict."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0)
    solution = hardened.start_solution(_confine, report)
    step = wire.read_frame(0)
    if missing := [name for name in step["libraries"] if not importlib.util.find_spec(name)]:
        os.write(report, MISSING + ", ".join(missing).encode())
        return
    random.seed(step["seed"])
    hardened.grade(step, solution, report)


def _run_together(report: int) -> None:
    step = wire.read_frame(0)
    _confine()
    random.seed(step["seed"])
    harness = HARNESSES[step["harness"]]
    try:
        harness.run_tests(step, harness.load(step["source"]))
    except SystemExit as stop:
        if stop.code:
            raise
    os.write(report, wire.PASSED)


def _confine() -> None:
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    confinement.confine(confinement.SHARED)
