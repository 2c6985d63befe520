"""The graders of function tasks. `inside/graders/` has the half of each that runs in the sandbox."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from goldgate_contracts.evidence import Run
from goldgate_contracts.tasks import FunctionTask, Solution
from goldgate_infra.imports import imported_modules
from goldgate_sandbox_gate.graders.imports import libraries_not_found, missing_libraries
from goldgate_sandbox_gate.inside import wire
from goldgate_sandbox_gate.running.batches import StepResult


class FunctionGrader(ABC):
    start_up_seconds = 0.0
    """The CPU time that the harness itself may take in each run."""
    can_share_a_process = True
    """Whether one process can run the tests again and again at little cost."""

    def __init__(self, task: FunctionTask) -> None:
        self.task = task
        self.gold_program = task.problem.program(task.problem.gold)

    @property
    def test_code(self) -> str:
        return self.task.tests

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
        if not ending.stopped and (libraries := libraries_not_found(ending.log)):
            return Run(outcome="grader_failed", log=ending.log, gap=missing_libraries(libraries))
        return Run(outcome=ending.stopped or "failed", log=ending.log)

    def harden(self, excused: Mapping[str, str]) -> "FunctionGrader":
        from goldgate_sandbox_gate.graders.hardened_function import HardenedFunctionGrader  # It extends this class.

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
    @property
    def test_code(self) -> str:
        """Its tests are inputs."""
        return ""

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
    start_up_seconds = 0.03
    can_share_a_process = False

    def command(self) -> str:
        return "pytest"

    def modules_to_preload(self) -> list[str]:
        """The session imports the other two. Listing them for every task lets more tasks share a resident."""
        session = "goldgate_sandbox_gate.inside.graders.pytest_session"
        return [*sorted({*super().modules_to_preload(), "pytest", "typing"}), session]


class UnittestGrader(FunctionGrader):
    start_up_seconds = 0.01

    def install_tests(self, solution: Solution) -> dict[str, object]:
        return {**super().install_tests(solution), "test_classes": list(self.task.test_classes)}

    def command(self) -> str:
        return "unittest"

    def modules_to_preload(self) -> list[str]:
        return sorted({*super().modules_to_preload(), "unittest"})
