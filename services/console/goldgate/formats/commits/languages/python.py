"""Reads how a Python project is installed and how its tests run."""

import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import PurePosixPath

from packaging.utils import canonicalize_name

from goldgate.formats.commits.languages.protocol import (
    Choices,
    Project,
    Setting,
    Setup,
    nearest_folders,
    require_targets,
)
from goldgate.formats.commits.languages.python_dependencies import Dependencies, dependencies_of
from goldgate.formats.commits.languages.python_files import PythonFiles
from goldgate.formats.commits.languages.python_versions import Versions, python_versions

_PYTEST = "python -m pytest -rA --maxfail=0 --continue-on-collection-errors"
"""Every test must give a result, even if the project's settings say to stop at a failure, or a file does not load."""
_TEST_FILES = ("test*.py", "*_test.py", "*_tests.py")
_PYTEST_SETTINGS = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py")
_VERSION_VARIABLES = {
    r"setuptools[_-]scm|hatch-vcs|flit[_-]scm": "SETUPTOOLS_SCM_PRETEND_VERSION",
    r"pdm[.-]backend": "PDM_BUILD_SCM_VERSION",
    r"poetry[_-]dynamic[_-]versioning": "POETRY_DYNAMIC_VERSIONING_BYPASS",
    r"uv-dynamic-versioning": "UV_DYNAMIC_VERSIONING_BYPASS",
    r"\bpbr\b": "PBR_VERSION",
}
"""These tools take the project's version from git, which the tree lacks. Each has a variable to take it from."""


class PythonLanguage:
    def recognises(self, project: Project) -> bool:
        if any(path.endswith(".py") for path in project.tests):
            return True
        is_only_data = not any(path.endswith((".go", ".js", ".ts", ".java", ".rs")) for path in project.tests)
        return is_only_data and not project.text("go.mod") and _targets(project) not in ([], ["."])

    def setup(self, project: Project, choices: Choices) -> Setup:
        files = PythonFiles(project)
        is_package = _is_package(project)
        if choices.requirements is None:
            declared = dependencies_of(files, is_package)
        else:
            declared = Dependencies(list(choices.requirements), extras=[], origins=["--requirements"], unread=[])
        command = choices.test_command or _pytest_command(project, declared)
        settings = [
            Setting("Command", command, "--test-command" if choices.test_command else _why_pytest(project, declared))
        ]

        pythons = Versions([], "")
        if choices.python or not choices.image:
            pythons = Versions([choices.python], "--python") if choices.python else python_versions(files)
            settings.append(Setting("Python", " or ".join(pythons.versions), pythons.origin))

        log_format = choices.log_format or "pytest"
        dependencies = _replacing(declared.requirements, choices.dependencies)
        origins = [*declared.origins, *(["--dependency"] if choices.dependencies else [])]
        if log_format == "pytest" and "pytest" not in map(_name, dependencies):
            dependencies.append("pytest")
            origins.append("the command")
        if dependencies:
            settings.append(Setting("Packages", shlex.join(dependencies), ", ".join(origins)))
        if declared.unread:
            settings.append(Setting("Passed over", shlex.join(declared.unread), "the same lists, as no package's name"))

        install, env = choices.install or "", {}
        if choices.install is None and is_package:
            install = _install_command(project, declared.extras)
            settings.append(Setting("Install", install, "the project's packaging"))
        elif not install and (project.after / "src").is_dir():
            env["PYTHONPATH"] = "{root}/src"
            settings.append(Setting("Imports", "src", "the layout, as the project is not installed"))
        if choices.test_command and log_format == "pytest":
            env["PYTEST_ADDOPTS"] = "-rA"  # Only then does the log name each test.
        return Setup(
            command, log_format, settings, install, dependencies, env, pythons.versions, uses_pip=bool(dependencies)
        )


def _pytest_command(project: Project, declared: Dependencies) -> str:
    """A project that turns warnings into errors would fail on what a later pytest than its own has deprecated."""
    settings = "".join(map(project.text, _PYTEST_SETTINGS))
    is_strict = re.search(r"""^filterwarnings *=[\s\["']*error""", settings, re.MULTILINE)
    is_pinned = any(_name(line) == "pytest" and "==" in line for line in declared.requirements)
    lenient = ["-W", "default::pytest.PytestDeprecationWarning"] if is_strict and not is_pinned else []
    return f"{_PYTEST} {shlex.join([*lenient, *require_targets(_targets(project))])}"


def _targets(project: Project) -> list[str]:
    """Return the changed test files. If only helpers or data changed, return the folders of tests around them."""
    files = [
        path
        for path in project.tests
        if path.endswith(".py") and re.search(r"^\s*(async )?def test|^class Test|TestCase\)", project.text(path), re.M)
    ]
    named = [path for path in files if any(fnmatch(PurePosixPath(path).name, pattern) for pattern in _TEST_FILES)]
    targets = named or files or nearest_folders(project, project.tests, _TEST_FILES, deep=True)
    return [f"./{target}" if target.startswith("-") else target for target in targets]


def _why_pytest(project: Project, declared: Dependencies) -> str:
    files = (file for file in _PYTEST_SETTINGS if re.search(r"\bpy\.?test\b", project.text(file)))
    named_in = next(files, "the project's packages" if "pytest" in map(_name, declared.requirements) else None)
    if named_in:
        return f"the commit's tests, and pytest in {named_in}"
    return "the commit's tests. The project does not name pytest, but it runs unittest's tests too"


def _is_package(project: Project) -> bool:
    """The tree before the commit is the one that gets installed."""
    pyproject = project.text("pyproject.toml", before=True)
    if re.search(r"^package(-mode)? *= *false", pyproject, re.MULTILINE):
        return False
    is_declared = re.search(r"^\[(project|build-system)\]", pyproject, re.MULTILINE)
    return bool(is_declared or project.text("setup.py", before=True))


def _install_command(project: Project, extras: Sequence[str]) -> str:
    """The install is editable, so that the tests import the tree as each solution leaves it."""
    settings = "".join(project.text(file, before=True) for file in ("pyproject.toml", "setup.py", "setup.cfg"))
    variables = [name for pattern, name in _VERSION_VARIABLES.items() if re.search(pattern, settings)]
    versions = "".join(f"{name}={project.release or '0.0.0'} " for name in variables)
    target = f".[{','.join(extras)}]" if extras else "."
    return f"{versions}pip install --quiet --editable {shlex.quote(target)}"


def _replacing(declared: Sequence[str], given: Sequence[str]) -> list[str]:
    """The owner's requirement for a package takes the place of the project's."""
    return [*(line for line in declared if _name(line) not in map(_name, given)), *given]


def _name(requirement: str) -> str:
    return canonicalize_name(re.split(r"[^\w.-]", requirement.strip())[0])
