"""Closes the file system to a process with Landlock, which needs Linux 5.13 and no privileges.

Landlock also keeps the process out of the memory and the descriptors of every process outside it, even as root.
"""

import ctypes
import os
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # They are the same on x86_64 and aarch64.
_ASK_VERSION, _RULE_PATH_BENEATH, _PR_SET_NO_NEW_PRIVS = 1, 1, 38
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_RIGHTS_BY_VERSION = {1: (1 << 13) - 1, 2: (1 << 14) - 1, 3: (1 << 15) - 1}
_RIGHTS_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_libc = ctypes.CDLL(None, use_errno=True)


def version() -> int:
    """Return the version of Landlock that the kernel offers, or 0 if it offers none."""
    return (
        max(0, _libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), _ASK_VERSION)) if sys.platform == "linux" else 0
    )


def restrict(readable: Iterable[Path], writable: Iterable[Path]) -> None:
    """From now on, this process and its children can open only what lies beneath these paths."""
    all_rights = _RIGHTS_BY_VERSION[min(version(), max(_RIGHTS_BY_VERSION))]
    ruleset = _checked(_libc.syscall(_CREATE_RULESET, struct.pack("Q", all_rights), ctypes.c_size_t(8), 0))
    for paths, rights in (readable, _EXECUTE | _READ_FILE | _READ_FOLDER), (writable, all_rights):
        for path in filter(Path.exists, paths):
            descriptor = os.open(path, os.O_PATH)
            rule = struct.pack("=Qi", rights if path.is_dir() else rights & _RIGHTS_OF_A_FILE, descriptor)
            _checked(_libc.syscall(_ADD_RULE, ruleset, _RULE_PATH_BENEATH, rule, 0))
            os.close(descriptor)
    _checked(_libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))))
    _checked(_libc.syscall(_RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), "The kernel refused a Landlock rule")
    return result
