"""Measures a sandbox's memory, summed over its processes. An ordinary user has no cgroup that would do it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def uses_more_than(init: int, limit: int) -> bool:
    inside = Path(f"/proc/{init}/root/proc")
    try:
        if inside.samefile("/proc"):  # The sandbox is still starting.
            return False
        processes = list(inside.glob("[0-9]*"))
    except OSError:  # The sandbox has ended.
        return False
    # The resident size is cheap to read, but counts a shared page once for each process that has it.
    return _sum(processes, "status", "VmRSS") > limit and _sum(processes, "smaps_rollup", "Pss") > limit


def _sum(processes: Iterable[Path], file: str, field: str) -> int:
    total = 0
    for process in processes:
        with suppress(OSError):
            if size := re.search(rf"^{field}:\s+(\d+) kB".encode(), (process / file).read_bytes(), re.MULTILINE):
                total += int(size[1]) * 1024
    return total
