"""The hardened grader of function tasks. `inside/graders/hardened.py` is the half that runs in the sandbox."""

from collections.abc import Mapping

from goldgate_contracts.tasks import Solution
from goldgate_sandbox_gate.graders.function import FunctionGrader
from goldgate_sandbox_gate.graders.interface import interface_of
from goldgate_sandbox_gate.inside.bridge import solution_side, transcribing


class HardenedFunctionGrader(FunctionGrader):
    """Runs the own grader's tests in one process, and the solution in another. Its steps need a hardened batch."""

    def __init__(self, own: FunctionGrader) -> None:
        super().__init__(own.task)
        self._own = own
        self.interface = interface_of(own.task)

    def install_tests(self, solution: Solution) -> dict[str, object]:
        return {**self._own.install_tests(solution), "interface": self.interface}

    def command(self) -> str:
        return self._own.command()

    def harden(self, excused: Mapping[str, str]) -> FunctionGrader:
        return self

    def modules_to_preload(self) -> list[str]:
        return [*self._own.modules_to_preload(), solution_side.__name__, transcribing.__name__]
