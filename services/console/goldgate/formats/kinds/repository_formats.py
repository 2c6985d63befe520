"""The formats of repository tasks that come as rows."""

import json
import re
import shlex
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel

from goldgate.formats.context import LoadContext
from goldgate.formats.fields import Diff, Id, StoredList, StoredObject, Text, TreePath, stored_like
from goldgate.formats.format import Format
from goldgate_contracts.diffs import sections
from goldgate_contracts.tasks import Environment, File, LogFormat, RepositoryTask, Solution

Tests = Annotated[tuple[Text, ...], StoredList]

_CONDA = ". /opt/miniconda3/bin/activate && conda activate testbed && export PYTHONIOENCODING=utf8"
_PYTEST = "pytest -rA"
# As the `swebench` package has them. A test holds this table to it.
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
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class SweBench(Format):
    """SWE-Gym has the same fields, and other repositories."""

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
        bare = task.test_command if log_format != "pytest" else f"python -m {_PYTEST} {shlex.join(targets)}"
        task = context.placed(self.instance_id, task, bare)
        return task.running(self._files_with_required_tests(task))

    def changes(self, fields: dict[str, Any], task: RepositoryTask) -> dict[str, Any]:
        lists = {"FAIL_TO_PASS": task.fail_to_pass, "PASS_TO_PASS": task.pass_to_pass}
        return {"test_patch": task.test_patch} | {name: stored_like(fields[name], list(lists[name])) for name in lists}

    def _files_with_required_tests(self, task: RepositoryTask) -> list[str]:
        """An owner's command may be older than a repair that put a test in another file."""
        required = {word for test in (*task.fail_to_pass, *task.pass_to_pass) for word in re.findall(r"\w+", test)}
        return [
            section.paths[-1]
            for section in sections(self.test_patch)
            if required & {*re.findall(r"^\s*def (test\w+_[0-9a-f]{8})\(", "\n".join(section.added), re.MULTILINE)}
        ]

    def _published_image(self) -> str:
        owner, joint = ("swebench", "_1776_") if self.repo in _SWE_BENCH_REPOSITORIES else ("xingyaoww", "_s_")
        return f"{owner}/sweb.eval.x86_64.{self.instance_id.lower().replace('__', joint)}:latest"


class SweSmith(Format):
    """Its patch is the bug, and its image holds the working code."""

    title = "SWE-smith"
    id_field = "instance_id"
    instance_id: Id
    patch: Diff
    image_name: Text
    FAIL_TO_PASS: Tests
    PASS_TO_PASS: Tests
    problem_statement: Text = ""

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
        return context.placed(self.instance_id, task, f"python -m {command}")


class _Named(BaseModel):
    path: TreePath


class _Header(BaseModel):
    file: _Named


class _FileDiff(BaseModel):
    header: _Header
    new_file_content: Text
    is_binary_file: bool = False


class _Commit(BaseModel):
    file_diffs: list[_FileDiff]


class _Execution(BaseModel):
    test_file_names: list[TreePath]
    test_file_codes: list[Text]


def _plain_names(statuses: dict[str, str]) -> dict[str, str]:
    return {_COLOUR.sub("", test).split(" - ")[0]: status for test, status in statuses.items()}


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

    def task(self, context: LoadContext) -> RepositoryTask:
        changed = [each for each in self.parsed_commit_content.file_diffs if not each.is_binary_file]
        fix = [File(path=each.header.file.path, text=each.new_file_content) for each in changed]
        tests = self.execution_result_content
        issue = re.search(r"\[ISSUE\](.*)\[/ISSUE\]", self.problem_statement, re.DOTALL)
        task = RepositoryTask(
            grader="r2e-gym",
            statement=issue[1].strip() if issue else self.problem_statement,
            gold=Solution(files=tuple(file for file in fix if not _is_test(file.path))),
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
        return context.placed(self.task_name, task, "python -W ignore -m pytest -rA r2e_tests")

    def changes(self, fields: dict[str, Any], task: RepositoryTask) -> dict[str, Any]:
        stored = {name: fields[name] for name in ("execution_result_content", "expected_output_json")}
        execution, expected = (json.loads(each) if isinstance(each, str) else each for each in stored.values())
        files = {file.path.removeprefix("r2e_tests/"): file.text for file in task.test_files}
        execution = execution | {"test_file_names": list(files), "test_file_codes": list(files.values())}
        expected = {
            test: status for test, status in expected.items() if _plain_names({test: ""}).keys() & task.statuses
        }
        expected |= {test: status for test, status in task.statuses.items() if test not in self.expected_output_json}
        return {name: stored_like(stored[name], new) for name, new in zip(stored, (execution, expected), strict=True)}


def _is_test(path: str) -> bool:
    return bool(re.search(r"(^|/)(tests?/|test_[^/]*\.py$|[^/]*_test\.py$)", path, re.IGNORECASE))
