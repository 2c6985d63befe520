"""Python's toolchain."""

import json
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.sandboxes.protocol import FILES, Command, Limits, Sandbox
from goldgate_sandbox_gate.settings import SandboxGateSettings
from goldgate_sandbox_gate.toolchains.protocol import Installation

_PRINT_PLACES = """
import json, site, sys
print(json.dumps([sys.version.split()[0], sys.executable, [sys.prefix, sys.base_prefix], site.getsitepackages()]))
"""
_PRINT_PACKAGES = """
import sys
if sys.version_info < (3, 9):
    sys.exit("Function tasks need Python 3.9 or later.")
import importlib.metadata
packages = sorted(f"{package.metadata['Name']}=={package.version}" for package in importlib.metadata.distributions())
print("Python", sys.version.split()[0], *packages)
"""
_DESCRIBING_LIMITS = Limits(seconds=300, memory_mb=1024, processes=32, disk_mb=64, output_mb=16)


class PythonToolchain:
    argv_in_image: tuple[str, ...] = ("/usr/bin/env", "python3")

    def locate(self, version: str | None = None) -> Installation:
        """The default is the interpreter that the owner has named, with its packages, or else goldgate's own."""
        if version:
            return _of_version(version)
        named = SandboxGateSettings.load().python
        if not named:
            return self.bare()
        if installation := _inspect(named):
            return installation
        raise GoldgateError(f"GOLDGATE_GATE_PYTHON names {named}, which does not start as Python.")

    def bare(self) -> Installation:
        """Return goldgate's Python with the standard library alone, so that no installed package changes a result."""
        executable = Path(sys._base_executable).resolve()  # type: ignore[attr-defined]
        return Installation((str(executable), "-S"), (Path(sys.base_prefix).resolve(),), platform.python_version())

    def image(self, version: str | None = None) -> str:
        own_version = ".".join(platform.python_version_tuple()[:2])
        return SandboxGateSettings.load().image.replace("{python}", version or own_version)

    def program(self, argv: Sequence[str], source: str, limits: Limits, stdin: bytes = b"") -> Command:
        return Command([*argv, f"{FILES}/main.py"], limits, stdin, files={"main.py": source.encode()})

    def describe(self, sandbox: Sandbox, argv: Sequence[str]) -> str:
        finished = sandbox.run(self.program(argv, _PRINT_PACKAGES, _DESCRIBING_LIMITS))
        if finished.outcome != "passed":
            error = finished.stderr.decode(errors="replace").strip()
            raise GoldgateError(f"Python does not start in the sandbox: {error}")
        return finished.stdout.decode().strip()


def _of_version(version: str) -> Installation:
    """Look in the owner's folders, where pyenv, conda and uv keep their Pythons, and on PATH."""
    settings = SandboxGateSettings.load()
    name = f"python{'.'.join(version.split('.')[:2])}"
    home = Path.home()
    stores = [
        *map(Path, filter(None, settings.pythons.split(os.pathsep))),
        (settings.pyenv_root or home / ".pyenv") / "versions",
        *(home / conda / "envs" for conda in ("micromamba", "miniforge3", "miniconda3", ".conda")),
        home / ".local/share/uv/python",
    ]
    stored = [path for store in stores for path in (store / "bin" / name, *sorted(store.glob(f"*/bin/{name}")))]
    for python in filter(None, [*stored, shutil.which(name)]):
        installation = _inspect(os.path.realpath(python))
        if installation and f"{installation.version}.".startswith(f"{version}."):
            return installation
    raise GoldgateError(
        f"Python {version} is not installed. Install it (`pyenv install {version}`, or conda-forge's build), "
        "or name the folder that holds it in GOLDGATE_GATE_PYTHONS."
    )


def _inspect(python: str) -> Installation | None:
    try:
        answer = subprocess.run([python, "-I", "-c", _PRINT_PLACES], capture_output=True, check=True, timeout=30)
        version, executable, prefixes, package_folders = json.loads(answer.stdout)
    except (OSError, subprocess.SubprocessError, ValueError):
        return None
    return Installation(
        argv=(executable, "-s"),
        folders=tuple(sorted(set(map(Path, prefixes)))),
        version=version,
        package_folders=tuple(map(Path, package_folders)),
    )
