"""Environments under bubblewrap: the host's Pythons, and folders in a cache."""

import fcntl
import os
import shutil
from functools import cache
from pathlib import Path

from goldgate_contracts.base import digest
from goldgate_contracts.tasks import Environment
from goldgate_infra.errors import GoldgateError
from goldgate_infra.settings import data_dir
from goldgate_sandbox_gate.sandboxes.bubblewrap import Bubblewrap, Tree
from goldgate_sandbox_gate.sandboxes.building import RECIPE, Archives, build_command, check_build, describe_python
from goldgate_sandbox_gate.sandboxes.interpreter import Interpreter
from goldgate_sandbox_gate.sandboxes.protocol import SandboxError, Site
from goldgate_sandbox_gate.sandboxes.unprivileged import NOBODY
from goldgate_sandbox_gate.settings import SandboxGateSettings


class BubblewrapBackend:
    def __init__(self, archives: Archives) -> None:
        self._archives = archives
        settings = SandboxGateSettings.load()
        self._hidden = [Path.home(), data_dir().resolve()]
        user_cache = settings.user_cache or Path.home() / ".cache"
        self._cache = Path(settings.cache or user_cache / "goldgate", "environments").resolve()
        self.function_site = cache(self._function_site)
        self._for_version = cache(self._open_version)

    def repository_site(self, environment: Environment) -> Site:
        if environment.needs_docker:
            raise GoldgateError(
                "It runs in an image, which takes Docker. Drop --sandbox bwrap, or give --environments."
            )
        interpreter, sandbox = self._for_version(environment.python)
        key = digest(RECIPE, environment, interpreter.version, interpreter.argv)[:32]
        tree = Tree(self._cache / key, environment.root or "")
        with (self._cache / f"{key}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not tree.folder.exists():
                self._build(environment, interpreter, sandbox, tree)
        description = f"bwrap, Python {interpreter.version}, build {digest(RECIPE, environment)[:12]}"
        return Site(sandbox.with_tree(tree), description, root=tree.root)

    def _function_site(self) -> Site:
        named = SandboxGateSettings.load().python
        interpreter = Interpreter.named(named) if named else Interpreter.own()
        sandbox = Bubblewrap(interpreter.folders, self._hidden)
        try:
            return Site(sandbox, f"bwrap, {describe_python(sandbox, interpreter.argv)}", interpreter.argv, local=True)
        except SandboxError as error:
            raise GoldgateError(
                f"The sandbox does not start: {error}. "
                "It needs bubblewrap 0.8 or later and user namespaces; docs/sandbox.md says how to allow them."
            ) from error

    def _open_version(self, version: str | None) -> tuple[Interpreter, Bubblewrap]:
        interpreter = Interpreter.of_version(version) if version else Interpreter.own()
        self._cache.mkdir(parents=True, exist_ok=True)
        self._cache.chmod(0o755)  # Root's sandboxes run as `nobody`, whatever its umask.
        return interpreter, Bubblewrap(interpreter.folders, self._hidden, self._cache)

    def _build(self, environment: Environment, interpreter: Interpreter, sandbox: Bubblewrap, tree: Tree) -> None:
        draft = tree.folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        for name in "tree", "venv", "scratch":
            (draft / name).mkdir(parents=True)
            if os.getuid() == 0:
                os.chown(draft / name, NOBODY, NOBODY)
        draft.chmod(0o755)
        building = sandbox.with_tree(Tree(draft, tree.root, building=True))
        try:
            check_build(building.run(build_command(environment, interpreter.argv[0], self._archives)))
            draft.rename(tree.folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
