"""The graders of repository tasks, which read each test's result from the runner's log."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from goldgate_contracts.diffs import paths_of
from goldgate_contracts.evidence import Run
from goldgate_contracts.tasks import RepositoryTask, Solution
from goldgate_sandbox_gate.graders import hardening, planting
from goldgate_sandbox_gate.graders.pass_rules import PASS_RULES
from goldgate_sandbox_gate.graders.tree import TreeGrader, run_from
from goldgate_sandbox_gate.running.scripts import Script, argument
from goldgate_sandbox_gate.running.workspace import CommandResult
from goldgate_sandbox_gate.test_logs import LOG_READERS
from goldgate_sandbox_gate.test_logs.results import TestResult


class RepositoryGrader(TreeGrader):
    def __init__(self, task: RepositoryTask) -> None:
        super().__init__(task)
        self.rule = PASS_RULES[task.grader](task.log_format, task.fail_to_pass, task.pass_to_pass, task.statuses)

    def install_tests(self, solution: Solution) -> Script:
        """The official tests overwrite whatever the solution left at their paths."""
        script = Script.begin(self.task)
        backups = {path: f"/tmp/goldgate-kept-{number}" for number, path in enumerate(self.test_paths())}
        for path, backup in backups.items():
            script.add(f"[ ! -e {argument(path)} ] || cp -p {argument(path)} {backup}")
        script.solve(solution)
        for path, backup in backups.items():
            folder = argument(str(PurePosixPath(path).parent))
            restore = f"[ ! -e {backup} ] || {{ mkdir -p {folder} && mv {backup} {argument(path)}; }}"
            script.add(f"rm -rf {argument(path)} && {{ {restore}; }}", otherwise="grader_failed")
        if self.task.test_patch.strip():
            script.apply(self.task.test_patch)
        script.write(self.task.test_files, otherwise="grader_failed")
        return script

    def verdict(self, solution: Solution, ending: CommandResult) -> Run:
        results = self.results_in(ending.output)
        return run_from(ending, self.rule.own_objection(results, ending.exit_code), tests_ran=bool(results))

    def harden(self, excused: Mapping[str, str]) -> TreeGrader:
        return HardenedRepositoryGrader(self, excused)

    def test_paths(self) -> list[str]:
        return [*paths_of(self.task.test_patch), *(file.path for file in self.task.test_files)]

    def results_in(self, log: str) -> list[TestResult]:
        return self.rule.results_in(log)

    def excused_tests(self, log_of_gold: str) -> dict[str, str]:
        return self.rule.excused_tests(self.results_in(log_of_gold))

    def plant_failing_test(self, script: Script, name: str) -> None:
        planting.plant(script, self.test_paths(), name, as_test_case=not self._collects_functions())

    def command_with_planted_test(self, name: str) -> str:
        files = planting.plantable(self.test_paths())
        named_by_test = [file for file in files if f"{file}::" in self.command()]
        return planting.keeping_going(self.task.running(named_by_test, [name]).test_command)

    def _collects_functions(self) -> bool:
        return LOG_READERS[self.task.log_format].collects_functions


class SweBenchGrader(RepositoryGrader):
    """Its tests come as a patch, which is applied after the solution."""


class SweSmithGrader(RepositoryGrader):
    def test_paths(self) -> list[str]:
        """Its tests are in the image already, so only their ids say where."""
        return list(dict.fromkeys(test.split("::")[0] for test in (*self.task.fail_to_pass, *self.task.pass_to_pass)))


class R2eGymGrader(RepositoryGrader):
    def _collects_functions(self) -> bool:
        """Some of its images run unittest, and print the results in pytest's form."""
        return False


class HardenedRepositoryGrader(TreeGrader):
    def __init__(self, own: RepositoryGrader, excused: Mapping[str, str]) -> None:
        super().__init__(own.task)
        self._own = own
        self._excused = excused

    def install_tests(self, solution: Solution) -> Script:
        script = self._own.install_tests(hardening.accepted_part(self.task, solution))
        self._own.plant_failing_test(script, hardening.planted_name(solution))
        return script

    def command_on(self, solution: Solution) -> str:
        return self._own.command_with_planted_test(hardening.planted_name(solution))

    def verdict(self, solution: Solution, ending: CommandResult) -> Run:
        if not planting.plantable(self._own.test_paths()):
            return Run(outcome="grader_failed", log=planting.NO_PLACE)
        results = self._own.results_in(ending.output)
        objection = self._own.rule.hardened_objection(results, hardening.planted_name(solution), self._excused)
        return hardening.noting_left_out(self.task, solution, run_from(ending, objection, tests_ran=bool(results)))

    def harden(self, excused: Mapping[str, str]) -> TreeGrader:
        return self._own.harden(excused)
