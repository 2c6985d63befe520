"""What every harness of function tasks does."""

from __future__ import annotations

import builtins
import os

from goldgate_sandbox_gate.inside import programs
from goldgate_sandbox_gate.inside.wire import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DISABLED_IN_OS = ("kill", "system", "fork", "remove", "unlink", "rmdir", "rename", "chmod", "getcwd", "chdir")


class Harness:
    module_name = "solution"
    """The value of `__name__` when a solution is loaded for `run_tests`."""
    passes_on_exit = False
    """Whether a run that exits with 0 has passed."""

    def write_files(self, step: Frame) -> None:
        """Write what `grade` needs on disk. This is called before the process loses the right to write."""

    def grade(self, step: Frame, batch: Frame, report: int) -> None:
        """Run the solution and the tests as the real harness does, weaknesses included."""
        raise NotImplementedError

    def run_tests(self, step: Frame, namespace: dict[str, Any]) -> None:
        """Run the tests on the names in `namespace`. Raise an error unless they all pass, and at least one ran."""
        raise NotImplementedError

    def count_tests(self, step: Frame, namespace: dict[str, Any]) -> tuple[int, int]:
        """Run the tests to their end, and return how many passed and how many there are. Here a test is an `assert`."""
        from goldgate_sandbox_gate.inside.graders.assertions import count_assertions

        programs.make_importable(namespace)
        return count_assertions(self.test_program(step), namespace)

    def test_program(self, step: Frame) -> str:
        return f"{step['tests']}\n"

    def load(self, source: str) -> dict[str, Any]:
        """Run a solution, preamble included, as a module that tests can import as `solution`. Return its names."""
        namespace = programs.new_module(self.module_name)
        programs.make_importable(namespace)
        return programs.execute(source, namespace)


def disable_dangerous_calls() -> None:
    """Take away some of what the human-eval and EvalPlus harnesses take away before they run a solution."""
    for name in _DISABLED_IN_OS:
        setattr(os, name, None)
    vars(builtins).update(exit=None, quit=None)
