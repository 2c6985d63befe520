"""The host's Python that function tasks run on under bubblewrap."""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple, Self

from goldgate_infra.errors import GoldgateError

_WHERE = "import json, sys; print(json.dumps([sys.executable, sys.prefix, sys.base_prefix]))"


class Interpreter(NamedTuple):
    argv: tuple[str, ...]
    folders: tuple[Path, ...]
    """What the sandbox must show for it to start."""

    @classmethod
    def own(cls) -> Self:
        """goldgate's Python with the standard library alone, so that no installed package changes a result."""
        return cls((str(Path(sys._base_executable).resolve()), "-S"), (Path(sys.base_prefix).resolve(),))  # type: ignore[attr-defined]

    @classmethod
    def named(cls, python: str) -> Self:
        """The owner's choice, with its packages."""
        try:
            answer = subprocess.run([python, "-I", "-c", _WHERE], capture_output=True, check=True, timeout=30)
            executable, *prefixes = json.loads(answer.stdout)
        except (OSError, subprocess.SubprocessError, ValueError) as error:
            raise GoldgateError(f"GOLDGATE_GATE_PYTHON names {python}, which does not start as Python.") from error
        return cls((executable, "-s"), tuple(sorted(set(map(Path, prefixes)))))
