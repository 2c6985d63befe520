"""Grades a sample for a function task, in fresh processes and a fresh folder."""

import sys
import tempfile
from typing import Any

from goldgate_sandbox_gate.inside import wire
from goldgate_sandbox_gate.standalone import CannotGradeError, confinement, processes
from goldgate_sandbox_gate.standalone.kinds import function_process

_SECONDS = 60


def objection(task: dict[str, Any], sample: dict[str, Any]) -> str:
    """A sample must pass with the tests in another process, and then beside them, as the own grader runs it."""
    confinement.warn_if_exposed()
    source = sample.get("solution") or task["starter"] + (sample.get("completion") or "")
    step = {**task["step"], "source": task["step"]["source"] + source, "libraries": task["libraries"]}
    return _objection_of(step, function_process.APART) or _objection_of(step, function_process.TOGETHER)


def _objection_of(step: dict[str, Any], mode: str) -> str:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        argv = confinement.command_for(function_process, mode, folder)
        env = {"TMPDIR": folder, "MPLCONFIGDIR": folder, "MPLBACKEND": "Agg"}
        output = processes.run(argv, wire.frame(step), _SECONDS, env)
    if output.stdout == wire.PASSED:
        return ""
    if mode == function_process.APART and output.stdout.startswith(function_process.MISSING):
        missing = output.stdout.removeprefix(function_process.MISSING).decode()
        raise CannotGradeError(f"This task needs {missing}, which {sys.executable} cannot import. Install it there.")
    return output.stderr.decode(errors="replace").strip()[-300:] or "it ended without a pass"
