"""SWE-smith's rows. The image holds working code and the patch introduces the bug, so gold is the patch reversed."""

import re
import shlex
from typing import Any

from goldgate.formats.fields import Diff, Id, Text
from goldgate.formats.format import GoldNotWritableError, HarnessStep
from goldgate.formats.kinds.repository_rows.row import RepositoryRow, Texts, extended
from goldgate.formats.kinds.repository_rows.swe_smith_profiles import profile_of
from goldgate_contracts.diffs import paths_of
from goldgate_contracts.tasks import Environment, RepositoryTask, Solution

_ADDING_TESTS = r"""#!/bin/bash
# SWE-smith's harness takes a task's tests from the task's branch, and not from its row. Until the branches have the
# new tests, gold fails the repaired rows there.
#
# Run this in a clone of the repository's mirror, and push the branches with the commands that it prints. If the mirror
# is not yours, run it in /testbed of the image instead, after `git fetch`, and commit the container under the image's
# name: the harness prefers a local branch.
#
# A branch ends in the bug's commit, which the harness grades in, and then in the commit that a solver gets. The tests
# go into the first, and the second keeps its files, so a solver does not see them.
set -euo pipefail
export GIT_{AUTHOR,COMMITTER}_NAME=goldgate GIT_{AUTHOR,COMMITTER}_EMAIL=goldgate@invalid
GIT_INDEX_FILE=$(mktemp -u)
export GIT_INDEX_FILE
trap 'rm -f "$GIT_INDEX_FILE"' EXIT

add_tests() {
    local branch=$1 patch=$2 last graded
    last=$(git rev-parse -q --verify "refs/heads/$branch" || git rev-parse --verify "refs/remotes/origin/$branch")
    git read-tree "$last~1"
    if ! printf %s "$patch" | git apply --cached --reverse --check 2>/dev/null; then
        # An earlier export may have added the first part of the patch, so this starts from the commit without it.
        if [ "$(git log -1 --format=%s "$last~1")" = "Add tests" ]; then graded=$last~2; else graded=$last~1; fi
        git read-tree "$graded"
        printf %s "$patch" | git apply --cached --whitespace=nowarn
        graded=$(git commit-tree -p "$graded" -m "Add tests" "$(git write-tree)")
        git update-ref "refs/heads/$branch" "$(git commit-tree -p "$graded" -m "Remove F2P Tests" "$last^{tree}")"
    fi
    printf 'git push --force origin %q\n' "$branch"
}
"""


class SweSmith(RepositoryRow):
    title = "SWE-smith"
    image_field = "image_name"
    instance_id: Id
    patch: Diff
    image_name: Text
    FAIL_TO_PASS: Texts
    PASS_TO_PASS: Texts
    problem_statement: Text = ""
    added_test_patch: Diff = ""
    """The tests that a repair has added. Under the name `test_patch`, the row would be taken for SWE-bench's."""

    @property
    def statement_text(self) -> str:
        return self.problem_statement

    def harness_task(self) -> RepositoryTask:
        profile = profile_of(self._repository, paths_of(self.patch), (*self.FAIL_TO_PASS, *self.PASS_TO_PASS))
        return RepositoryTask(
            grader="swe-smith",
            statement=self.problem_statement,
            gold=Solution(source=self.patch, reverse=True),
            environment=Environment(image=self.image_name or None),
            bug=self.patch,
            prelude=profile.prelude,
            test_patch=self.added_test_patch,
            test_paths=profile.test_paths,
            test_command=profile.command,
            log_format=profile.log_format,
            fail_to_pass=self.FAIL_TO_PASS,
            pass_to_pass=self.PASS_TO_PASS,
        )

    def bare_command(self, task: RepositoryTask) -> str:
        return re.sub(r"^(\S+ run )?pytest ", "python -m pytest ", task.test_command)

    def remedy(self, keys: str) -> str:
        where = "`swesmith.profiles.registry.get_from_inst(row)` has the command and the parser. "
        return ("" if self.harness_task().test_command else where) + f"Give {keys} in its entry of --environments."

    def changes(self, fields: dict[str, Any], task: RepositoryTask) -> dict[str, Any]:
        repair = self.repair_in(task)
        return {
            **({"added_test_patch": task.test_patch} if task.test_patch else {}),
            "FAIL_TO_PASS": extended(fields["FAIL_TO_PASS"], repair.fail_to_pass),
            "PASS_TO_PASS": extended(fields["PASS_TO_PASS"], repair.pass_to_pass),
        }

    def harness_step(self, task: RepositoryTask) -> HarnessStep | None:
        mirror = re.sub(r"[^\w.-]", "_", self.instance_id.rsplit(".", 1)[0])[:200]
        adding = shlex.join(["add_tests", self.instance_id, task.test_patch])
        return HarnessStep(f"swesmith-{mirror}.sh", _ADDING_TESTS, adding) if task.test_patch else None

    def gold_changes(self, fields: dict[str, Any], gold: Solution) -> dict[str, Any]:
        if gold != Solution(source=self.patch, reverse=True):
            raise GoldNotWritableError("a SWE-smith row holds only the bug, and the working code is in its image")
        return {}

    @property
    def _repository(self) -> str:
        """An id is the repository, its commit and the bug's name, with dots between them."""
        return self.instance_id.rsplit(".", 2)[0]
