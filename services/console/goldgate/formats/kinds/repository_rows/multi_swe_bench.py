"""Multi-SWE-bench's rows. Their test command is a script in the image, and their log parser is in the harness."""

from typing import Annotated, Any, ClassVar

from pydantic import BaseModel

from goldgate.formats.fields import Diff, Id, StoredList, StoredObject, Text, TreePath, stored_like, unstored
from goldgate.formats.format import HarnessStep
from goldgate.formats.kinds.repository_rows.row import NO_READER, RepositoryRow
from goldgate_contracts.diffs import paths_of, unified
from goldgate_contracts.tasks import Environment, File, LogFormat, RepositoryTask, Solution

_Tests = Annotated[dict[Text, Any], StoredObject]
_LOG_FORMATS: dict[str, LogFormat] = {".go": "go", ".rs": "cargo", ".java": "surefire", ".py": "pytest"}
_STAND_INS = tuple(
    File(path=f"/home/{name}.patch", text=unified(f".goldgate-{name}", None, "applied\n")) for name in ("test", "fix")
)
"""The image's script applies these two patches. The real ones are in the tree by then, so it gets harmless ones."""
_REBUILD = """\
Multi-SWE-bench copies a row's test patch into its image, and reuses an image that it has. Run its harness on the
exported rows once with `--force_build true`. Until then, gold fails these repaired rows:
"""


class _Issue(BaseModel):
    title: Text | None = None
    body: Text | None = None


class MultiSweBench(RepositoryRow):
    title = "Multi-SWE-bench"
    gold_field = "fix_patch"
    outside_the_image: ClassVar[dict[str, Any]] = {"harness_files": ()}
    org: Text
    repo: TreePath
    number: Id
    resolved_issues: Annotated[list[_Issue], StoredList]
    fix_patch: Diff
    test_patch: Diff
    f2p_tests: _Tests
    p2p_tests: _Tests
    s2p_tests: _Tests = {}
    n2p_tests: _Tests = {}
    instance_id: Id = ""

    @property
    def task_name(self) -> str:
        return self.instance_id or f"{self.org}__{self.repo}-{self.number}"

    @property
    def statement_text(self) -> str:
        return "\n\n".join(text for issue in self.resolved_issues for text in (issue.title, issue.body) if text)

    def harness_task(self) -> RepositoryTask:
        image = f"mswebench/{self.org}_m_{self.repo}".lower()
        paths = (*paths_of(self.test_patch), *paths_of(self.fix_patch))
        known = (log for path in paths for suffix, log in _LOG_FORMATS.items() if path.endswith(suffix))
        return RepositoryTask(
            grader="multi-swe-bench",
            statement=self.statement_text,
            gold=Solution(source=self.fix_patch),
            environment=Environment(image=f"{image}:pr-{self.number}", root=f"/home/{self.repo}"),
            prelude="[ -f /home/fix-run.sh ] || { echo 'The image has no /home/fix-run.sh.'; false; }",
            test_patch=self.test_patch,
            harness_files=_STAND_INS,
            test_command="bash /home/fix-run.sh",
            log_format=next(known, NO_READER),
            fail_to_pass=(*_listed(self.s2p_tests), *_listed(self.n2p_tests), *_listed(self.f2p_tests)),
            pass_to_pass=tuple(_listed(self.p2p_tests)),
        )

    def bare_command(self, task: RepositoryTask) -> str:
        return super().bare_command(task) if task.log_format == "pytest" else ""

    def remedy(self, keys: str) -> str:
        return f"The harness keeps these in its own code. Give {keys} in its entry of --environments."

    def changes(self, fields: dict[str, Any], task: RepositoryTask) -> dict[str, Any]:
        """The harness sorts a test by its recorded result before the fix, so the records get the new tests too."""
        repair = self.repair_in(task)
        mended = {test: {"run": "NONE", "test": "FAIL", "fix": "PASS"} for test in repair.fail_to_pass}
        kept = {test: {"run": "NONE", "test": "PASS", "fix": "PASS"} for test in repair.pass_to_pass}
        changes: dict[str, Any] = {"test_patch": task.test_patch}
        for name, added in {"f2p_tests": mended, "fixed_tests": mended, "p2p_tests": kept}.items():
            if name in fields:
                changes[name] = stored_like(fields[name], unstored(fields[name]) | added)
        results = {"test_patch_result": ([*kept], [*mended]), "fix_patch_result": ([*kept, *mended], [])}
        for name, (passed, failed) in results.items():
            if isinstance(result := unstored(fields.get(name)), dict):
                changes[name] = stored_like(fields[name], _with_results(result, passed=passed, failed=failed))
        return changes

    def harness_step(self, task: RepositoryTask) -> HarnessStep | None:
        return HarnessStep("multi-swe-bench.txt", _REBUILD, self.task_name) if self.repair_in(task).patch else None


def _listed(tests: dict[str, Any]) -> list[str]:
    """A table gives every row the keys of all the others, with nothing under them."""
    return [test for test, statuses in tests.items() if statuses is not None]


def _with_results(result: dict[str, Any], **added: list[str]) -> dict[str, Any]:
    for status, tests in added.items():
        listed = list(dict.fromkeys([*(result.get(f"{status}_tests") or ()), *tests]))
        result = result | {f"{status}_tests": listed, f"{status}_count": len(listed)}
    return result
