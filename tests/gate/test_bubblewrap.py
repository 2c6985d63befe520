import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.sandboxes.bubblewrap import Bubblewrap
from goldgate_sandbox_gate.sandboxes.protocol import Command, Limits, SandboxError
from goldgate_sandbox_gate.sandboxes.unprivileged import Unprivileged
from goldgate_sandbox_gate.toolchains import PYTHON
from support import ROOT

LIMITS = Limits(seconds=30, memory_mb=128, processes=16, disk_mb=8, output_mb=1)


def test_a_sandbox_that_does_not_start_is_no_failed_run(tmp_path):
    folder = tmp_path / "python"
    folder.mkdir()
    sandbox = Bubblewrap([folder])
    sandbox._folders.append(tmp_path / "absent")
    with pytest.raises(SandboxError, match="absent"):
        sandbox.run(Command(["true"], LIMITS))


def test_an_old_bubblewrap_is_named(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho bubblewrap 0.6.1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    with pytest.raises(GoldgateError, match=r"0\.8 or later.* is bubblewrap 0\.6\.1"):
        Bubblewrap([])


def test_a_data_folder_within_a_visible_folder_is_hidden(tmp_path):
    for name in "data", "lib":
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_text(name)
    tmp_path.chmod(0o755)
    sandbox = Bubblewrap([tmp_path], hidden=[tmp_path / "data"])
    assert sandbox.run(Command(["sh", "-c", f"cat {tmp_path}/*/file"], LIMITS)).stdout == b"lib"


def test_a_named_python_brings_its_packages(monkeypatch):
    monkeypatch.setenv("GOLDGATE_GATE_PYTHON", sys.executable)
    program = "import pydantic; print(pydantic.__name__)"
    for interpreter, output in (PYTHON.locate(), b"pydantic\n"), (PYTHON.bare(), b""):
        assert Bubblewrap(interpreter.folders).run(Command([*interpreter.argv, "-c", program], LIMITS)).stdout == output


def test_a_named_python_that_is_none_is_refused(monkeypatch):
    monkeypatch.setenv("GOLDGATE_GATE_PYTHON", "/bin/false")
    with pytest.raises(GoldgateError, match="GOLDGATE_GATE_PYTHON names /bin/false"):
        PYTHON.locate()


@pytest.mark.skipif(os.getuid() != 0, reason="this run is an ordinary user's already")
def test_the_suite_also_passes_as_an_ordinary_user(tmp_path):
    """In a mount namespace where the folders that hold this checkout and its Python are open to `nobody`."""
    folders = sorted({Path(sys.base_prefix), Path(sys.prefix), ROOT} - {Path("/usr")})
    closed = {parent for folder in folders for parent in folder.parents if not parent.stat().st_mode & 1}
    staging = Unprivileged(folders)
    covers = "".join(f"mkdir -p {parent}; mount -t tmpfs -o mode=755 none {parent}; " for parent in sorted(closed))
    binds = "".join(f"mkdir -p {folder}; mount --rbind {staging.reachable(folder)} {folder}; " for folder in folders)
    tests = f"{sys.executable} -B -m pytest -q -p no:cacheprovider tests/gate -k 'bwrap and not ordinary'"
    script = f"set -e; {covers}{binds} cd {ROOT}; setpriv --reuid 65534 --regid 65534 --clear-groups {tests}"
    argv = [*staging.prefix[:2], shutil.which("unshare"), "--mount", "sh", "-c", script]
    finished = subprocess.run(argv, capture_output=True, text=True, env=os.environ | {"HOME": "/nonexistent"})
    assert finished.returncode == 0, finished.stdout + finished.stderr
