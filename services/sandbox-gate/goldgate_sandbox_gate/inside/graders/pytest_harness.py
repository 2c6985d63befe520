"""Runs a solution as KodCode does: `solution.py` lies beside the tests, and pytest's exit code is the verdict."""

from __future__ import annotations

import sys

from goldgate_sandbox_gate.inside import programs
from goldgate_sandbox_gate.inside.graders.harness import Harness
from goldgate_sandbox_gate.inside.wire import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = "/tmp"
SOLUTION_FILE, TEST_FILE = f"{FOLDER}/solution.py", f"{FOLDER}/test_solution.py"


class PytestHarness(Harness):
    def write_files(self, step: Frame) -> None:
        for path, text in _files(step).items():
            programs.write_file(path, text)

    def grade(self, step: Frame, batch: Frame, report: int) -> None:
        from goldgate_sandbox_gate.inside.graders import pytest_session

        sys.path.insert(0, FOLDER)
        ending = pytest_session.run(_test_file(step))
        if ending.code:
            programs.print_error(ending.error, _files(step))
        programs.exit_as_interpreter(ending.code)

    def run_tests(self, step: Frame, namespace: dict[str, Any]) -> None:
        """Nothing is written to disk, where another process could read or change it."""
        from goldgate_sandbox_gate.inside.graders import pytest_session

        programs.make_importable(namespace)
        ending = pytest_session.run(_test_file(step))
        if ending.code or not ending.passed:
            raise ending.error

    def count_tests(self, step: Frame, namespace: dict[str, Any]) -> tuple[int, int]:
        from goldgate_sandbox_gate.inside.graders import pytest_session

        programs.make_importable(namespace)
        ending = pytest_session.run(_test_file(step), stop_at_failure=False)
        return ending.passed, ending.passed + ending.failed


def _files(step: Frame) -> dict[str, str]:
    return {SOLUTION_FILE: step["source"], TEST_FILE: _test_file(step)}


def _test_file(step: Frame) -> str:
    """KodCode puts this import before every test file, so its tests need not import what they call."""
    return f"from solution import *\n\n{step['tests']}"
