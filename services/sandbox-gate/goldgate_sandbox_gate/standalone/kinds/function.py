"""Grades a sample for a function task, in fresh processes and a fresh folder."""

import functools
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from goldgate_sandbox_gate.inside import wire
from goldgate_sandbox_gate.standalone import TASKS_FILE, CannotGradeError, landlock, processes
from goldgate_sandbox_gate.standalone.kinds import function_process

_SECONDS = 60
_START = f"import sys; sys.path.insert(0, sys.argv.pop()); import {function_process.__name__} as it; it.main()"


def objection(task: dict[str, Any], sample: dict[str, Any]) -> str:
    """A sample must pass with the tests in another process, and then beside them, as the own grader runs it."""
    _warn_if_exposed()
    source = sample.get("solution") or task["starter"] + (sample.get("completion") or "")
    step = {**task["step"], "source": task["step"]["source"] + source, "libraries": task["libraries"]}
    return _objection_of(step, function_process.APART) or _objection_of(step, function_process.TOGETHER)


def _objection_of(step: dict[str, Any], mode: str) -> str:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        argv = [sys.executable, "-I", "-B", "-c", _START, mode, folder, str(Path(_code_folder().name, "grader.zip"))]
        env = {"TMPDIR": folder, "MPLCONFIGDIR": folder, "MPLBACKEND": "Agg"}
        output = processes.run(argv, wire.frame(step), _SECONDS, env)
    if output.stdout == wire.PASSED:
        return ""
    if mode == function_process.APART and output.stdout.startswith(function_process.MISSING):
        missing = output.stdout.removeprefix(function_process.MISSING).decode()
        raise CannotGradeError(f"This task needs {missing}, which {sys.executable} cannot import. Install it there.")
    return output.stderr.decode(errors="replace").strip()[-300:] or "it ended without a pass"


@functools.cache
def _code_folder() -> "tempfile.TemporaryDirectory[str]":
    """Copy this program without its tasks, so that a sample's process can import from it and need not read it."""
    folder = tempfile.TemporaryDirectory()
    with zipfile.ZipFile(sys.argv[0]) as program, zipfile.ZipFile(Path(folder.name, "grader.zip"), "w") as code:
        for name in set(program.namelist()) - {TASKS_FILE}:
            code.writestr(name, program.read(name))
    return folder


@functools.cache
def _warn_if_exposed() -> None:
    program = Path(sys.argv[0]).resolve()
    open_paths = [*function_process.SYSTEM, *function_process.SHARED, Path(sys.prefix), Path(sys.base_prefix)]
    if not landlock.version():
        cause = "This system does not offer Landlock. Run the grader on Linux 5.13 or later, with Landlock enabled."
    elif any(program.is_relative_to(path.resolve()) for path in open_paths):
        cause = f"It lies among the system's or Python's files, which samples may read. Move it from {program.parent}."
    else:
        return
    print(f"Warning: a sample can read the tests from this program, and pass by copying them. {cause}", file=sys.stderr)
