"""Runs a goldgate command, and measures the whole system: the server, every service and every sandbox."""

import contextlib
import ctypes
import json
import os
import re
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

_PR_SET_CHILD_SUBREAPER = 36


class Measured(NamedTuple):
    report: dict[str, Any]
    wall_seconds: float
    cpu_seconds: float
    peak_mb: float
    """Proportional set size, summed over all processes and sampled twice a second."""

    def __str__(self) -> str:
        spent = self.report["summary"]
        return (
            f"{self.wall_seconds:.1f} s, {self.cpu_seconds:.1f} CPU s, {self.peak_mb:.0f} MB, "
            f"{spent['candidates']} candidates, {spent['executions']} executions, {spent['judgements']} judgements"
        )


def measure(data_dir: Path, *arguments: str | Path, **environment: str) -> Measured:
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)  # So that an orphan's time is counted too.
    report = data_dir.with_suffix(".json")
    command = [sys.executable, "-m", "goldgate", *arguments, "--data-dir", data_dir, "--json", report]
    cpu_before, started, peak = _children_cpu(), time.monotonic(), 0.0
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | environment
    )
    while process.returncode is None:
        peak = max(peak, sum(map(_megabytes, _descendants(os.getpid()))))
        for orphan in set(_children(os.getpid())) - {process.pid}:
            os.waitpid(orphan, os.WNOHANG)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.5)
    wall = time.monotonic() - started
    if process.returncode:
        sys.exit(f"{command} exited with {process.returncode}")
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    return Measured(json.loads(report.read_text()), wall, _children_cpu() - cpu_before, peak)


def run(data_dir: Path, *arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "goldgate", *arguments, "--data-dir", data_dir], check=True)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _children(pid: int) -> list[int]:
    children: list[int] = []
    with contextlib.suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            children += map(int, listing.read_text().split())
    return children


def _descendants(pid: int) -> list[int]:
    return [each for child in _children(pid) for each in (child, *_descendants(child))]


def _megabytes(pid: int) -> float:
    with contextlib.suppress(OSError):
        if size := re.search(r"^Pss:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE):
            return int(size[1]) / 1024
    return 0
