"""Reads how a Go project's tests run from its go.mod."""

import re
import shlex
from pathlib import Path

from goldgate.formats.commits.languages.protocol import (
    Choices,
    Project,
    Setting,
    Setup,
    nearest_folders,
    require_targets,
)
from goldgate_infra.errors import GoldgateError

_VERSION = re.compile(r"^go\s+(\d+(?:\.\d+)+)", re.MULTILINE)
_REQUIREMENT = re.compile(r"^(?:require)?[ \t]*([\w-]+\.\S+)[ \t]+(v\S+)[ \t\r]*(?://.*)?$", re.MULTILINE)
_DEFAULT_VERSION = "1.16"
"""Go itself assumes this of a go.mod that names no version."""


class GoLanguage:
    def recognises(self, project: Project) -> bool:
        if any(path.endswith("_test.go") for path in project.tests):
            return True
        return bool(project.text("go.mod")) and not any(path.endswith(".py") for path in project.tests)

    def setup(self, project: Project, choices: Choices) -> Setup:
        if choices.python or choices.requirements is not None:
            raise GoldgateError("The commit's tests are in Go, so --python and --requirements do not apply.")
        module = project.text("go.mod")
        if not project.text("go.mod", before=True) and not choices.install and not choices.test_command:
            raise GoldgateError(
                "The tree before the commit has no go.mod at its root, so its import path is unknown. "
                "Give --install 'go mod init IMPORT/PATH', or a --test-command that enters the module's folder."
            )
        stated = _VERSION.search(module)
        version = stated[1] if stated else _DEFAULT_VERSION
        settings = [Setting("Go", f"{version} or later", "go.mod" if stated else "Go's default, as go.mod names none")]
        required = _requirements(module)
        is_vendored = (project.after / "vendor").is_dir()
        if required:
            settings.append(Setting("Modules", " ".join(required), "vendor/" if is_vendored else "go.mod"))
        earlier = _requirements(project.text("go.mod", before=True))
        added = [] if is_vendored else [each for each in required if each not in earlier]
        # A newer Go's vet objects to older code, and would then keep the tests from running at all.
        command = choices.test_command or f"go test -v -count=1 -vet=off {shlex.join(_packages(project))}"
        origin = "--test-command" if choices.test_command else "the packages whose tests the commit changes"
        return Setup(
            command,
            choices.log_format or "go",
            settings=[Setting("Command", command, origin), *settings],
            install=choices.install or "",
            dependencies=[*added, *choices.dependencies],
            env={"GOFLAGS": "-v"} if choices.test_command else {},  # Only then does the log name each test.
            go=version,
        )


def _requirements(module: str) -> list[str]:
    without_exclusions = re.sub(r"^exclude\s*\([^)]*\)", "", module, flags=re.MULTILINE)
    return [f"{path}@{version}" for path, version in _REQUIREMENT.findall(without_exclusions)]


def _packages(project: Project) -> list[str]:
    """A file in `testdata` belongs to the package above that folder."""
    paths = [re.sub(r"(^|/)testdata/.*", r"\1testdata", path) for path in project.tests]
    folders = require_targets(nearest_folders(project, paths, ["*_test.go"], deep=False))
    for folder in folders:
        nested = (each for each in (Path(folder), *Path(folder).parents) if each.name and project.text(each / "go.mod"))
        if (module := next(nested, None)) and not project.text("go.work"):
            raise GoldgateError(
                f"The tests in {folder} belong to the module in {module}, and not to the root's. "
                f"Give a --test-command such as {shlex.quote(f'cd {shlex.quote(str(module))} && go test ./...')}."
            )
    return [folder if folder == "." else f"./{folder}" for folder in folders]
