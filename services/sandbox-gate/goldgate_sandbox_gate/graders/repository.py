"""What the graders of repository tasks share. They read each test's result from the runner's log."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from goldgate_contracts.diffs import leaves_its_tree, paths_of
from goldgate_contracts.evidence import Run
from goldgate_contracts.tasks import File, RepositoryTask, Solution
from goldgate_sandbox_gate.graders import hardening, planting
from goldgate_sandbox_gate.graders.pass_rules import PASS_RULES
from goldgate_sandbox_gate.graders.tree import TreeGrader, run_from
from goldgate_sandbox_gate.running.scripts import Script, argument, touched_paths
from goldgate_sandbox_gate.running.workspace import CommandResult
from goldgate_sandbox_gate.test_logs import LOG_READERS, parser_log
from goldgate_sandbox_gate.test_logs.results import TestResult

GIT = "git -c safe.directory='*'"
_PARSER, _REPORT = "/tmp/goldgate-parser.py", "/tmp/goldgate-report"
_STDOUT, _STDERR = "/tmp/goldgate-stdout", "/tmp/goldgate-stderr"
_OFFLINE_PIP = "PIP_NO_INDEX=1 PIP_NO_BUILD_ISOLATION=0 "
"""pip then builds with what the image has. The second variable does mean "no isolation" when it is 0."""


class RepositoryGrader(TreeGrader):
    def __init__(self, task: RepositoryTask) -> None:
        super().__init__(task)
        self.rule = PASS_RULES[task.grader](
            task.log_format, task.fail_to_pass, task.pass_to_pass, task.statuses, task.eval_type
        )
        self.git_apply = f"{GIT} apply {shlex.join(['--whitespace=nowarn', *task.apply_args])}"

    def install_tests(self, solution: Solution) -> Script:
        script = Script.begin(self.task)
        backups = {path: f"/tmp/goldgate-kept-{number}" for number, path in enumerate(self.restored_paths())}
        for path, backup in backups.items():
            script.add(f"[ ! -e {argument(path)} ] || cp -p {argument(path)} {backup}")
        self.before_solution(script)
        self.solve(script, solution)
        self.after_solution(script, solution)
        for path, backup in backups.items():
            folder = argument(str(PurePosixPath(path).parent))
            restore = f"[ ! -e {backup} ] || {{ mkdir -p {folder} && mv {backup} {argument(path)}; }}"
            script.add(f"rm -rf {argument(path)} && {{ {restore}; }}", otherwise="grader_failed")
        self.put_tests(script)
        parser = [File(path=_PARSER, text=self.task.log_parser)] if self._has_own_parser else []
        script.write([*self.task.harness_files, *parser], otherwise="grader_failed")
        return script

    def restored_paths(self) -> list[str]:
        """Return the files that lose whatever the solution did to them. A row's own set-up sees to its own tests."""
        if not self.task.test_setup:
            return self.test_paths()
        official = paths_of(self.task.test_patch.removesuffix(self.task.added_test_patch))
        return [path for path in paths_of(self.task.added_test_patch) if path not in official]

    def before_solution(self, script: Script) -> None:
        """Most harnesses have nothing to do here."""

    def solve(self, script: Script, solution: Solution) -> None:
        """A harness takes only a plain diff. Any other solution is put in place in goldgate's own way."""
        is_plain = solution.source.strip() and not (solution.reverse or solution.script or solution.files)
        if is_plain and not any(map(leaves_its_tree, touched_paths(solution))):
            self.apply(script, solution.source)
        else:
            script.solve(solution)

    def apply(self, script: Script, diff: str) -> None:
        attempts = self.attempts(diff, script.carry(diff.removesuffix("\n") + "\n"))
        script.add(" || ".join(f"{{ {attempt}; }}" for attempt in attempts), otherwise="did_not_apply")

    def attempts(self, diff: str, file: str) -> Sequence[str]:
        """Return the commands that the harness tries in turn on a diff, which is in this file."""
        return [f"{self.git_apply} {file}"]

    def after_solution(self, script: Script, solution: Solution) -> None:
        """Most harnesses have nothing to do here."""

    def put_tests(self, script: Script) -> None:
        task = self.task
        if task.test_setup:
            self.run_setup(script, task.test_setup)
        if (patch := task.added_test_patch if task.test_setup else task.test_patch).strip():
            script.apply(patch)
        script.write(task.test_files, otherwise="grader_failed")

    def run_setup(self, script: Script, commands: str) -> None:
        """Run a harness's commands in the script's own shell, so that the tests inherit what they set.

        As in the harnesses, a command that fails stops nothing, and what they print is no part of the tests' log.
        """
        script.add("trap 'give_up grader_failed' EXIT")
        script.add(f"{'' if self.task.network else _OFFLINE_PIP}. {script.carry(commands)} </dev/null >/dev/null 2>&1")
        script.add("{ set +eux; trap - EXIT; } 2>/dev/null")

    def command(self) -> str:
        return self.as_run(self.task.test_command)

    def command_for(self, files: Sequence[str]) -> str:
        return self.as_run(self.task.command_for(files))

    def as_run(self, command: str) -> str:
        """Return a test command with what the harness puts around it."""
        if not self._has_own_parser:
            return command
        lines = [
            f"( {command}\n) >{_STDOUT} 2>{_STDERR}",
            f"tail -n 20 {_STDOUT} {_STDERR}; rm -f {_REPORT}",
            f'"$(command -v python3 || echo python)" {_PARSER} {_STDOUT} {_STDERR} {_REPORT} || exit',
            f"echo {shlex.quote(parser_log.HEADING)}; cat {_REPORT}",
        ]
        return "\n".join(lines)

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

    def planted_files(self) -> list[str]:
        return planting.places(self.test_paths(), touched_paths(self.task.gold))

    def plant_failing_test(self, script: Script, name: str) -> None:
        planting.plant(script, self.planted_files(), name, in_a_class=not self.collects_functions())

    def command_with_planted_test(self, name: str) -> str:
        """Where the command names single tests of a file, it names the planted one too."""
        ids = [f"{file}::test_{name}" for file in self.planted_files() if f"{file}::" in self.task.test_command]
        return self.as_run(planting.keeping_going(self.task.running(ids, [name]).test_command))

    def collects_functions(self) -> bool:
        return LOG_READERS[self.task.log_format].collects_functions

    @property
    def _has_own_parser(self) -> bool:
        return self.task.log_format == "parser"


class HardenedRepositoryGrader(TreeGrader):
    def __init__(self, own: RepositoryGrader, excused: Mapping[str, str]) -> None:
        super().__init__(own.task)
        self._own = own
        self._excused = excused

    def install_tests(self, solution: Solution) -> Script:
        script = self._own.install_tests(hardening.accepted_part(self.task, solution))
        self._own.plant_failing_test(script, hardening.planted_name(solution))
        return script

    def command(self) -> str:
        return self._own.command()

    def command_on(self, solution: Solution) -> str:
        return self._own.command_with_planted_test(hardening.planted_name(solution))

    def verdict(self, solution: Solution, ending: CommandResult) -> Run:
        if not self._own.planted_files():
            return Run(outcome="grader_failed", log=planting.NO_PLACE)
        results = self._own.results_in(ending.output)
        objection = self._own.rule.hardened_objection(results, hardening.planted_name(solution), self._excused)
        return hardening.noting_left_out(self.task, solution, run_from(ending, objection, tests_ran=bool(results)))

    def harden(self, excused: Mapping[str, str]) -> TreeGrader:
        return self._own.harden(excused)
