"""How each public harness applies a solution and puts its tests in place. `pass_rules` has what counts as a pass."""

import re
from collections.abc import Sequence

from goldgate_contracts.tasks import Solution
from goldgate_sandbox_gate.graders.repository import GIT, RepositoryGrader
from goldgate_sandbox_gate.running.scripts import Script, touched_paths

_BINARY = re.compile("^(Binary files|GIT binary patch)", re.MULTILINE)
_NEEDS_NO_BUILD = re.compile(r"(?<!setup)\.py$|\.(md|rst|txt)$")
_REINSTALL = "python -m pip install -e ."


class SweBenchGrader(RepositoryGrader):
    """Its tests come as a patch, which is applied after the solution."""

    def attempts(self, diff: str, file: str) -> Sequence[str]:
        """The harness tries `--reject` too, which succeeds only where plain git does."""
        plain = f"{self.git_apply} {file}"
        if not self.task.fuzzy:
            return [plain]
        fuzzy = [] if _BINARY.search(diff) else [f"patch --batch --forward --fuzz=5 -p1 -i {file}"]
        return [plain, self._merging(file), *fuzzy, f"{self.git_apply} --check --reverse {file}"]

    def after_solution(self, script: Script, solution: Solution) -> None:
        """Installing the project again takes long, and changes nothing for a patch to Python modules and documents."""
        paths = touched_paths(solution)
        is_plain = paths and all(_NEEDS_NO_BUILD.search(path) for path in paths)
        if self.task.prelude and not self.task.test_setup and solution != Solution() and not is_plain:
            self.run_setup(script, self.task.reinstall or _REINSTALL)

    def as_run(self, command: str) -> str:
        """A row's own script is traced, which is how the tests of Maven are named in its log."""
        return super().as_run(f"set -xo pipefail\n{command}" if self.task.test_setup else command)

    def _merging(self, file: str) -> str:
        """The merge is first tried on a spare index, because one with conflicts would leave them in the tree."""
        trial = f"{GIT} read-tree HEAD && {self.git_apply} --3way --cached {file}"
        refresh = f"{{ {GIT} update-index -q --refresh || :; }}"
        return f"(export GIT_INDEX_FILE=/tmp/goldgate-index; {trial}) && {refresh} && {self.git_apply} --3way {file}"


class SweSmithGrader(RepositoryGrader):
    def attempts(self, diff: str, file: str) -> Sequence[str]:
        """The harness does not clean the tree between these, so `patch` finds the hunks that git could apply."""
        return [
            f"{self.git_apply} {file}",
            f"{self.git_apply} --reject {file}",
            f"patch --batch --fuzz=5 -p1 -i {file}",
        ]

    def test_paths(self) -> list[str]:
        """Its tests are in the image already, so only their ids say where."""
        return list(dict.fromkeys([*(self.task.test_paths or self.task.files_in_ids), *super().test_paths()]))

    def after_solution(self, script: Script, solution: Solution) -> None:
        """The id of a Go test names no file. The harness searches for it, and restores that file."""
        if self.task.log_format == "go":
            script.add(f"{GIT} checkout -q HEAD -- '*_test.go'")


class R2eGymGrader(RepositoryGrader):
    def put_tests(self, script: Script) -> None:
        """The image's folder of tests also has helpers, which the row lacks."""
        if self.task.prelude:
            script.add("[ ! -d /r2e_tests ] || { rm -rf r2e_tests && cp -R /r2e_tests r2e_tests; }", "grader_failed")
        super().put_tests(script)

    def collects_functions(self) -> bool:
        """Some of its images run unittest, and print the results in pytest's form."""
        return False


class SweRebenchV2Grader(RepositoryGrader):
    """It restores no file, but merges the test patch with whatever the solution did to the tests."""

    def attempts(self, diff: str, file: str) -> Sequence[str]:
        """The second is for a tree that is no git repository."""
        return [f"{self.git_apply} --3way {file}", f"{self.git_apply} {file}"]

    def restored_paths(self) -> list[str]:
        return []

    def put_tests(self, script: Script) -> None:
        if self.task.test_patch.strip():
            self.apply(script, self.task.test_patch)


class SweBenchProGrader(RepositoryGrader):
    def apply(self, script: Script, diff: str) -> None:
        """The harness leaves out a patch's binary files."""
        kept = "".join(part for part in re.split("(?m)^(?=diff --git )", diff) if not _BINARY.search(part))
        if kept.strip():
            super().apply(script, kept)


class MultiSweBenchGrader(RepositoryGrader):
    """It applies the test patch first, so a solution can change the tests."""

    def before_solution(self, script: Script) -> None:
        super().put_tests(script)

    def restored_paths(self) -> list[str]:
        return []

    def put_tests(self, script: Script) -> None:
        """They are in place already."""


class SweBenchLiveGrader(MultiSweBenchGrader):
    def attempts(self, diff: str, file: str) -> Sequence[str]:
        """The harness goes on with the hunks that apply."""
        return [f"{self.git_apply} --reject {file}", ":"]
