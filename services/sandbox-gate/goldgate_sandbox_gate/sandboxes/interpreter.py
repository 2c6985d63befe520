"""The host's Pythons, which tasks run on under bubblewrap."""

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple, Self

from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.settings import SandboxGateSettings

_WHERE = "import json, sys; print(json.dumps([sys.version.split()[0], sys.executable, sys.prefix, sys.base_prefix]))"


class Interpreter(NamedTuple):
    argv: tuple[str, ...]
    folders: tuple[Path, ...]
    """What the sandbox must show for it to start."""
    version: str

    @classmethod
    def own(cls) -> Self:
        """goldgate's Python with the standard library alone, so that no installed package changes a result."""
        executable = Path(sys._base_executable).resolve()  # type: ignore[attr-defined]
        return cls((str(executable), "-S"), (Path(sys.base_prefix).resolve(),), platform.python_version())

    @classmethod
    def named(cls, python: str) -> Self:
        """The owner's choice, with its packages."""
        if found := cls._ask(python):
            return found
        raise GoldgateError(f"GOLDGATE_GATE_PYTHON names {python}, which does not start as Python.")

    @classmethod
    def of_version(cls, version: str) -> Self:
        """From the owner's folders, PATH, or where pyenv, conda and uv keep theirs."""
        name, home = f"python{'.'.join(version.split('.')[:2])}", Path.home()
        settings = SandboxGateSettings.load()
        stores = [
            *map(Path, filter(None, settings.pythons.split(os.pathsep))),
            (settings.pyenv_root or home / ".pyenv") / "versions",
            *(home / conda / "envs" for conda in ("micromamba", "miniforge3", "miniconda3", ".conda")),
            home / ".local/share/uv/python",
        ]
        stored = [path for store in stores for path in (store / "bin" / name, *sorted(store.glob(f"*/bin/{name}")))]
        for python in filter(None, [*stored, shutil.which(name)]):
            found = cls._ask(os.path.realpath(python))
            if found and f"{found.version}.".startswith(f"{version}."):
                return found
        raise GoldgateError(
            f"Python {version} is not installed. Install it (`pyenv install {version}`, or conda-forge's build), "
            "or name the folder that holds it in GOLDGATE_GATE_PYTHONS."
        )

    @classmethod
    def _ask(cls, python: str) -> Self | None:
        try:
            answer = subprocess.run([python, "-I", "-c", _WHERE], capture_output=True, check=True, timeout=30)
            version, executable, *prefixes = json.loads(answer.stdout)
        except (OSError, subprocess.SubprocessError, ValueError):
            return None
        return cls((executable, "-s"), tuple(sorted(set(map(Path, prefixes)))), version)
