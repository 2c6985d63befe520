"""SWE-bench Pro's rows. Each has a script that runs its tests, and another that reads their log."""

import json
import shlex
from contextlib import suppress
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from goldgate.formats.fields import Diff, Id, Text, stored_like
from goldgate.formats.kinds.repository_rows import setup_lines
from goldgate.formats.kinds.repository_rows.row import NO_READER, RepositoryRow, Texts, extended
from goldgate_contracts.tasks import Environment, File, RepositoryTask, Solution

_IMAGES = "jefzda/sweap-images"
_RUN_SCRIPT = "/tmp/goldgate-run_script.sh"


def _unquoted(text: str) -> str:
    """Some rows hold their texts as JSON strings."""
    with suppress(ValueError):
        return str(json.loads(text)).encode(errors="replace").decode() if text.startswith('"') else text
    return text


_Prose = Annotated[Text, AfterValidator(_unquoted)]


class SweBenchPro(RepositoryRow):
    title = "SWE-bench Pro"
    image_field = "dockerhub_tag"
    command_field = "run_script"
    parser_field = "parser_script"
    instance_id: Id
    problem_statement: _Prose
    patch: Diff
    test_patch: Diff
    fail_to_pass: Texts
    pass_to_pass: Texts
    before_repo_set_cmd: Text
    selected_test_files_to_run: Texts
    base_commit: Annotated[str, Field(pattern=r"^\w[\w./~^-]*$")] = "HEAD"
    requirements: _Prose = ""
    interface: _Prose = ""
    dockerhub_tag: Text = ""
    run_script: Text = ""
    parser_script: Text = ""

    @property
    def statement_text(self) -> str:
        parts = {"Requirements:": self.requirements, "New interfaces introduced:": self.interface}
        return "\n\n".join([self.problem_statement, *(f"{title}\n{text}" for title, text in parts.items() if text)])

    def harness_task(self) -> RepositoryTask:
        setup, added_patch = setup_lines.without_added_patch(self.before_repo_set_cmd.strip().split("\n")[-1], "; ")
        return RepositoryTask(
            grader="swe-bench-pro",
            statement=self.statement_text,
            gold=Solution(source=self.patch),
            environment=Environment(
                image=(self.dockerhub_tag and f"{_IMAGES}:{self.dockerhub_tag}") or None, root="/app"
            ),
            prelude=f"git -c safe.directory='*' reset -q --hard {self.base_commit}",
            test_patch=self.test_patch,
            test_setup=setup,
            added_test_patch=added_patch,
            harness_files=(File(path=_RUN_SCRIPT, text=self.run_script),),
            test_command=self.run_script and self._command(),
            log_format=NO_READER,
            log_parser=self.parser_script,
            fail_to_pass=self.fail_to_pass,
            pass_to_pass=self.pass_to_pass,
        )

    def remedy(self, keys: str) -> str:
        scripts = f"The harness's repository has run_script.sh and parser.py in run_scripts/{self.instance_id}/. "
        return ("" if self.run_script and self.parser_script else scripts) + super().remedy(keys)

    def changes(self, fields: dict[str, Any], task: RepositoryTask) -> dict[str, Any]:
        own, repair = self.harness_task(), self.repair_in(task)
        setup = self.before_repo_set_cmd
        if repair.patch:
            line = setup_lines.installing(own.added_test_patch + repair.patch, task.test_patch)
            setup = "\n".join([*setup.strip().split("\n")[:-1], f"{own.test_setup or ':'}; {line}"])
        selected = shlex.split(self.widened(self._command(), task))[2:]
        return {
            "test_patch": task.test_patch,
            "before_repo_set_cmd": setup,
            "selected_test_files_to_run": stored_like(fields["selected_test_files_to_run"], selected),
            "fail_to_pass": extended(fields["fail_to_pass"], repair.fail_to_pass),
            "pass_to_pass": extended(fields["pass_to_pass"], repair.pass_to_pass),
        }

    def _command(self) -> str:
        """The harness puts commas between the files. Its scripts take separate arguments alike."""
        return shlex.join(["bash", _RUN_SCRIPT, *self.selected_test_files_to_run])
