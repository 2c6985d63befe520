"""R2E-Gym's rows, which hold a commit's files and the status that each test must have."""

import re
import shlex
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel

from goldgate.formats.context import LoadContext
from goldgate.formats.fields import Id, StoredObject, Text, TreePath, stored_like, unstored
from goldgate.formats.format import Format, GoldNotWritableError, HarnessStep
from goldgate_contracts.tasks import Environment, File, RepositoryTask, Solution

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_ADDING_TESTS = """#!/bin/bash
# R2E-Gym's harness runs the tests in the image's /r2e_tests, and not those in the row. Until the images have the new
# tests, gold fails the repaired rows there. This adds them to each image, under the image's own name. Run it on every
# machine that grades, or push the images to a registry of yours and change `docker_image`.
set -euo pipefail

# The arguments are an image, and then the name and the text of each file.
add_tests() {
    local image=$1 folder
    folder=$(mktemp -d)
    while shift && [ $# -gt 0 ]; do
        mkdir -p "$(dirname "$folder/$1")"
        printf %s "$2" > "$folder/$1"
        shift
    done
    printf 'FROM %s\\nCOPY r2e_tests /r2e_tests\\n' "$image" > "$folder/Dockerfile"
    docker build --quiet --tag "$image" "$folder"
    rm -r "$folder"
}
"""


class _ChangedFile(BaseModel):
    path: TreePath


class _DiffHeader(BaseModel):
    file: _ChangedFile


class _FileDiff(BaseModel):
    header: _DiffHeader
    new_file_content: Text
    is_binary_file: bool = False


class _Commit(BaseModel):
    file_diffs: list[_FileDiff]


class _Execution(BaseModel):
    test_file_names: list[TreePath]
    test_file_codes: list[Text]


def _plain_name(test: str) -> str:
    """Strip the colour codes and the error message that R2E-Gym leaves in a test's name."""
    return _COLOUR.sub("", test).split(" - ")[0]


def _plain_names(statuses: dict[str, str]) -> dict[str, str]:
    return {_plain_name(test): status for test, status in statuses.items()}


class R2eGym(Format):
    title = "R2E-Gym"
    docker_image: Text
    commit_hash: Text
    parsed_commit_content: Annotated[_Commit, StoredObject]
    execution_result_content: Annotated[_Execution, StoredObject]
    expected_output_json: Annotated[dict[Text, Text], StoredObject, AfterValidator(_plain_names)]
    problem_statement: Text = ""
    repo_name: Text = ""
    instance_id: Id = ""
    id_field = "instance_id"

    @property
    def task_name(self) -> str:
        return self.instance_id or f"{self.repo_name}_{self.commit_hash[:8]}"

    @property
    def statement_text(self) -> str:
        issue = re.search(r"\[ISSUE\](.*)\[/ISSUE\]", self.problem_statement, re.DOTALL)
        return issue[1].strip() if issue else self.problem_statement

    def task(self, context: LoadContext) -> RepositoryTask:
        task = RepositoryTask(
            grader="r2e-gym",
            statement=self.statement_text,
            gold=self._gold(),
            environment=Environment(image=self.docker_image),
            # The harness moves the runner out of the tree before a solver can change it.
            prelude="cp run_tests.sh /tmp/run_tests.sh && PATH=$PWD/.venv/bin:$PATH",
            test_files=self._test_files(),
            test_command="bash /tmp/run_tests.sh",
            statuses=self.expected_output_json,
        )
        return context.with_overrides(self.task_name, task, "python -W ignore -m pytest -rA r2e_tests")

    def changes(self, fields: dict[str, Any], task: RepositoryTask) -> dict[str, Any]:
        stored_execution = fields["execution_result_content"]
        stored_statuses = fields["expected_output_json"]
        files = {file.path.removeprefix("r2e_tests/"): file.text for file in task.test_files}
        new_files = {"test_file_names": list(files), "test_file_codes": list(files.values())}
        # The tests that stay keep their stored names, colour codes included.
        kept = {
            test: status for test, status in unstored(stored_statuses).items() if _plain_name(test) in task.statuses
        }
        added = {test: status for test, status in task.statuses.items() if test not in self.expected_output_json}
        return {
            "execution_result_content": stored_like(stored_execution, unstored(stored_execution) | new_files),
            "expected_output_json": stored_like(stored_statuses, kept | added),
        }

    def harness_step(self, task: RepositoryTask) -> HarnessStep | None:
        own = self._test_files()
        words = [word for file in task.test_files if file not in own for word in (file.path, file.text or "")]
        adding = shlex.join(["add_tests", self.docker_image, *words])
        return HarnessStep("r2e-gym.sh", _ADDING_TESTS, adding) if words else None

    def gold_changes(self, fields: dict[str, Any], gold: Solution) -> dict[str, Any]:
        if gold != self._gold():
            raise GoldNotWritableError("an R2E-Gym row holds its solution as the record of a real commit")
        return {}

    def _test_files(self) -> tuple[File, ...]:
        tests = self.execution_result_content
        named = zip(tests.test_file_names, tests.test_file_codes, strict=False)
        return tuple(File(path=f"r2e_tests/{name}", text=code) for name, code in named)

    def _gold(self) -> Solution:
        changed = [diff for diff in self.parsed_commit_content.file_diffs if not diff.is_binary_file]
        fix = [File(path=diff.header.file.path, text=diff.new_file_content) for diff in changed]
        return Solution(files=tuple(file for file in fix if not _is_test(file.path)))


def _is_test(path: str) -> bool:
    return bool(re.search(r"(^|/)(tests?/|test_[^/]*\.py$|[^/]*_test\.py$)", path, re.IGNORECASE))
