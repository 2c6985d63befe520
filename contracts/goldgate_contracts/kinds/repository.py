"""Repository tasks: a patch to a tree of files, graded by the repository's own test runner."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, Self

from goldgate_contracts.base import Digest, Record
from goldgate_contracts.diffs import leaves_its_tree, lines_of, paths_of, unified
from goldgate_contracts.kinds.machines import Machine
from goldgate_contracts.kinds.runner_commands import RunnerCommand
from goldgate_contracts.kinds.trials import TrialPlan
from goldgate_contracts.solutions import File, Solution

if TYPE_CHECKING:
    from goldgate_contracts.added_tests import AddedTest

LogFormat = Literal[
    "pytest", "django", "sympy", "go", "junit", "jest", "cargo", "parser",
    "ant", "automake", "cucumber", "googletest", "gradle", "karma", "maven", "micropython", "minitest", "mocha",
    "phpunit", "redis", "rspec", "surefire", "tap", "test-unit", "vitest",
]  # fmt: skip
TreeGraderName = Literal[
    "swe-bench", "swe-smith", "r2e-gym", "harbor",
    "swe-rebench", "swe-rebench-v2", "swe-bench-live", "swe-bench-pro", "multi-swe-bench",
]  # fmt: skip


class Environment(Record):
    """Says where a repository task's tree comes from, in exactly one of the first five fields.

    A function task's environment has no tree: see `libraries_only`.
    """

    image: str | None = None
    dockerfile: Digest | None = None
    """The key of an archive of the folder that holds the Dockerfile."""
    folder: Digest | None = None
    git: str | None = None
    sdist: str | None = None
    commit: str | None = None
    sha256: str | None = None
    root: str | None = "/testbed"
    """Where the tree lies in the sandbox. None means the image's own working folder."""
    python: str | None = None
    dependencies: tuple[str, ...] = ()
    install: str = ""
    """A shell command, run once in the tree while the environment is built."""
    libraries_only: bool = False
    """Whether it is only a Python with libraries: an `image`, or else `python` with `dependencies`."""
    machines: tuple[Machine, ...] = ()
    """For a terminal task that needs more than an image: the solution's machine, and then any verifier's own."""
    go: str | None = None
    """The oldest version of Go that will do. With it the build has no Python, and `dependencies` are Go's modules."""
    base: str | None = None
    """An image to build the tree on, in place of the one that has only Python or Go."""

    @property
    def is_an_image(self) -> bool:
        """Whether its tree and its programs come ready in an image, so that goldgate builds nothing into it."""
        return bool(self.image or self.dockerfile or self.machines)

    @property
    def needs_docker(self) -> bool:
        return self.is_an_image or bool(self.base)

    @property
    def has_a_tree(self) -> bool:
        return bool(self.needs_docker or self.folder or self.git or self.sdist)


class RepositoryTask(Record):
    kind: Literal["repository"] = "repository"
    grader: TreeGraderName
    statement: str
    gold: Solution
    environment: Environment
    bug: str = ""
    """A diff that turns the environment's tree into the task's."""
    prelude: str = ""
    """Shell commands that every run begins with."""
    env: dict[str, str] = {}
    apply_args: tuple[str, ...] = ()
    fuzzy: bool = False
    """Whether the harness falls back on `patch --fuzz` for a diff that git refuses."""
    network: bool = False
    """Whether the owner allows the tests to use the network."""
    solver_has_network: bool = False

    test_patch: str = ""
    test_files: tuple[File, ...] = ()
    test_archive: Digest | None = None
    solution_archive: Digest | None = None
    appended_tests: str = ""
    """Python tests that a repair has added to those in `test_archive`."""
    trial: TrialPlan | None = None
    """For a terminal task, the steps, users and limits that it sets."""
    test_command: str
    log_format: LogFormat = "pytest"
    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] = ()
    statuses: dict[str, str] = {}
    """For R2E-Gym, the status that each test must have. A run passes only if its statuses match exactly."""
    references: tuple[Solution, ...] = ()
    """The row's other accepted solutions."""

    reinstall: str = ""
    """The row's own command that installs the patched project."""
    test_setup: str = ""
    """The row's own shell commands that put the tests in place. `test_patch` then only describes what they do."""
    added_test_patch: str = ""
    """The end of `test_patch` that repairs have added, which `test_setup` does not apply."""
    test_paths: tuple[str, ...] = ()
    """The files of tests that the tree has already, where the tests' ids do not name them."""
    harness_files: tuple[File, ...] = ()
    """Files outside the tree that the test command needs."""
    log_parser: str = ""
    """For the log format `parser`, a Python script whose arguments are the two outputs and the report to write."""
    eval_type: Literal["pass_and_fail", "fail_only", "exact"] = "pass_and_fail"
    """Under `fail_only` a listed test need only not fail. Under `exact` no unlisted test may pass."""
    gap: str = ""
    """What the row lacks, and how to supply it."""

    def target(self, path: str) -> str:
        """Return the argument that makes the test runner run this file."""
        if self.log_format == "go" or path.endswith("_test.go"):
            return posixpath.dirname(f"./{path}")
        django = path.removeprefix("tests/").removesuffix(".py").replace("/", ".")
        return django if self.log_format == "django" else path

    def running(self, paths: Iterable[str], names: Sequence[str] = ()) -> Self:
        """Return the task with a test command that runs these files too, and the tests in them with these names."""
        return self.model_copy(update={"test_command": self._command.also(map(self.target, paths), names)})

    def running_new_tests(self, paths: Iterable[str], ids: Sequence[str]) -> Self:
        """Where no unlisted test may pass, the other tests in their files must stay out."""
        return self.running(ids if self.eval_type == "exact" else paths, list(dict.fromkeys(map(function_name, ids))))

    def command_for(self, paths: Iterable[str]) -> str:
        """Return the test command for these files alone, or the whole command if its runner cannot be told of files."""
        return self._command.only([self.target(path) for path in paths])

    @property
    def files_in_ids(self) -> list[str]:
        """The Python files that the listed tests' ids begin with."""
        files = (test.split("::")[0] for test in (*self.fail_to_pass, *self.pass_to_pass))
        return [file for file in dict.fromkeys(files) if file.endswith(".py") and not leaves_its_tree(file)]

    @property
    def _command(self) -> RunnerCommand:
        paths = [*paths_of(self.test_patch), *(file.path for file in self.test_files), *self.test_paths]
        paths += self.files_in_ids
        return RunnerCommand(self.test_command, [*paths, *map(self.target, paths)], self.environment.root or "")

    @property
    def missing_requirement(self) -> str:
        """Say what keeps the task from running at all, or return "" if it has all that it needs."""
        if self.trial and self.trial.refusal:
            return self.trial.refusal
        if self.gap:
            return self.gap
        if not self.environment.has_a_tree:
            return "It names no image and has no Dockerfile. Give it an environment with --environments."
        if self.gold == Solution():
            return "It has no reference solution."
        if not (self.test_archive or self.fail_to_pass or self.pass_to_pass or self.statuses):
            return "It has no tests."
        return ""

    @property
    def lack(self) -> str:
        """The name under which `missing_requirement` was released."""
        return self.missing_requirement


def function_name(test_id: str) -> str:
    """Return the name of the function in a pytest or unittest id."""
    return test_id.partition("[")[0].rpartition("::")[2].partition(" ")[0]


def with_tests(task: RepositoryTask, tests: Sequence["AddedTest"], files: Sequence[File]) -> RepositoryTask:
    texts = {file.path: file.text for file in files}
    changed = {
        path: with_definitions(texts[path] or "", [test for test in tests if test.file == path])
        for path in dict.fromkeys(test.file for test in tests)
    }
    helpers = {helper.path: helper.text for test in tests for helper in test.helpers if helper.path not in texts}
    if task.grader == "r2e-gym":
        helpers = {f"r2e_tests/{path}": text for path, text in helpers.items()}
        return _with_r2e_files(task, {**changed, **helpers}, tests)
    earlier_patch = task.test_patch.removesuffix("\n") + "\n" if task.test_patch else ""
    patch = "".join(unified(path, texts.get(path), text) for path, text in {**changed, **helpers}.items())
    fail_to_pass = [name for test in tests if not test.passes_unpatched for name in test.ids]
    pass_to_pass = [name for test in tests if test.passes_unpatched for name in test.ids]
    return task.running_new_tests(changed, [*fail_to_pass, *pass_to_pass]).model_copy(
        update={
            "test_patch": earlier_patch + patch,
            "added_test_patch": task.test_setup and task.added_test_patch + patch,
            "fail_to_pass": (*task.fail_to_pass, *fail_to_pass),
            "pass_to_pass": (*task.pass_to_pass, *pass_to_pass),
        }
    )


def with_gold(task: RepositoryTask, gold: Solution) -> RepositoryTask:
    return task.model_copy(update={"gold": gold})


def with_definitions(text: str, tests: Sequence["AddedTest"]) -> str:
    """Return the text of a test file with each new test at its place."""
    lines = lines_of(text.removesuffix("\n") + "\n")
    end = len(lines)
    for test in sorted(tests, key=lambda test: test.line or end)[::-1]:
        lines.insert(test.line or end, ("\n" if test.source[:1].isspace() else "\n\n") + f"{test.source}\n")
    return "".join(lines)


def _with_r2e_files(
    task: RepositoryTask, texts: Mapping[str, str | None], tests: Sequence["AddedTest"]
) -> RepositoryTask:
    files = {file.path: file.text for file in task.test_files} | dict(texts)
    statuses = task.statuses | {name: "PASSED" for test in tests for name in test.ids}
    return task.model_copy(
        update={"test_files": tuple(File(path=path, text=text) for path, text in files.items()), "statuses": statuses}
    )
