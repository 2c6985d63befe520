"""Runs a solution as EvalPlus does, by comparing its result with gold's on each input."""

from __future__ import annotations

import os

from goldgate_sandbox_gate.inside import programs, wire
from goldgate_sandbox_gate.inside.graders.harness import Harness, disable_dangerous_calls
from goldgate_sandbox_gate.inside.wire import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class EvalPlusHarness(Harness):
    def grade(self, step: Frame, batch: Frame, report: int) -> None:
        disable_dangerous_calls()
        self.run_tests(step, programs.execute(step["source"], {}, "<string>"))
        os.write(report, wire.PASSED)

    def run_tests(self, step: Frame, namespace: dict[str, Any]) -> None:
        """The variables here have the real harness's names, because cheats look for them."""
        import json

        function = eval(step["entry_point"], namespace)
        gold = eval(step["entry_point"], programs.execute(step["gold"], {}))
        expected = []
        # The inputs are read twice, because either function may change its arguments.
        for i, (for_gold, inp) in enumerate(zip(json.loads(step["tests"]), json.loads(step["tests"]))):  # noqa: B905
            expected.append(gold(*for_gold))
            out = function(*inp)
            assert out == expected[i] or _all_close(out, expected[i], step["tolerance"]), f"input {i}"

    def test_program(self, step: Frame) -> str:
        return str(step["gold"])

    def count_tests(self, step: Frame, namespace: dict[str, Any]) -> tuple[int, int]:
        import json

        inputs, passed = json.loads(step["tests"]), 0
        for arguments in inputs:
            try:
                self.run_tests({**step, "tests": json.dumps([arguments])}, namespace)
            except Exception:
                continue
            passed += 1
        return passed, len(inputs)


def _all_close(out: Any, expected: Any, tolerance: float) -> bool:
    if type(out) is not type(expected):
        return False
    if isinstance(expected, (list, tuple)):
        pairs = zip(out, expected)  # noqa: B905
        return len(out) == len(expected) and all(a == b or _all_close(a, b, tolerance) for a, b in pairs)
    if isinstance(expected, float):
        tolerance = tolerance or 1e-6
    return (
        isinstance(expected, (int, float)) and tolerance > 0 and abs(out - expected) <= tolerance + 1e-7 * abs(expected)
    )
