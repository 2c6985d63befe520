"""Tasks, whatever file format they came in. A task has no id: equal content is one task, wherever it is listed."""

import shlex
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import Field

from goldgate_contracts.base import Digest, Record

SOLUTION_FILE = "solution.py"
"""The path in the diff of a function task."""

Grader = Literal["human-eval", "evalplus", "script"]
SandboxName = Literal["bwrap", "docker"]
LogFormat = Literal["pytest", "django", "sympy"]


class Example(Record):
    """A call that the statement shows, in plain values."""

    arguments: str
    result: str | None = None


class Problem(Record):
    """What a builder of wrong solutions may know of a function task: everything but the tests."""

    statement: str
    starter: str = ""
    """The code that the solver is given. Every solution begins with it."""
    gold: str
    """The whole reference solution, starter included."""
    entry_point: str | None
    """None when the tests call no function that gold defines."""
    examples: tuple[Example, ...] = ()
    grader: Grader


class FunctionTask(Record):
    kind: Literal["function"] = "function"
    problem: Problem
    tests: str
    """Code that runs after a solution. For the evalplus grader, a JSON list of argument lists."""
    contract: str | None = None
    """Assertions on the parameters that hold for every valid input."""
    tolerance: float = 0
    """The absolute difference up to which two numbers in a result count as equal."""

    @property
    def grader(self) -> Grader:
        return self.problem.grader

    @property
    def statement(self) -> str:
        return self.problem.statement

    @property
    def gold(self) -> "Solution":
        return Solution(source=self.problem.gold)


class File(Record):
    path: str
    text: str | None
    """None for a file that is not there."""


class Solution(Record):
    """For a function task, its source. For a repository task, what is done to the tree, in this order."""

    script: str = ""
    source: str = ""
    """A unified diff, for a repository task."""
    reverse: bool = False
    files: tuple[File, ...] = ()

    def bare(self) -> "Solution":
        """Without anything that a subclass says of who made it, or why."""
        return Solution(script=self.script, source=self.source, reverse=self.reverse, files=self.files)


class Environment(Record):
    """Where a repository task's tree comes from: exactly one of the first five fields."""

    image: str | None = None
    dockerfile: Digest | None = None
    """The archive of a folder that holds one."""
    folder: Digest | None = None
    git: str | None = None
    sdist: str | None = None
    commit: str | None = None
    sha256: str | None = None
    root: str | None = "/testbed"
    """None for an image's own working folder."""
    python: str | None = None
    dependencies: tuple[str, ...] = ()
    install: str = ""
    """A shell command, run once in the tree while the environment is built."""

    @property
    def needs_docker(self) -> bool:
        return bool(self.image or self.dockerfile)


class RepositoryTask(Record):
    kind: Literal["repository"] = "repository"
    grader: Literal["swe-bench", "swe-smith", "r2e-gym", "harbor"]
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
    """The owner's grant, for the runs of the tests."""
    solver_has_network: bool = False

    test_patch: str = ""
    test_files: tuple[File, ...] = ()
    test_archive: Digest | None = None
    solution_archive: Digest | None = None
    appended_tests: str = ""
    """Goes at the end of the first Python test file in the archive."""
    test_command: str
    log_format: LogFormat = "pytest"
    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] = ()
    statuses: dict[str, str] = {}
    """R2E-Gym's exact map."""

    def target(self, path: str) -> str:
        """How the runner is told of a test file."""
        django = path.removeprefix("tests/").removesuffix(".py").replace("/", ".")
        return django if self.log_format == "django" else path

    def running(self, paths: Iterable[str]) -> Self:
        """With a command that runs these test files too."""
        named = {word.strip("'\"").removeprefix("./") for word in self.test_command.split()}
        missing = [target for target in dict.fromkeys(map(self.target, paths)) if target not in named]
        return self.model_copy(update={"test_command": " ".join([self.test_command, *map(shlex.quote, missing)])})

    @property
    def lack(self) -> str:
        """What it would need to be run at all."""
        environment = self.environment
        if not (environment.needs_docker or environment.folder or environment.git or environment.sdist):
            return "It names no image and has no Dockerfile. Give it an environment with --environments."
        if self.gold == Solution():
            return "It has no reference solution."
        if not (self.test_archive or self.fail_to_pass or self.pass_to_pass or self.statuses):
            return "It has no tests."
        return ""


Task = Annotated[FunctionTask | RepositoryTask, Field(discriminator="kind")]


class Rollout(Solution):
    """A solution from outside."""

    model: str
    label: Literal["correct", "wrong"] | None = None
    witness_script: str = ""
