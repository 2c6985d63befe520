"""Finds the Go toolchain of this machine."""

import re
import shutil
import subprocess
from pathlib import Path

from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.settings import SandboxGateSettings
from goldgate_sandbox_gate.toolchains.protocol import Installation

_USUAL_PLACE = "/usr/local/go/bin"
_REMEDY = "Install it (go.dev/dl, your system's package, or conda-forge's), or name its `go` in GOLDGATE_GATE_GO."


def locate_go(oldest: str) -> Installation:
    """Go builds code that was written for any earlier version, so a newer one will do."""
    named = SandboxGateSettings.load().go
    program = named or shutil.which("go") or shutil.which("go", path=_USUAL_PLACE)
    if not program:
        raise GoldgateError(f"Go {oldest} or later is not installed. {_REMEDY}")
    try:
        # Without these settings, a go.mod in the working folder could make it download another toolchain.
        env = {"GOTOOLCHAIN": "local", "GOENV": "off"}
        answer = subprocess.run([program, "env", "GOROOT", "GOVERSION"], capture_output=True, check=True, env=env)
        root, version = answer.stdout.decode().splitlines()
    except (OSError, subprocess.SubprocessError, ValueError):
        raise GoldgateError(f"{program} does not start as Go 1.16 or later. {_REMEDY}") from None
    if _numbers(version) < _numbers(oldest):
        raise GoldgateError(f"It needs Go {oldest} or later, and {program} is {version}. {_REMEDY}")
    folder = Path(root).resolve()
    return Installation((str(folder / "bin/go"),), (folder,), ".".join(map(str, _numbers(version))))


def _numbers(version: str) -> tuple[int, ...]:
    found = re.search(r"\d+(\.\d+)*", version)
    return tuple(map(int, found[0].split("."))) if found else ()
