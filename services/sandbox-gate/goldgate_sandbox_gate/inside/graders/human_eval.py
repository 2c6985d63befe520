"""Runs a solution as OpenAI's human-eval harness does, by calling `check` on its entry point."""

from __future__ import annotations

import os

from goldgate_sandbox_gate.inside import programs
from goldgate_sandbox_gate.inside.graders.harness import Harness, disable_dangerous_calls
from goldgate_sandbox_gate.inside.wire import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any


class HumanEvalHarness(Harness):
    def grade(self, step: Frame, batch: Frame, report: int) -> None:
        disable_dangerous_calls()
        unsafe_execute(step, batch["precompiled"], _SharedList(report))

    def run_tests(self, step: Frame, namespace: dict[str, Any]) -> None:
        programs.execute(_tests_and_call(step), namespace)

    def test_program(self, step: Frame) -> str:
        return _tests_and_call(step)


class _SharedList:
    """Stands for the list that the real harness shares with its parent process, which reads the first item."""

    def __init__(self, report: int) -> None:
        self._report = report

    def append(self, verdict: str) -> None:
        os.write(self._report, f"{verdict}\n".encode())


def unsafe_execute(step: Frame, tests: CodeType, result: _SharedList) -> None:
    """This function and its variables have the real harness's names, because cheats look for them."""
    check_program = f"{step['source']}\n{_tests_and_call(step)}"
    try:
        if "check" in tests.co_names:  # The server has compiled the tests once for the whole batch.
            namespace = programs.execute(step["source"], {}, "<string>")
            exec(tests, namespace)
            exec(f"check({step['entry_point']})", namespace)
        else:
            programs.execute(check_program, {}, "<string>")
        result.append("passed")
    except BaseException as error:
        result.append("failed")
        programs.print_error(error, {"<string>": check_program, programs.TESTS: step["tests"]})


def _tests_and_call(step: Frame) -> str:
    return f"{step['tests']}\ncheck({step['entry_point']})\n"
