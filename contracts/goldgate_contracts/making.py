"""Making a repository task from a commit: the console drafts it, and runs decide which tests it lists."""

from typing import Literal

from goldgate_contracts.base import Event
from goldgate_contracts.tasks import RepositoryTask, SandboxName


class TaskRequested(Event):
    author = "console"
    type: Literal["task-requested"] = "task-requested"
    draft: RepositoryTask
    """Its lists of tests are not read."""
    pythons: tuple[str, ...] = ()
    """The versions that would do, the best first. The first that the sandbox-gate has goes into the environment."""
    pin_packages: bool = False
    """Whether to replace the environment's dependencies by the exact releases that its build installs."""
    runs: int
    """How often the tests run without the fix, and how often with it."""
    sandbox: SandboxName | None = None


class TaskMade(Event):
    """The answer to `TaskRequested`, under the same key."""

    author = "scorer"
    type: Literal["task-made"] = "task-made"
    task: RepositoryTask
    environment: str
    """The description of where the tests ran."""
    flaky: tuple[str, ...]
    """The tests whose result changed from one run to another. These, and the next three groups, are not listed."""
    broken_by_fix: tuple[str, ...]
    always_failing: tuple[str, ...]
    skipped: tuple[str, ...]
    remarks: tuple[str, ...]
