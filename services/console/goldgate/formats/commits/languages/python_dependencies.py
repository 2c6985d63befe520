"""Works out which packages a Python project's tests need."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from goldgate.formats.commits.languages.python_files import PythonFiles, from_poetry, lines_in

_FOR_TESTS = ("test", "tests", "testing")
_FOR_DEVELOPERS = ("dev", "develop", "development")
_REQUIREMENT_FILES = (
    *("requirements/{}.txt", "requirements-{}.txt", "requirements_{}.txt", "requirements.{}.txt"),
    *("{}-requirements.txt", "{}_requirements.txt", "{}/requirements.txt"),
)
_INCLUSION = re.compile(r"(?:-r|--requirement)[ =]*(\S+)")
_LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock")


class Declared(NamedTuple):
    """One list of packages in the project's files."""

    origin: str
    lines: Sequence[str]
    extras: Sequence[str] = ()
    """The project's extras to install, where only its build can work the list out."""


class Dependencies(NamedTuple):
    requirements: list[str]
    extras: list[str]
    origins: list[str]
    unread: list[str]
    """The lines that are no plain requirement, such as pip's options and paths."""


def dependencies_of(files: PythonFiles, is_package: bool) -> Dependencies:
    """Take the lists for developers, which are often long, only if the project has none for its tests."""
    for_tests = _filled([*_named_lists(files, _FOR_TESTS), *_runner_lists(files)])
    lists = [*_filled(_runtime_lists(files, is_package)), *(for_tests or _filled(_named_lists(files, _FOR_DEVELOPERS)))]
    lock_file, locked = _locked_versions(files)
    own_name = _own_name(files)
    requirements, unread = [], []
    extras = [extra for each in lists for extra in each.extras]
    for line in dict.fromkeys(line for each in lists for line in each.lines):
        try:
            requirement = Requirement(line)
        except InvalidRequirement:
            unread.append(line)
            continue
        name = canonicalize_name(requirement.name)
        if name == own_name:  # Its release on the index may already have the fix.
            extras += sorted(requirement.extras)
            continue
        if name in locked and not requirement.url and requirement.specifier.contains(locked[name], prereleases=True):
            requirement.specifier = Requirement(f"{name}=={locked[name]}").specifier
        requirements.append(str(requirement))
    origins = [*(each.origin for each in lists), *([lock_file] if lock_file else [])]
    return Dependencies(*(list(dict.fromkeys(items)) for items in (requirements, extras, origins, unread)))


def _filled(lists: Iterable[Declared]) -> list[Declared]:
    return [each for each in lists if each.lines or each.extras]


def _runtime_lists(files: PythonFiles, is_package: bool) -> Iterator[Declared]:
    """A package's own build installs these too, but only those from before the commit."""
    yield Declared("pyproject.toml", lines_in(files.table("pyproject.toml", "project").get("dependencies")))
    yield Declared("pyproject.toml", _poetry_lines(files, "dependencies"))
    yield Declared("setup.cfg", _cleaned(files, files.table("setup.cfg", "options").get("install_requires")))
    yield Declared("setup.py", lines_in(files.setup_arguments.get("install_requires")))
    if not is_package:
        yield Declared("requirements.txt", _requirements_file(files, "requirements.txt"))


def _named_lists(files: PythonFiles, names: Sequence[str]) -> Iterator[Declared]:
    for name in names:
        yield from _extra(files, name)
        group = [
            *_group_lines(files, name),
            *_poetry_lines(files, "group", name, "dependencies"),
            *_poetry_lines(files, f"{name}-dependencies"),
            *lines_in(files.table("pyproject.toml", "tool", "uv").get(f"{name}-dependencies")),
            *lines_in(files.table("pyproject.toml", "tool", "pdm", "dev-dependencies").get(name)),
            *lines_in(files.table("pyproject.toml", "tool", "hatch", "envs", name).get("dependencies")),
        ]
        yield Declared(f"the group {name} in pyproject.toml", group)
        for file in (pattern.format(name) for pattern in _REQUIREMENT_FILES):
            yield Declared(file, _requirements_file(files, file))


def _extra(files: PythonFiles, name: str) -> Iterator[Declared]:
    """Yield the project's extra of this name, if it has one. One that setup.py computes is left to the install."""
    tables = {
        "pyproject.toml": files.table("pyproject.toml", "project", "optional-dependencies"),
        "setup.cfg": files.table("setup.cfg", "options.extras_require"),
        "setup.py": files.setup_arguments.get("extras_require"),
    }
    for file, table in tables.items():
        if isinstance(table, dict) and (lines := _cleaned(files, table.get(name))):
            yield Declared(f"the extra {name} in {file}", lines)
            return
    is_a_key = re.search(
        rf"""['"]{re.escape(name)}['"](:|\] *=)|\b{re.escape(name)}=""", files.project.text("setup.py")
    )
    is_dynamic = name in files.table("pyproject.toml", "tool", "setuptools", "dynamic", "optional-dependencies")
    if is_dynamic or (is_a_key and "extras_require" in files.setup_arguments):
        yield Declared(f"the extra {name}", lines=(), extras=[name])


def _runner_lists(files: PythonFiles) -> Iterator[Declared]:
    """Yield what setuptools and tox install for the tests. A line that tox limits to some environments is left out."""
    yield Declared("setup.py", lines_in(files.setup_arguments.get("tests_require")))
    yield Declared("setup.cfg", _cleaned(files, files.table("setup.cfg", "options").get("tests_require")))
    for file, *keys in ("tox.ini", "testenv"), ("pyproject.toml", "tool", "tox", "env_run_base"):
        tox = files.table(file, *keys)
        lines, extras, groups = (
            [line.replace("{toxinidir}/", "") for line in lines_in(tox.get(key)) if not re.match(r"[^:;@]*:\s", line)]
            for key in ("deps", "extras", "dependency_groups")
        )
        in_groups = [line for group in _words(groups) for line in _group_lines(files, group)]
        yield Declared(file, [*_cleaned(files, lines), *in_groups])
        for name in _words(extras):
            yield from _extra(files, name)


def _words(lines: Iterable[str]) -> list[str]:
    return [word for line in lines if "{" not in line for word in re.findall(r"[\w.-]+", line.partition("#")[0])]


def _group_lines(files: PythonFiles, name: str, within: Sequence[str] = ()) -> Iterator[str]:
    group = files.table("pyproject.toml", "dependency-groups").get(name)
    for item in group if isinstance(group, list) and name not in within else ():
        if isinstance(item, dict):
            yield from _group_lines(files, str(item.get("include-group")), [*within, name])
        else:
            yield str(item)


def _poetry_lines(files: PythonFiles, *keys: str) -> list[str]:
    """A table that says more than a version, such as a path or a platform, is for the project's build to read."""
    return [
        name + from_poetry(constraint)
        for name, constraint in files.table("pyproject.toml", "tool", "poetry", *keys).items()
        if name != "python" and (not isinstance(constraint, dict) or constraint.keys() <= {"version", "extras"})
    ]


def _requirements_file(files: PythonFiles, path: str, within: Sequence[str] = ()) -> list[str]:
    if path in within:
        return []
    return _cleaned(files, re.sub(r"\\\r?\n", " ", files.project.text(path)), [*within, path])


def _cleaned(files: PythonFiles, value: object, within: Sequence[str] = ()) -> list[str]:
    """Return the lines without comments and hashes, and with those of the files that they include."""
    cleaned = []
    for line in lines_in(value):
        line = re.sub(r"(^|\s+)(#.*|--hash[= ]\S+)", "", line)
        if included := _INCLUSION.fullmatch(line):
            folder = PurePosixPath(within[-1]).parent if within else PurePosixPath()
            cleaned += _requirements_file(files, posixpath.normpath(folder / included[1]), within)
        elif line:
            cleaned.append(line)
    return cleaned


def _locked_versions(files: PythonFiles) -> tuple[str, dict[str, str]]:
    """Return the lock file and its versions. A package that it holds in several, one for each Python, is left out."""
    for file in _LOCK_FILES:
        versions: dict[str, set[str]] = {}
        for package in files.table(file).get("package", ()):
            if "version" in package:
                versions.setdefault(canonicalize_name(package["name"]), set()).add(package["version"])
        if versions:
            return file, {name: found.pop() for name, found in versions.items() if len(found) == 1}
    return "", {}


def _own_name(files: PythonFiles) -> str:
    tables = (
        files.table("pyproject.toml", "project"),
        files.table("pyproject.toml", "tool", "poetry"),
        files.table("setup.cfg", "metadata"),
        files.setup_arguments,
    )
    return canonicalize_name(str(next((table["name"] for table in tables if table.get("name")), "")))
