"""SWE-bench's rows: the plain ones of swebench 4 and SWE-Gym, and those of swebench 5, which carry their own script."""

import re
from typing import Any, Literal, NamedTuple

from goldgate.formats.context import LoadContext
from goldgate.formats.fields import Diff, Id, Text
from goldgate.formats.kinds.repository_rows import setup_lines
from goldgate.formats.kinds.repository_rows import swe_bench_commands as commands
from goldgate.formats.kinds.repository_rows.log_parsers import format_of_command, format_of_parser
from goldgate.formats.kinds.repository_rows.row import CONDA, NO_READER, RepositoryRow, Texts, extended
from goldgate_contracts.diffs import paths_of
from goldgate_contracts.kinds.repository import function_name
from goldgate_contracts.tasks import Environment, LogFormat, RepositoryTask, Solution

_MARKERS = re.compile(
    r"\n((?::|echo) .?>{5} Start Test Output.?\n)(.*?)(\n(?::|echo) .?>{5} End Test Output.*)", re.DOTALL
)
_ACTIVATION = re.compile(r"(?:(?:#|set |source |\. |conda activate |export |cd ).*\n)*")


class SweBench(RepositoryRow):
    """Reads SWE-bench and SWE-Gym. The other formats with these fields depart from it."""

    title = "SWE-bench"
    image_field = "image"
    command_field = "eval_script"
    parser_field = "log_parser"
    instance_id: Id
    repo: Text
    problem_statement: Text
    patch: Diff
    test_patch: Diff
    FAIL_TO_PASS: Texts
    PASS_TO_PASS: Texts
    version: Id = ""
    image: Text = ""
    docker_image: Text = ""
    image_name: Text = ""

    @property
    def statement_text(self) -> str:
        return self.problem_statement

    def harness_task(self) -> RepositoryTask:
        repository = self.repo.lower()
        runner = commands.runner(repository, self.version) or (commands.PYTEST if self._has_python_tests() else "")
        return self.task_with(
            environment=Environment(image=self.own_image or commands.published_image(repository, self.instance_id)),
            prelude=CONDA,
            fuzzy=True,
            test_command=runner and f"{runner} {commands.selection(repository, self.test_patch)}",
            env={"PYTHONPATH": "{root}"} if repository in commands.IMPORTED_FROM_THE_TREE else {},
            log_format=commands.log_format(repository) if runner else NO_READER,
        )

    def task_with(self, **fields: Any) -> RepositoryTask:
        shared = {
            "grader": "swe-bench",
            "statement": self.problem_statement,
            "gold": Solution(source=self.patch),
            "test_patch": self.test_patch,
            "fail_to_pass": self.FAIL_TO_PASS,
            "pass_to_pass": self.PASS_TO_PASS,
        }
        return RepositoryTask.model_validate(shared | fields)

    @property
    def own_image(self) -> str | None:
        return self.image or self.docker_image or self.image_name or None

    def unnamed_log_format(self, task: RepositoryTask) -> LogFormat:
        return format_of_command(task.test_command) or (NO_READER if not task.test_command else "pytest")

    def bare_command(self, task: RepositoryTask) -> str:
        if self.repo.lower() == commands.SELECTED_BY_NAME:
            return f"python -m {commands.PYTEST} {commands.selection(self.repo.lower(), self.test_patch)}"
        return super().bare_command(task)

    def changes(self, fields: dict[str, Any], task: RepositoryTask) -> dict[str, Any]:
        repair = self.repair_in(task)
        # git passes over these lines, and the harness takes the tests' names from them.
        cases = [f"[case {function_name(test)}]\n" for test in repair.ids if self.repo == commands.SELECTED_BY_NAME]
        return {
            "test_patch": "".join([task.test_patch, *cases]),
            "FAIL_TO_PASS": extended(fields["FAIL_TO_PASS"], repair.fail_to_pass),
            "PASS_TO_PASS": extended(fields["PASS_TO_PASS"], repair.pass_to_pass),
        }

    def _has_python_tests(self) -> bool:
        files = (test.split("::")[0] for test in (*self.FAIL_TO_PASS, *self.PASS_TO_PASS))
        return any(path.endswith(".py") for path in (*paths_of(self.test_patch), *files))


class _Script(NamedTuple):
    setup: str
    start: str
    command: str
    ending: str


class SweBench5(SweBench):
    """The script puts the tests in place, and the harness never reads `test_patch`. Multilingual has such rows."""

    title = "SWE-bench 5"
    eval_script: Text
    log_parser: Text = ""
    eval_type: Literal["pass_and_fail", "fail_only"] = "pass_and_fail"

    @classmethod
    def accepts(cls, fields: dict[str, Any]) -> bool:
        """A table of rows in several formats has an empty cell here for the others."""
        return fields.get("eval_script") != ""

    @property
    def parser_name(self) -> str:
        return self.log_parser

    def task(self, context: LoadContext) -> RepositoryTask:
        remark = (
            'An "eval_script" lacks the lines that mark the start and the end of its tests, so swebench itself would '
            'resolve nothing. goldgate applies "test_patch" and runs the whole script as the test command.'
        )
        if not self._script().start and remark not in context.remarks:
            context.remarks.append(remark)
        return super().task(context)

    def harness_task(self) -> RepositoryTask:
        script = self._script()
        setup, added_patch = setup_lines.without_added_patch(script.setup, "\n")
        activation = _ACTIVATION.match(f"{setup}\n")
        assert activation
        lines = [line for line in activation[0].splitlines() if not line.startswith(("#", "set "))]
        return self.task_with(
            environment=Environment(image=self.own_image),
            prelude="\n".join([*lines, ":"]),  # As in the script, a line that fails stops nothing.
            fuzzy=True,
            test_setup=setup,
            added_test_patch=added_patch,
            test_command=script.command.strip(),
            env={"PYTHONPATH": "{root}"} if self.repo.lower() in commands.IMPORTED_FROM_THE_TREE else {},
            log_format=self._log_format(script.command),
            eval_type=self.eval_type,
        )

    def changes(self, fields: dict[str, Any], task: RepositoryTask) -> dict[str, Any]:
        own, script = self.harness_task(), self._script()
        setup = own.test_setup
        if script.start and (added_patch := own.added_test_patch + self.repair_in(task).patch):
            setup += f"\n{setup_lines.installing(added_patch, task.test_patch)}"
        parts = [setup, script.start and f"\n{script.start}", self.widened(script.command, task), script.ending]
        return super().changes(fields, task) | {"eval_script": "".join(parts)}

    def _log_format(self, command: str) -> LogFormat:
        if self.log_parser == "parse_log_jekyll":  # That project has two runners, and its parser serves both.
            return "cucumber" if "cucumber" in command else "minitest"
        return format_of_parser(self.log_parser) or NO_READER

    def _script(self) -> _Script:
        marked = _MARKERS.search(self.eval_script)
        if not marked:
            return _Script("", "", self.eval_script, "")
        return _Script(self.eval_script[: marked.start()], *marked.groups())
