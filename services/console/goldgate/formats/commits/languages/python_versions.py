"""Works out which versions of Python would run a project's tests, the best first."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from goldgate.formats.commits.languages.python_files import PythonFiles, from_poetry, lines_in
from goldgate_infra.errors import GoldgateError

_OLDEST = 6


class Versions(NamedTuple):
    versions: list[str]
    origin: str


def python_versions(files: PythonFiles) -> Versions:
    """Prefer the project's own pin, then the versions that it is tested with, then those of the commit's time."""
    requirement, required_by = _requirement(files)
    pinned = re.findall(r"^3\.(\d+)", files.project.text(".python-version"), re.MULTILINE)
    tested, tested_in = _tested(files)
    newest_then = _newest_at(files.project.date)
    minors = [
        *map(int, pinned),
        *sorted(tested, reverse=True),
        *range(newest_then, 0, -1),
        *range(newest_then, _newest_at(datetime.now(UTC)) + 1),
    ]
    allowed = [
        f"3.{minor}"
        for minor in dict.fromkeys(minors)
        if minor >= _OLDEST and any(f"3.{minor}.{patch}" in requirement for patch in (0, 99))
    ]
    if not allowed:
        raise GoldgateError(
            f"{required_by} asks for Python {requirement}, and goldgate builds environments of 3.{_OLDEST} or later. "
            "Give --python to try one of those, or an --image."
        )
    origins = [
        ".python-version" if pinned else "",
        f"the versions named in {tested_in}" if tested else "",
        f"{requirement} in {required_by}" if required_by else "",
    ]
    return Versions(allowed, ", ".join(filter(None, origins)) or "the commit's date, as the project names no version")


def _requirement(files: PythonFiles) -> tuple[SpecifierSet, str]:
    poetry = files.table("pyproject.toml", "tool", "poetry", "dependencies").get("python")
    for file, text in (
        ("pyproject.toml", files.table("pyproject.toml", "project").get("requires-python") or from_poetry(poetry)),
        ("setup.cfg", files.table("setup.cfg", "options").get("python_requires")),
        ("setup.py", files.setup_arguments.get("python_requires")),
    ):
        if text and isinstance(text, str):
            try:
                return SpecifierSet(re.sub(r"([<>]=?[\d.]+)\.\*", r"\1", text)), file  # Old tools took `>=3.6.*`.
            except InvalidSpecifier:
                raise GoldgateError(f"{file} asks for Python {text!r}, which is no range. Give --python.") from None
    return SpecifierSet(), ""


def _tested(files: PythonFiles) -> tuple[set[int], str]:
    for file in "pyproject.toml", "setup.cfg", "setup.py":
        if minors := re.findall(r"Programming Language :: Python :: 3\.(\d+)", files.project.text(file)):
            return set(map(int, minors)), file
    tox = files.table("tox.ini", "tox")
    environments = " ".join(lines_in(tox.get("envlist") or tox.get("env_list")))
    return set(map(int, re.findall(r"(?:\bpy|[{,] ?)3\.?(\d\d?)\b", environments))), "tox.ini"


def _newest_at(date: datetime) -> int:
    """Python has had a release each October since 3.8 in 2019."""
    return max(date.year - 2011 - (date.month <= 10), _OLDEST)
