"""What a project's own files say of how its tests run."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Protocol

from goldgate_contracts.tasks import LogFormat
from goldgate_infra.errors import GoldgateError


class Project(NamedTuple):
    before: Path
    after: Path
    """The tree with the commit. What its tests need is read from here."""
    tests: Sequence[str]
    """The test files, helpers and data that the commit changes."""
    date: datetime
    release: str | None

    def text(self, path: str | Path, before: bool = False) -> str:
        """Return "" for a file that is missing, or that is a link out of the tree."""
        tree = (self.before if before else self.after).resolve()
        file = tree / path
        if not file.is_file() or not file.resolve().is_relative_to(tree):
            return ""
        return file.read_text(encoding="utf-8-sig", errors="replace")


class Choices(NamedTuple):
    """The owner's options. Each that is given goes before what the project says, which is then not read."""

    test_command: str | None = None
    log_format: LogFormat | None = None
    image: str | None = None
    python: str | None = None
    install: str | None = None
    dependencies: Sequence[str] = ()
    """These are installed besides the project's own."""
    requirements: Sequence[str] | None = None
    """These are installed in place of the project's own."""


class Setting(NamedTuple):
    """One thing that was settled, as it is shown to the owner."""

    name: str
    value: str
    origin: str


class Setup(NamedTuple):
    test_command: str
    log_format: LogFormat
    settings: Sequence[Setting]
    install: str = ""
    dependencies: Sequence[str] = ()
    env: Mapping[str, str] = {}
    pythons: Sequence[str] = ()
    """The versions that would do, the best first."""
    go: str | None = None
    uses_pip: bool = False


class ProjectLanguage(Protocol):
    def recognises(self, project: Project) -> bool:
        """Say whether the commit's tests belong to a suite in this language."""

    def setup(self, project: Project, choices: Choices) -> Setup: ...


def nearest_folders(project: Project, paths: Sequence[str], patterns: Sequence[str], deep: bool) -> list[str]:
    """Return for each path the closest folder above it that has a test file, if `deep` at any depth within it."""
    search = Path.rglob if deep else Path.glob

    def has_tests(folder: Path) -> bool:
        return any(any(search(project.after / folder, pattern)) for pattern in patterns)

    found = (next(filter(has_tests, Path(path).parents), None) for path in paths)
    return [str(folder) for folder in dict.fromkeys(found) if folder]


def require_targets(targets: Sequence[str]) -> Sequence[str]:
    if not targets:
        raise GoldgateError("No test file is left beside those that the commit changes. Give --test-command.")
    return targets
