"""The graders of function tasks. `inside/graders/` has the half of each that runs in the sandbox."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping

from goldgate_contracts.evidence import Run
from goldgate_contracts.syntax import functions_of
from goldgate_contracts.tasks import FunctionTask, Problem, Solution
from goldgate_sandbox_gate.inside import wire
from goldgate_sandbox_gate.running.batches import StepResult

_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]+([A-Za-z]\w*)", re.MULTILINE)


class FunctionGrader(ABC):
    def __init__(self, task: FunctionTask) -> None:
        self.task = task

    def install_tests(self, solution: Solution) -> dict[str, object]:
        return {"source": solution.source, "entry_point": self.task.problem.entry_point, "tests": self.task.tests}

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
        return sorted(set(_IMPORT.findall(f"{self.task.problem.gold}\n{self.task.tests}")))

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
        return {**super().install_tests(solution), "gold": self.task.problem.gold, "tolerance": self.task.tolerance}

    def command(self) -> str:
        return "evalplus"

    def modules_to_preload(self) -> list[str]:
        """Its tests are inputs in JSON, and import nothing."""
        return sorted({"json", *_IMPORT.findall(self.task.problem.gold)})


class ScriptGrader(FunctionGrader):
    def command(self) -> str:
        return "script"

    def _passed(self, ending: StepResult) -> bool:
        return ending.code == 0


class HardenedFunctionGrader(FunctionGrader):
    """Runs the own grader's tests in one process, and the solution in another. Its steps need a hardened batch."""

    def __init__(self, own: FunctionGrader) -> None:
        super().__init__(own.task)
        self._own = own
        self._functions = functions_to_write(own.task.problem)

    def install_tests(self, solution: Solution) -> dict[str, object]:
        return {**self._own.install_tests(solution), "gold": self.task.problem.gold, "functions": self._functions}

    def command(self) -> str:
        return self._own.command()

    def modules_to_preload(self) -> list[str]:
        return [*self._own.modules_to_preload(), "ast", "pickle"]


def functions_to_write(problem: Problem) -> list[str]:
    """Return gold's top-level functions, except the helpers that the solver is given."""
    given = set(functions_of(problem.starter)) - {problem.entry_point}
    return [name for name in functions_of(problem.gold) if name not in given]
