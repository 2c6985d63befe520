"""The graders of function tasks. `inside/graders/` has the half of each that runs in the sandbox."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from goldgate_contracts.evidence import Run
from goldgate_contracts.syntax import functions_of
from goldgate_contracts.tasks import FunctionTask, Problem, Solution
from goldgate_sandbox_gate.graders.imports import imported_modules
from goldgate_sandbox_gate.inside import wire
from goldgate_sandbox_gate.running.batches import StepResult


class FunctionGrader(ABC):
    def __init__(self, task: FunctionTask) -> None:
        self.task = task
        self.gold_program = task.problem.program(task.problem.gold)

    def install_tests(self, solution: Solution) -> dict[str, object]:
        problem = self.task.problem
        return {
            "source": problem.program(solution.source),
            "entry_point": problem.entry_point,
            "tests": self.task.tests,
        }

    @abstractmethod
    def command(self) -> str: ...

    def verdict(self, solution: Solution, ending: StepResult) -> Run:
        if self._passed(ending):
            return Run(outcome="passed")
        return Run(outcome=ending.stopped or "failed", log=ending.log)

    def harden(self, excused: Mapping[str, str]) -> "FunctionGrader":
        return HardenedFunctionGrader(self)

    def modules_to_preload(self) -> list[str]:
        """The fork server imports these once, so that no fork has to."""
        return imported_modules(self.gold_program, self.task.tests)

    def tests_to_precompile(self) -> str:
        """The fork server compiles these once, for a harness that can run them apart from the solution."""
        return ""

    def _passed(self, ending: StepResult) -> bool:
        return ending.report.startswith(wire.PASSED)


class HumanEvalGrader(FunctionGrader):
    def command(self) -> str:
        return "human-eval"

    def tests_to_precompile(self) -> str:
        return self.task.tests


class EvalPlusGrader(FunctionGrader):
    def install_tests(self, solution: Solution) -> dict[str, object]:
        return {**super().install_tests(solution), "gold": self.gold_program, "tolerance": self.task.tolerance}

    def command(self) -> str:
        return "evalplus"

    def modules_to_preload(self) -> list[str]:
        """Its tests are inputs in JSON, and import nothing."""
        return ["json", *imported_modules(self.gold_program)]


class ScriptGrader(FunctionGrader):
    def command(self) -> str:
        return "script"

    def _passed(self, ending: StepResult) -> bool:
        return ending.code == 0


class PytestGrader(ScriptGrader):
    def command(self) -> str:
        return "pytest"

    def modules_to_preload(self) -> list[str]:
        return [*super().modules_to_preload(), "goldgate_sandbox_gate.inside.graders.pytest_session"]


class UnittestGrader(FunctionGrader):
    def install_tests(self, solution: Solution) -> dict[str, object]:
        return {**super().install_tests(solution), "test_classes": list(self.task.test_classes)}

    def command(self) -> str:
        return "unittest"

    def modules_to_preload(self) -> list[str]:
        return [*super().modules_to_preload(), "unittest"]


class HardenedFunctionGrader(FunctionGrader):
    """Runs the own grader's tests in one process, and the solution in another. Its steps need a hardened batch."""

    def __init__(self, own: FunctionGrader) -> None:
        super().__init__(own.task)
        self._own = own
        self._functions = functions_to_write(own.task.problem)

    def install_tests(self, solution: Solution) -> dict[str, object]:
        return {**self._own.install_tests(solution), "gold": self.gold_program, "functions": self._functions}

    def command(self) -> str:
        return self._own.command()

    def modules_to_preload(self) -> list[str]:
        return [*self._own.modules_to_preload(), "ast", "pickle"]


def functions_to_write(problem: Problem) -> list[str]:
    """Return gold's top-level functions, except the helpers that the solver is given."""
    given = set(functions_of(problem.starter)) - {problem.entry_point}
    return [name for name in functions_of(problem.gold) if name not in given]
