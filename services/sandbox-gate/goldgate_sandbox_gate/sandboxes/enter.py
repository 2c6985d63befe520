"""Run by root in place of bwrap: makes the listed folders reachable for `nobody`, becomes it, and starts bwrap.

Root in a user namespace is still root to the kernel's process limit and to the host's files, so a sandbox never is.
Usage: enter.py PARENT_PID STAGE FOLDER... -- BWRAP ARGUMENT...   Folder number n appears at STAGE/n.
"""

import ctypes
import os
import sys

NOBODY = 65534
_CLONE_NEWNS = 0x20000
_MS_BIND, _MS_REC, _MS_PRIVATE = 0x1000, 0x4000, 0x40000
_PR_SET_PDEATHSIG, _SIGKILL = 1, 9

_libc = ctypes.CDLL(None, use_errno=True)


def _check(status: int, action: str) -> None:
    if status != 0:
        sys.exit(f"cannot {action}: {os.strerror(ctypes.get_errno())}")


def _mount(source: str, target: str, kind: str, flags: int) -> None:
    names = map(os.fsencode, (source, target, kind))
    _check(_libc.mount(*names, ctypes.c_ulong(flags), None), f"mount {target}")


def enter(parent: int, stage: str, folders: list[str], argv: list[str]) -> None:
    _check(_libc.unshare(_CLONE_NEWNS), "make a mount namespace")
    _mount("none", "/", "", _MS_REC | _MS_PRIVATE)
    opened = [os.open(folder, os.O_PATH) for folder in folders]  # First, because the stage may cover one.
    _mount("tmpfs", stage, "tmpfs", 0)
    for number, descriptor in enumerate(opened):
        os.mkdir(f"{stage}/{number}")  # noqa: PTH102 - pathlib would double this script's start-up time
        _mount(f"/proc/self/fd/{descriptor}", f"{stage}/{number}", "", _MS_BIND | _MS_REC)
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    _libc.prctl(_PR_SET_PDEATHSIG, _SIGKILL)
    if os.getppid() == parent:
        os.execv(argv[0], argv)


if __name__ == "__main__":
    _split = sys.argv.index("--")
    enter(int(sys.argv[1]), sys.argv[2], sys.argv[3:_split], sys.argv[_split + 1 :])
