"""Keeps a sample's process away from the tests, which lie in the exported program itself."""

import functools
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

from goldgate_sandbox_gate.standalone import TASKS_FILE, landlock

DEVICES = tuple(map(Path, ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")))
SHARED = (*DEVICES, Path("/dev/shm"))
_SYSTEM = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/proc", "/sys")))


def command_for(module: ModuleType, *arguments: str) -> list[str]:
    """Return the command that calls the module's `main` in a new Python, from a copy that holds no task."""
    start = f"import sys; sys.path.insert(0, sys.argv.pop()); import {module.__name__} as it; it.main()"
    return [sys.executable, "-I", "-B", "-c", start, *arguments, str(Path(_code_folder().name, "grader.zip"))]


def confine(writable: Iterable[Path]) -> None:
    """From now on, this process can also open the current folder, and can read the system's and Python's files."""
    if landlock.version():
        python = map(Path, (sys.prefix, sys.base_prefix, *sys.path))
        landlock.restrict(readable=[*_SYSTEM, *python], writable=[*writable, Path.cwd()])


@functools.cache
def warn_if_exposed() -> None:
    program = Path(sys.argv[0]).resolve()
    open_paths = [*_SYSTEM, *SHARED, Path(sys.prefix), Path(sys.base_prefix)]
    if not landlock.version():
        cause = "This system does not offer Landlock. Run the grader on Linux 5.13 or later, with Landlock enabled."
    elif any(program.is_relative_to(path.resolve()) for path in open_paths):
        cause = f"It lies among the system's or Python's files, which samples may read. Move it from {program.parent}."
    else:
        return
    print(f"Warning: a sample can read the tests from this program, and pass by copying them. {cause}", file=sys.stderr)


@functools.cache
def _code_folder() -> "tempfile.TemporaryDirectory[str]":
    folder = tempfile.TemporaryDirectory()
    with zipfile.ZipFile(sys.argv[0]) as program, zipfile.ZipFile(Path(folder.name, "grader.zip"), "w") as code:
        for name in set(program.namelist()) - {TASKS_FILE}:
            code.writestr(name, program.read(name))
    return folder
