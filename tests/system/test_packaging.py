"""The wheels that users install."""

import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from support import ROOT


def build(project, folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=project, check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_every_package(tmp_path):
    packages = [*ROOT.glob("services/*/goldgate*"), *ROOT.glob("infra/goldgate*"), *ROOT.glob("contracts/goldgate*")]
    files = {
        file.relative_to(package.parent)
        for package in packages
        for file in package.rglob("*")
        if file.is_file() and file.suffix != ".pyc"
    }
    assert Path("goldgate/presentation/templates/base.html") in files
    assert files <= set(map(Path, zipfile.ZipFile(build(ROOT, tmp_path)).namelist()))


@pytest.mark.slow
def test_the_demo_runs_from_a_wheel(tmp_path):
    """The wheel is installed in an environment that has the libraries, but no way into this checkout."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        tmp_path / "venv/bin/python",
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
    ]
    subprocess.run([*pip, build(ROOT, tmp_path)], check=True)
    [site] = tmp_path.glob("venv/lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    printed = subprocess.check_output([tmp_path / "venv/bin/goldgate", "demo"], cwd=tmp_path, text=True)
    assert "2 of 5 verifiable tasks hackable" in printed


def test_the_contracts_build_alone(tmp_path):
    names = zipfile.ZipFile(build(ROOT / "contracts", tmp_path)).namelist()
    assert "goldgate_contracts/envelope.py" in names
    assert all(name.startswith("goldgate_contracts") for name in names)
