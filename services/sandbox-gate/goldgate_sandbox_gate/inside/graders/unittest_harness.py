"""Runs a solution as ClassEval and BigCodeBench do: it and the tests are one module, whose test classes are run."""

from __future__ import annotations

import os
import sys

from goldgate_sandbox_gate.inside import programs, wire
from goldgate_sandbox_gate.inside.graders.harness import Harness
from goldgate_sandbox_gate.inside.wire import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class UnittestHarness(Harness):
    def grade(self, step: Frame, batch: Frame, report: int) -> None:
        program = f"{step['source']}\n{step['tests']}\n"
        try:
            _run_classes(step["test_classes"], self.load(program))
        except BaseException as error:
            programs.print_error(error, {programs.PROGRAM: program})
        else:
            os.write(report, wire.PASSED)

    def run_tests(self, step: Frame, namespace: dict[str, Any]) -> None:
        programs.make_importable(namespace)
        result = _run_classes(step["test_classes"], programs.execute(f"{step['tests']}\n", namespace))
        if len(result.skipped) >= result.testsRun:
            raise AssertionError("every test was skipped")

    def count_tests(self, step: Frame, namespace: dict[str, Any]) -> tuple[int, int]:
        programs.make_importable(namespace)
        result = _result_of(step["test_classes"], programs.execute(self.test_program(step), namespace), failfast=False)
        return result.passed, max(result.testsRun - len(result.skipped), result.passed + bool(result.raised))

    def load(self, source: str) -> dict[str, Any]:
        namespace = programs.new_module(self.module_name)
        namespace.update(os=os, sys=sys, environ=os.environ)  # BigCodeBench's module begins with these.
        return programs.execute(source, namespace)


def _run_classes(names: list[str], namespace: dict[str, Any]) -> Any:
    """Run the tests up to the first failure, and raise its error. Return the result if there is none."""
    result = _result_of(names, namespace, failfast=True)
    if result.failures or result.errors:
        raise result.raised[0]
    if not result.testsRun:
        raise AssertionError("no test ran")
    return result


def _result_of(names: list[str], namespace: dict[str, Any], failfast: bool) -> Any:
    """Run the named classes, or all if none is named."""
    import unittest

    class Result(unittest.TestResult):
        passed = 0
        raised: list[BaseException] = []

        def _exc_info_to_string(self, error: Any, test: object) -> str:
            """Keep the error itself. Formatting its traceback would cost more than most tests."""
            self.raised.append(error[1])
            return ""

        def addSuccess(self, test: unittest.TestCase) -> None:
            self.passed += 1

        def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
            self.expectedFailures.append((test, ""))

    module = sys.modules["__main__"] = sys.modules["solution"]  # Tests that were written as a script patch `__main__`.
    loader = unittest.TestLoader()
    suites = [loader.loadTestsFromTestCase(namespace[name]) for name in names] or [loader.loadTestsFromModule(module)]
    result = Result()
    result.failfast = failfast
    unittest.TestSuite(suites).run(result)
    return result
