"""What the graders share whose tests run as a shell command in a task's tree."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from goldgate_contracts.evidence import Run
from goldgate_contracts.tasks import RepositoryTask, Solution
from goldgate_sandbox_gate.running.scripts import Script
from goldgate_sandbox_gate.running.workspace import CommandResult
from goldgate_sandbox_gate.test_logs.results import TestResult

LOG_LENGTH = 300
_PROGRAM_NOT_FOUND = (126, 127)


class TreeGrader(ABC):
    def __init__(self, task: RepositoryTask) -> None:
        self.task = task

    @abstractmethod
    def install_tests(self, solution: Solution) -> Script: ...

    def solve(self, script: Script, solution: Solution) -> None:
        """Put a solution in place as the harness would."""
        script.solve(solution)

    def command(self) -> str:
        return self.task.test_command

    def command_on(self, solution: Solution) -> str:
        """Return the command that grades this solution, which differs only where it must name a planted test."""
        return self.command()

    @abstractmethod
    def verdict(self, solution: Solution, ending: CommandResult) -> Run: ...

    @abstractmethod
    def harden(self, excused: Mapping[str, str]) -> "TreeGrader": ...

    def test_paths(self) -> list[str]:
        """Return the files in the tree that the harness puts in place."""
        return []

    def command_for(self, files: Sequence[str]) -> str:
        """Return the task's own command, with these test files in place of its own."""
        return self.task.command_for(files)

    def results_in(self, log: str) -> list[TestResult]:
        """Return the result of each test, for a grader that goes by them."""
        return []

    def excused_tests(self, log_of_gold: str) -> dict[str, str]:
        """Return the status of each required test that even gold does not plainly pass."""
        return {}


def run_from(ending: CommandResult, objection: str, tests_ran: bool) -> Run:
    """Turn a grader's objection, which is "" for a pass, into an outcome. A missing runner fails no solution."""
    truncated = len(ending.output) > LOG_LENGTH
    if ending.stopped:
        return Run(outcome=ending.stopped, log=ending.output.strip()[-LOG_LENGTH:], truncated=truncated)
    if not objection:
        return Run(outcome="passed", truncated=truncated)
    if tests_ran:
        return Run(outcome="failed", log=objection, truncated=truncated)
    runner_missing = ending.exit_code in _PROGRAM_NOT_FOUND or re.search(
        r"python[\d.]*: No module named", ending.output
    )
    log = f"{last_line(ending)}\n{objection}"
    return Run(outcome="grader_failed" if runner_missing else "failed", log=log, truncated=truncated)


def last_line(ending: CommandResult) -> str:
    return ending.output.strip().rpartition("\n")[2][-LOG_LENGTH:]
