"""Writes added tests and a hardened verifier into a copy of a task's folder."""

import json
import shutil
import stat
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from goldgate.formats.context import LoadContext
from goldgate.formats.files import read_text, read_toml
from goldgate.formats.format import GoldNotWritableError
from goldgate.formats.kinds.harbor.folders import TaskFiles, holds_any, tests_folders
from goldgate.formats.kinds.harbor.machines import DOCKERFILE
from goldgate.formats.kinds.harbor.reading import gold_in
from goldgate.formats.kinds.harbor.settings import SETTINGS_FILE, TaskToml
from goldgate_contracts.kinds.terminal import trial_of
from goldgate_contracts.kinds.trials import Step, TrialPlan
from goldgate_contracts.tasks import RepositoryTask
from goldgate_infra.kinds.verifiers.added_tests import with_added_tests
from goldgate_infra.kinds.verifiers.hardening import guarded, guarded_step
from goldgate_infra.tars import files_in


def write_repair(folder: Path, task: RepositoryTask) -> None:
    """Added tests judge what the whole solution leaves, so they go to the last step's verifier."""
    if task.gold != gold_in(TaskFiles(folder, LoadContext()), read_toml(folder / SETTINGS_FILE, TaskToml)):
        raise GoldNotWritableError("the solution folder of a Harbor task is only ever copied")
    _change_tests(folder, _steps(task)[-1], lambda files: with_added_tests(files, task.appended_tests))


def write_hardening(folder: Path, task: RepositoryTask, allowances: Collection[str]) -> None:
    settings: Any = tomlkit.parse(read_text(folder / SETTINGS_FILE))
    for step, table in zip(_steps(task), settings.get("steps") or [settings], strict=True):
        _change_tests(folder, step, lambda files: guarded(files, allowances))
        hardened = guarded_step(step, allowances)
        verifier = table.setdefault("verifier", {})
        verifier["timeout_sec"] = float(hardened.verifier.seconds or 0)
        if hardened.verifier.env != step.verifier.env:
            verifier.setdefault("env", {})["PATH"] = hardened.verifier.env["PATH"]
        for hook in hardened.hooks[len(step.hooks) :]:
            fields = {"command": tomlkit.string(hook.command, literal=True, multiline=True), "user": hook.user}
            entry = {key: value for key, value in fields.items() if value}
            verifier["collect"] = [*verifier.get("collect", ()), entry]
    _write(folder, Path(SETTINGS_FILE), tomlkit.dumps(settings).encode(), mode=0o644)


def _steps(task: RepositoryTask) -> tuple[Step, ...]:
    return (trial_of(task) or TrialPlan()).steps


def _change_tests(folder: Path, step: Step, change: Callable[[Mapping[str, bytes]], dict[str, bytes]]) -> None:
    """A step's changes go to its own tests folder, which Harbor lays over the shared one."""
    own = Path("steps", step.name, "tests") if step.name else Path("tests")
    if step.tests_in_image and not holds_any(folder / own, [DOCKERFILE]):  # An image is built from one folder only.
        _make_own_folder(folder, own)
        shutil.copytree(folder / "tests", folder / own, symlinks=True, dirs_exist_ok=True)
    context = LoadContext()
    sources = [folder / own] if step.tests_in_image else tests_folders(folder, step.name)
    files = files_in(context.archives[TaskFiles(folder, context).pack_uploaded(sources)])
    changes = change(files)
    for name, content in changes.items():
        _write(folder, own / name, content, mode=0o755 if content.startswith(b"#!") or name.endswith(".sh") else 0o644)
    additions = {name: [f"!{path}" for path in changes] for name in (".harborignore", ".dockerignore")}
    if step.tests_in_image:
        additions[DOCKERFILE] = [f"COPY {json.dumps([path, f'/tests/{path}'])}" for path in changes]
    for name, lines in additions.items():
        if lines and (folder / own / name).is_file():
            text = "\n".join([read_text(folder / own / name).rstrip("\n"), *lines, ""])
            _write(folder, own / name, text.encode(), mode=0o644)


def _write(folder: Path, relative: Path, content: bytes, mode: int) -> None:
    _make_own_folder(folder, relative.parent)
    file = folder / relative
    file.unlink(missing_ok=True)  # It may be a link, or read-only.
    file.write_bytes(content)
    file.chmod(mode)


def _make_own_folder(folder: Path, relative: Path) -> None:
    """Make a folder that can be written in. A link on the way to it becomes a copy, so its target stays as it is."""
    for path in (folder / part for part in (*reversed(relative.parents), relative)):
        if path.is_symlink():
            target = path.resolve()
            path.unlink()
            shutil.copytree(target, path, symlinks=True)
        path.mkdir(exist_ok=True)
        path.chmod(path.stat().st_mode | stat.S_IWUSR)
