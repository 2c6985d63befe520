"""Derives the version of some work from the files that determine it, so that no stored result outlives its code.

A module depends on the goldgate modules that it imports, and on the files or folders beside it that it opens with
`Path(__file__).with_name("...")`. Prompts, and code that is copied into a sandbox, are found in that second way.
"""

import hashlib
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from goldgate_contracts.base import digest

# Patterns are enough for code that ruff has formatted. Parsing it would slow the start of every service.
_FROM_IMPORT = re.compile(r"^ *from (goldgate[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_IMPORT = re.compile(r"^ *import (goldgate[\w.]*)", re.MULTILINE)
_SIBLING = re.compile(r'Path\(__file__\)\.with_name\("(\w[^"]*)"\)')


def code_version(module: str, *settings: str) -> str:
    """Return a hash of a module and all that it depends on, of Python's version, and of any settings that matter."""
    contents = sorted((file.name, _content_hash(file)) for file in files_behind(module))
    return digest(contents, sys.version_info[:2], settings)[:12]


def files_behind(module: str) -> set[Path]:
    """Return the module's own file, and every file that it depends on, directly or not."""
    files: set[Path] = set()
    if not (own_file := file_of(module)):
        raise LookupError(f"{module} is no goldgate module, so it has no version.")
    pending = [own_file]
    while pending:
        if (file := pending.pop()) not in files:
            files.add(file)
            pending += _direct_dependencies(file)
    return files


@cache
def file_of(module: str) -> Path | None:
    """Find the file of a goldgate module without importing it. Return None for a name that is no such module."""
    package, *parts = module.split(".")
    spec = find_spec(package) if package.startswith("goldgate") else None
    if not spec or not spec.origin:
        return None
    path = Path(spec.origin).parent.joinpath(*parts)
    return next((file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()), None)


@cache
def _direct_dependencies(file: Path) -> list[Path]:
    if file.suffix != ".py":
        return []
    source = file.read_text(encoding="utf-8")
    return [*filter(None, _imported_files(source)), *_opened_files(file, source)]


def _imported_files(source: str) -> Iterator[Path | None]:
    yield from map(file_of, _IMPORT.findall(source))
    for module, names in _FROM_IMPORT.findall(source):
        for name in filter(None, map(str.split, names.strip("()").split(","))):
            yield file_of(f"{module}.{name[0]}") or file_of(module)


def _opened_files(file: Path, source: str) -> Iterator[Path]:
    for path in map(file.with_name, _SIBLING.findall(source)):
        yield from filter(Path.is_file, [path, *path.glob("*")])


@cache
def _content_hash(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
