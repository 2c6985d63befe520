"""The formats of repository tasks that come as rows."""

import json
import re
import shlex
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel

from goldgate.formats.context import LoadContext
from goldgate.formats.fields import Diff, Id, StoredList, StoredObject, Text, TreePath, stored_like
from goldgate.formats.format import Format, GoldNotWritableError
from goldgate_contracts.diffs import sections
from goldgate_contracts.tasks import Environment, File, LogFormat, RepositoryTask, Solution

Tests = Annotated[tuple[Text, ...], StoredList]

_CONDA = ". /opt/miniconda3/bin/activate && conda activate testbed && export PYTHONIOENCODING=utf8"
_PYTEST = "pytest -rA"
# These match the `swebench` package, which a test checks.
_SWE_BENCH_RUNNERS: dict[str, tuple[str, LogFormat]] = {
    "django/django": ("./tests/runtests.py --verbosity 2 --settings=test_sqlite --parallel 1", "django"),
    "sympy/sympy": ("PYTHONWARNINGS='ignore::UserWarning,ignore::SyntaxWarning' bin/test -C --verbose", "sympy"),
    "sphinx-doc/sphinx": ("tox --current-env -epy39 -v --", "pytest"),
    "mwaskom/seaborn": ("pytest --no-header -rA", "pytest"),
}
_OLD_ASTROPY = "pytest -rA -vv -o console_output_style=classic --tb=no"
_SWE_BENCH_REPOSITORIES = {
    *_SWE_BENCH_RUNNERS,
    *("astropy/astropy", "matplotlib/matplotlib", "pallets/flask", "psf/requests", "pydata/xarray", "pydicom/pydicom"),
    *("pylint-dev/pylint", "pylint-dev/astroid", "pytest-dev/pytest", "scikit-learn/scikit-learn", "sqlfluff/sqlfluff"),
    *("marshmallow-code/marshmallow", "pvlib/pvlib-python", "pyvista/pyvista"),
}
_NOT_TESTS = (".json", ".png", "csv", ".txt", ".md", ".jpg", ".jpeg", ".pkl", ".yml", ".yaml", ".toml")
_INSTALLED_BY_COPY = ("django/django", "psf/requests")
_REPAIR_TEST = re.compile(r"^\s*def (test\w+_[0-9a-f]{8})\(", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class SweBench(Format):
    """Reads SWE-bench, and SWE-Gym, which has the same fields for other repositories."""

    title = "SWE-bench"
    id_field = "instance_id"
    instance_id: Id
    repo: Text
    problem_statement: Text
    patch: Diff
    test_patch: Diff
    FAIL_TO_PASS: Tests
    PASS_TO_PASS: Tests
    version: Id = ""
    image: Text = ""

    @property
    def statement_text(self) -> str:
        return self.problem_statement

    def task(self, context: LoadContext) -> RepositoryTask:
        runner, log_format = _SWE_BENCH_RUNNERS.get(self.repo, (_PYTEST, "pytest"))
        if self.repo == "astropy/astropy" and re.match(r"[01]\.", self.version):
            runner = _OLD_ASTROPY
        changed = dict.fromkeys(path for section in sections(self.test_patch) for path in section.paths[-1:])
        targets = [path for path in changed if not path.endswith(_NOT_TESTS)]
        if log_format == "django":
            targets = [path.removeprefix("tests/").removesuffix(".py").replace("/", ".") for path in targets]
        task = RepositoryTask(
            grader="swe-bench",
            statement=self.problem_statement,
            gold=Solution(source=self.patch),
            environment=Environment(image=self.image or self._published_image()),
            prelude=_CONDA,
            fuzzy=True,
            test_patch=self.test_patch,
            test_command=f"{runner} {shlex.join(targets)}",
            # The harness installs the patched project again, which takes the network. This has the same effect.
            env={"PYTHONPATH": "{root}"} if self.repo in _INSTALLED_BY_COPY else {},
            log_format=log_format,
            fail_to_pass=self.FAIL_TO_PASS,
            pass_to_pass=self.PASS_TO_PASS,
        )
        bare_command = f"python -m {_PYTEST} {shlex.join(targets)}" if log_format == "pytest" else task.test_command
        task = context.with_overrides(self.instance_id, task, bare_command)
        return task.running(self._files_with_repair_tests(task))

    def changes(self, fields: dict[str, Any], task: RepositoryTask) -> dict[str, Any]:
        return {
            "test_patch": task.test_patch,
            "FAIL_TO_PASS": stored_like(fields["FAIL_TO_PASS"], list(task.fail_to_pass)),
            "PASS_TO_PASS": stored_like(fields["PASS_TO_PASS"], list(task.pass_to_pass)),
        }

    def gold_changes(self, fields: dict[str, Any], gold: Solution) -> dict[str, Any]:
        if gold != Solution(source=gold.source):
            raise GoldNotWritableError('it is not a plain diff, which is all that the field "patch" can hold')
        return {} if gold.source == self.patch else {"patch": gold.source}

    def _files_with_repair_tests(self, task: RepositoryTask) -> list[str]:
        """Return the files that hold a repair's tests, which the owner's test command may be too old to name."""
        required = {word for test in (*task.fail_to_pass, *task.pass_to_pass) for word in re.findall(r"\w+", test)}
        return [
            section.paths[-1]
            for section in sections(self.test_patch)
            if required.intersection(_REPAIR_TEST.findall("\n".join(section.added)))
        ]

    def _published_image(self) -> str:
        owner, separator = ("swebench", "_1776_") if self.repo in _SWE_BENCH_REPOSITORIES else ("xingyaoww", "_s_")
        return f"{owner}/sweb.eval.x86_64.{self.instance_id.lower().replace('__', separator)}:latest"


class SweSmith(Format):
    """In SWE-smith the image holds working code and the patch introduces the bug, so gold is the patch reversed."""

    title = "SWE-smith"
    id_field = "instance_id"
    instance_id: Id
    patch: Diff
    image_name: Text
    FAIL_TO_PASS: Tests
    PASS_TO_PASS: Tests
    problem_statement: Text = ""

    @property
    def statement_text(self) -> str:
        return self.problem_statement

    def task(self, context: LoadContext) -> RepositoryTask:
        files = dict.fromkeys(test.split("::")[0] for test in (*self.FAIL_TO_PASS, *self.PASS_TO_PASS))
        command = f"pytest --disable-warnings --color=no --tb=no --verbose {shlex.join(files)}"
        task = RepositoryTask(
            grader="swe-smith",
            statement=self.problem_statement,
            gold=Solution(source=self.patch, reverse=True),
            environment=Environment(image=self.image_name),
            bug=self.patch,
            prelude=_CONDA,
            test_command=command,
            fail_to_pass=self.FAIL_TO_PASS,
            pass_to_pass=self.PASS_TO_PASS,
        )
        return context.with_overrides(self.instance_id, task, f"python -m {command}")

    def gold_changes(self, fields: dict[str, Any], gold: Solution) -> dict[str, Any]:
        if gold != Solution(source=self.patch, reverse=True):
            raise GoldNotWritableError("a SWE-smith row holds only the bug, and the working code is in its image")
        return {}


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


def _as_object(stored: Any) -> Any:
    return json.loads(stored) if isinstance(stored, str) else stored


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
        tests = self.execution_result_content
        task = RepositoryTask(
            grader="r2e-gym",
            statement=self.statement_text,
            gold=self._gold(),
            environment=Environment(image=self.docker_image),
            # The harness moves the runner out of the tree before a solver can change it.
            prelude="cp run_tests.sh /tmp/run_tests.sh && PATH=$PWD/.venv/bin:$PATH",
            test_files=tuple(
                File(path=f"r2e_tests/{name}", text=code)
                for name, code in zip(tests.test_file_names, tests.test_file_codes, strict=False)
            ),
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
            test: status for test, status in _as_object(stored_statuses).items() if _plain_name(test) in task.statuses
        }
        added = {test: status for test, status in task.statuses.items() if test not in self.expected_output_json}
        return {
            "execution_result_content": stored_like(stored_execution, _as_object(stored_execution) | new_files),
            "expected_output_json": stored_like(stored_statuses, kept | added),
        }

    def gold_changes(self, fields: dict[str, Any], gold: Solution) -> dict[str, Any]:
        if gold != self._gold():
            raise GoldNotWritableError("an R2E-Gym row holds its solution as the record of a real commit")
        return {}

    def _gold(self) -> Solution:
        changed = [diff for diff in self.parsed_commit_content.file_diffs if not diff.is_binary_file]
        fix = [File(path=diff.header.file.path, text=diff.new_file_content) for diff in changed]
        return Solution(files=tuple(file for file in fix if not _is_test(file.path)))


def _is_test(path: str) -> bool:
    return bool(re.search(r"(^|/)(tests?/|test_[^/]*\.py$|[^/]*_test\.py$)", path, re.IGNORECASE))
