"""Forks a running test where it first reaches a swapped statement. It runs in the sandbox, on Python 3.5 and later.

The process itself runs gold. Each fork takes one variant's branch, finishes that one test, and exits.
"""

import atexit
import gc
import json
import signal
import sys
from collections import defaultdict
from contextlib import suppress

# These are imported by name, so that a test that mocks the `os` module does not mock these.
from os import (
    _exit,
    chdir,
    environ,
    fork,
    getcwd,
    getpid,
    listdir,
    lseek,
    mkdir,
    remove,
    scandir,
    times,
    utime,
    waitpid,
)
from shutil import rmtree
from threading import get_ident
from typing import Any

CONTROL = -1
"""The variant of a fork that runs gold. If it fails too, then forking is what broke the test."""

_GENEROUS_FACTOR = 2
_open = open
_plan = json.loads(environ.get("GOLDGATE_SPLIT", "{}"))
_visited = set()  # type: set[tuple[int, ...]]
_settled = set()  # type: set[int]
_spent = defaultdict(float)  # type: dict[int, float]
_assignments = {}  # type: dict[int, tuple[dict[str, Any], str, str]]
_contents = {}  # type: dict[Any, bytes]
_test = None  # type: Test | None
_tests_begun = 0
_seconds_of_repeats = 0.0
variant = None  # type: int | None


def pick(*variants: int) -> "int | None":
    """Say which branch to take. A call to this stands before each swapped statement."""
    if variant is None and variants not in _visited:
        _visited.add(variants)
        if _test and _test.runner == (getpid(), get_ident()):
            _test.split(variants)
        else:
            _report("outside", *variants)
    return variant


def assigns(number: int, namespace: "dict[str, Any]", owner: str, statement: str) -> None:
    """Register a variant of an assignment that runs on import. Its forks run it again as a test begins."""
    _assignments[number] = namespace, owner, statement
    _report("outside", number)


class Test:
    """A context manager that surrounds the body of a test."""

    def __enter__(self) -> None:
        global _test, _tests_begun
        if _test:  # One test calls another.
            return
        _test = self
        _tests_begun += 1
        _visited.clear()
        self.runner = getpid(), get_ident()
        self._began = _forks_seconds()
        self._controlled = False
        self._case = sys._getframe(1).f_locals.get("self")
        self.split(tuple(_assignments))
        if variant in _assignments:
            _assign(*_assignments[variant])

    def __exit__(self, kind: Any, *_: Any) -> None:
        global _test
        if _test is not self:
            return
        if variant is not None:
            subtests_passed = getattr(getattr(self._case, "_outcome", None), "success", True)
            _exit(0 if kind is None and subtests_passed else 1)
        _test = None
        _visited.clear()

    def split(self, variants: "tuple[int, ...]") -> None:
        endings = {}
        state = None
        for number in [each for each in variants if each not in _settled]:
            if not self._affords(number):
                _report("skipped", number)
                continue
            state = state or State()
            endings[number] = _fork(number, state)
            if variant is not None:
                return
        if not state:
            return
        if _plan["probing"]:
            if not self._controlled:
                self._controlled = True
                _fork(CONTROL, state)
            return
        sound = "passed" in endings.values() or _fork(CONTROL, state) == "passed"
        if variant is not None:  # This is the control's fork, which goes on with the test.
            return
        for number, ending in endings.items():
            _report(ending if sound else "skipped", number)
            if sound and ending != "passed":
                _settled.add(number)

    def _affords(self, number: int) -> bool:
        """Each variant has a share of the time, which grows with every test. No one test may take it all."""
        share = _plan["share"] + _plan["share_per_test"] * _tests_begun
        spent = _forks_seconds()
        return bool(_spent[number] <= share and spent < _plan["total"] and spent - self._began < _plan["per_test"])


class State:
    """What a fork shares with the process: the temporary folder, and the positions in open files."""

    def __init__(self) -> None:
        self._folder = getcwd()
        self._entries = _listing("/tmp")
        self._positions = {}
        for path, stamp in self._entries.items():
            with suppress(OSError):
                if stamp and (path, stamp) not in _contents:
                    with _open(path, "rb") as file:
                        _contents[path, stamp] = file.read()
        for descriptor in map(int, listdir("/proc/self/fd")):
            with suppress(OSError):
                self._positions[descriptor] = lseek(descriptor, 0, 1)

    def restore(self) -> None:
        now = _listing("/tmp")
        for path in now.keys() - self._entries.keys():
            with suppress(OSError):
                (rmtree if now[path] is None else remove)(path)
        for path, stamp in self._entries.items():
            if now.get(path, ()) != stamp:
                with suppress(OSError, KeyError):
                    if stamp is None:
                        mkdir(path)
                    else:
                        with _open(path, "wb") as file:
                            file.write(_contents[path, stamp])
                        utime(path, ns=(stamp[0], stamp[0]))
        for descriptor, position in self._positions.items():
            with suppress(OSError):
                lseek(descriptor, position, 0)
        with suppress(OSError):
            chdir(self._folder)


def _listing(folder: str) -> "dict[str, tuple[int, ...] | None]":
    """Map each file to its time and size, each folder to None, and anything else to (). Folders come first."""
    found = {}  # type: dict[str, tuple[int, ...] | None]
    with suppress(OSError):
        for entry in list(scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                found[entry.path] = None
                found.update(_listing(entry.path))
            else:
                status = entry.stat() if entry.is_file(follow_symlinks=False) else None
                found[entry.path] = (status.st_mtime_ns, status.st_size) if status else ()
    return found


def _fork(number: int, state: State) -> str:
    """Return how the variant's fork ended, or "" in the fork itself. A time-out or a kill is tried again."""
    global _seconds_of_repeats
    before = _forks_seconds()
    ending = _fork_once(number, state, _plan["per_fork"])
    if ending == "skipped":
        ending = _fork_once(number, state, _plan["per_fork"])
    after = _forks_seconds()
    if ending == "timed_out" and not _plan["probing"]:
        ending = _fork_once(number, state, _GENEROUS_FACTOR * _plan["per_fork"])
        _seconds_of_repeats += _forks_seconds() - after
    _spent[number] += after - before
    return ending


def _fork_once(number: int, state: State, seconds: float) -> str:
    global variant
    child = fork()
    if not child:
        variant = number
        environ["GOLDGATE_VARIANT"] = str(number)
        gc.disable()  # A collection would copy every page.
        for timer, alarm, factor in (signal.ITIMER_PROF, signal.SIGPROF, 1), (signal.ITIMER_REAL, signal.SIGALRM, 5):
            signal.signal(alarm, signal.SIG_DFL)
            signal.setitimer(timer, factor * seconds)
        return ""
    status = waitpid(child, 0)[1]
    state.restore()
    if status & 127 in (signal.SIGPROF, signal.SIGALRM):
        return "timed_out"
    if status & 127 in (signal.SIGKILL, signal.SIGTERM):  # That says nothing about the variant.
        return "skipped"
    return "failed" if status else "passed"


def _assign(namespace: "dict[str, Any]", owner: str, statement: str) -> None:
    try:
        scope = eval(owner, namespace) if owner else None
        assigned = {}  # type: dict[str, Any]
        exec(statement, dict(namespace, **vars(scope)) if scope else namespace, assigned if scope else None)
        for name, value in assigned.items():
            setattr(scope, name, value)
    except BaseException:
        _exit(1)


def _forks_seconds() -> float:
    """Return the CPU time of all forks so far. Repeats are free, so that they take no other variant's share."""
    return sum(times()[2:4]) - _seconds_of_repeats


def _report(what: str, *numbers: int) -> None:
    with _open("/dev/shm/goldgate-split", "a") as reports:
        reports.write("".join("{} {}\n".format(what, number) for number in numbers))


@atexit.register
def _report_the_end() -> None:
    if _tests_begun:
        _report("finished", _tests_begun)
