"""Packs the hardened grader's own modules, and what they need of each task, as a zip application."""

import base64
import importlib.util
import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.tasks import FunctionTask, RepositoryTask, Solution, Task
from goldgate_sandbox_gate.functions import reading
from goldgate_sandbox_gate.repositories import hardening, tampering
from goldgate_sandbox_gate.repositories.workspace import Workspace, touched
from goldgate_sandbox_gate.sandboxes.protocol import FILES
from goldgate_sandbox_gate.standalone import grader

_MODULES = (
    *(f"goldgate_contracts.{name}" for name in ("diffs", "values")),
    *(f"goldgate_sandbox_gate.functions.inside.{name}" for name in ("calls", "graders", "hardened", "wire")),
    *(f"goldgate_sandbox_gate.repositories.{name}" for name in ("grading", "logs", "tampering")),
)


def bundle(job: jobs.BundleGrader) -> jobs.GraderBundled:
    tasks = {name: _described(task, job.excused.get(name, {})) for name, task in job.tasks.items()}
    tasks |= {name: {"refused": reason} for name, reason in job.refused.items()}
    files = {"__main__.py": Path(grader.__file__).read_bytes(), "tasks.json": json.dumps(tasks).encode()}
    for module in _MODULES:
        path, spec = Path(*module.split(".")), importlib.util.find_spec(module)
        files |= {f"{package}/__init__.py": b"" for package in path.parents[:-1]}
        files[f"{path}.py"] = Path((spec and spec.origin) or "").read_bytes()
    program = io.BytesIO()
    with zipfile.ZipFile(program, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return jobs.GraderBundled(program=base64.b64encode(program.getvalue()).decode())


def _described(task: Task, excused: Mapping[str, str]) -> dict[str, Any]:
    if isinstance(task, FunctionTask):
        step = task.problem.model_dump(include={"gold", "entry_point", "grader", "starter"})
        functions = reading.functions_to_write(task.problem)
        return step | {"kind": "function", "tests": task.tests, "tolerance": task.tolerance, "functions": functions}
    return _repository(task) | {"excused": dict(excused)}


def _repository(task: RepositoryTask) -> dict[str, Any]:
    """The script that the gate would run, with the patch and the planted test's name left open."""
    workspace = Workspace(task, *cast(Any, (None, None, None)))
    script = workspace.with_tests(Solution(source=f"{grader.PATCH}\n"), root=".")
    hardening.plant_canary(script, task, workspace.test_paths, grader.CANARY)
    lines = "\n".join([*script.lines, f"( {task.test_command}\n) </dev/null"])
    return {
        **task.model_dump(include={"kind", "grader", "log_format", "fail_to_pass", "pass_to_pass", "statuses", "env"}),
        "script": lines.replace(f"{FILES}/", '"$GOLDGATE"/').replace("/tmp/goldgate-", '"$GOLDGATE"/'),
        "files": {name: content.decode() for name, content in script.files.items()},
        "gold_paths": touched(task.gold),
        "gold_habits": tampering.dishonesty(hardening.written(task.gold)),
    }
