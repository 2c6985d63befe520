"""Holds a step to its limit on time. Time spent waiting for a core does not count."""

from __future__ import annotations

import os
import select
import time

from goldgate_sandbox_gate.inside import wire


class Timer:
    """Its waits return None, or else the code with which the step is to be cut short."""

    def __init__(self, child: int, seconds: float, is_confined: bool) -> None:
        self._child = child
        self._seconds = seconds
        self._is_confined = is_confined
        self._wall_limit = wire.wall_seconds(seconds)
        self._started = time.monotonic()

    def wait_for_exit(self) -> int | None:
        exited = os.pidfd_open(self._child)
        try:
            return self.wait_for(exited)
        finally:
            os.close(exited)

    def wait_for(self, readable: int) -> int | None:
        remaining = self._seconds
        while not select.select([readable], [], [], min(max(remaining, 0.005), 1))[0]:
            # A confined step has a second process only under the hardened grader. Each may take the whole time.
            remaining = self._seconds - max(map(_cpu_seconds, _processes() if self._is_confined else [self._child]))
            elapsed = time.monotonic() - self._started
            if remaining <= 0:
                return wire.TIMED_OUT
            if elapsed > self._wall_limit and elapsed - _seconds_waiting_for_a_core() > self._wall_limit:
                return wire.TIMED_OUT
            if elapsed > wire.MAX_STRETCH * self._wall_limit:
                # An unconfined step could starve itself, with processes that end before their time is counted.
                return wire.STARVED if self._is_confined else wire.TIMED_OUT
        return None

    def is_overdue(self) -> bool:
        return time.monotonic() - self._started > self._wall_limit


def _processes() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()} - {1, os.getpid()}  # noqa: PTH208


def _cpu_seconds(process: int) -> float:
    try:
        return time.clock_gettime((~process << 3) | 2)  # This clock is what clock_getcpuclockid(3) returns.
    except OSError:  # The process has just ended.
        return 0


def _seconds_waiting_for_a_core() -> float:
    """Return the longest that any of the step's processes has been ready to run while others had the cores."""
    nanoseconds = 0
    for process in _processes():
        try:
            with open(f"/proc/{process}/schedstat", "rb") as statistics:  # noqa: PTH123
                nanoseconds = max(nanoseconds, int(statistics.read().split()[1]))
        except OSError:  # The process has just ended, or the kernel keeps no such statistics.
            pass
    return nanoseconds / 1e9
