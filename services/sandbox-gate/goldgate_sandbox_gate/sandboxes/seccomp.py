"""System call filters, as classic BPF. The numbers are those of the kernel's unistd headers."""

import functools
import os
import resource
import signal
import struct
import termios
from collections.abc import Sequence

# Computing, importing and printing need these calls. None of them can leave a trace outside the process.
_HARMLESS = {
    "read": (0, 63), "write": (1, 64), "close": (3, 57), "lseek": (8, 62), "pread64": (17, 67), "readv": (19, 65),
    "writev": (20, 66), "stat": (4, None), "fstat": (5, 80), "lstat": (6, None), "newfstatat": (262, 79),
    "statx": (332, 291), "access": (21, None), "faccessat": (269, 48), "readlink": (89, None),
    "readlinkat": (267, 78), "getdents64": (217, 61), "getcwd": (79, 17), "mmap": (9, 222), "mprotect": (10, 226),
    "munmap": (11, 215), "brk": (12, 214), "mremap": (25, 216), "madvise": (28, 233), "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135), "rt_sigreturn": (15, 139), "sigaltstack": (131, 132), "setitimer": (38, 103),
    "restart_syscall": (219, 128), "futex": (202, 98), "sched_yield": (24, 124), "sched_getaffinity": (204, 123),
    "getpid": (39, 172), "gettid": (186, 178), "getuid": (102, 174), "geteuid": (107, 175), "getgid": (104, 176),
    "getegid": (108, 177), "uname": (63, 160), "sysinfo": (99, 179), "getrusage": (98, 165), "getrandom": (318, 278),
    "clock_gettime": (228, 113), "gettimeofday": (96, 169), "nanosleep": (35, 101), "clock_nanosleep": (230, 115),
    "exit": (60, 93), "exit_group": (231, 94),
}  # fmt: skip
# What these change ends with the process: its descriptors, threads, timers and sockets. A socket that has listened
# keeps its port for a while after that, so `listen` is not among them.
_PRIVATE = {
    "dup": (32, 23), "dup2": (33, None), "dup3": (292, 24), "pipe": (22, None), "pipe2": (293, 59), "chdir": (80, 49),
    "fchdir": (81, 50), "umask": (95, 166), "poll": (7, None), "ppoll": (271, 73), "select": (23, None),
    "pselect6": (270, 72), "epoll_create1": (291, 20), "epoll_ctl": (233, 21), "epoll_wait": (232, None),
    "epoll_pwait": (281, 22), "eventfd2": (290, 19), "set_robust_list": (273, 99), "rseq": (334, 293),
    "alarm": (37, None), "getitimer": (36, 102), "times": (100, 153), "clock_getres": (229, 114), "getppid": (110, 173),
    "mbind": (237, 235), "statfs": (137, 43), "fstatfs": (138, 44), "faccessat2": (439, 439), "getxattr": (191, 8),
    "listxattr": (194, 11), "socket": (41, 198), "socketpair": (53, 199), "bind": (49, 200), "connect": (42, 203),
    "getsockname": (51, 204), "getpeername": (52, 205), "setsockopt": (54, 208), "getsockopt": (55, 209),
    "sendto": (44, 206), "recvfrom": (45, 207), "recvmsg": (47, 212), "sendmmsg": (307, 269), "shutdown": (48, 210),
}  # fmt: skip
# These change files. Only the scratch folders are writable, and the fork server empties them after each step.
_ON_FILES = {
    "openat": (257, 56), "open": (2, None), "pwrite64": (18, 68), "sendfile": (40, 71), "ftruncate": (77, 46),
    "fsync": (74, 82), "fdatasync": (75, 83), "flock": (73, 32), "mkdir": (83, None), "mkdirat": (258, 34),
    "rmdir": (84, None), "unlink": (87, None), "unlinkat": (263, 35), "rename": (82, None), "renameat": (264, 38),
    "symlink": (88, None), "symlinkat": (266, 36), "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53),
    "utimensat": (280, 88),
}  # fmt: skip
# Starting a compiled program or a JVM in the process's place needs these. The filter stays in force after that.
_STARTING = {
    "execve": (59, 221), "arch_prctl": (158, None), "set_tid_address": (218, 96), "prctl": (157, 167),
    "getrlimit": (97, 163), "time": (201, None), "getcpu": (309, 168), "fadvise64": (221, 223),
}  # fmt: skip
_TGKILL = (234, 131)
_IOCTL, _FCNTL, _CLONE, _CLONE3, _PRLIMIT = (16, 29), (72, 25), (56, 220), (435, 435), (302, 261)

# These reach the host's key rings, take memory that no process is charged for, or expose much of the kernel.
_DANGEROUS = {
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219), "shmget": (29, 194), "msgget": (68, 186),
    "semget": (64, 190), "memfd_create": (319, 279), "bpf": (321, 280), "perf_event_open": (298, 241),
    "userfaultfd": (323, 282), "io_uring_setup": (425, 425),
}  # fmt: skip

_AUDIT_ARCH = (0xC000003E, 0xC00000B7)
MACHINES = ("x86_64", "aarch64")
"""Each pair of numbers above is for these machines, in this order."""

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCH, _FIRST_ARGUMENT, _SECOND_ARGUMENT, _THIRD_ARGUMENT = 0, 4, 16, 24, 32
_KILL, _ALLOW, _ERRNO = 0x80000000, 0x7FFF0000, 0x50000
_EPERM, _ENOTTY, _ENOSYS = 1, 25, 38
_X32_CALLS = 0x40000000
_CLONE_THREAD = 0x10000
_HARMLESS_IOCTLS = (termios.FIONBIO, termios.FIONREAD, termios.FIOCLEX, termios.FIONCLEX)
_HARMLESS_FCNTLS = (*range(8), 1030)  # They copy a descriptor, set its flags or lock a file. None sends a signal.


@functools.cache
def traceless_filter(starts_programs: bool = False) -> bytes:
    """Return a filter that kills a process, with SIGSYS, at its first call that could affect a later process.

    It allows threads, but no other process, because nobody would see that the filter had killed that one.
    """
    machine = MACHINES.index(os.uname().machine)
    # The kernel tries a new filter on every system call's number, which costs a tenth of a run. It skips that for a
    # filter that begins by reading an argument.
    program = _op(_LOAD, _SECOND_ARGUMENT) + _preamble(machine)
    calls = _HARMLESS | _ON_FILES | _PRIVATE | (_STARTING if starts_programs else {})
    allowed = [numbers[machine] for numbers in calls.values()]
    program += _allow_any(_IF_EQUAL, [number for number in allowed if number is not None])
    program += _allow_if(_IOCTL[machine], _SECOND_ARGUMENT, _IF_EQUAL, _HARMLESS_IOCTLS, otherwise=_ERRNO | _ENOTTY)
    program += _allow_if(_FCNTL[machine], _SECOND_ARGUMENT, _IF_EQUAL, _HARMLESS_FCNTLS)
    # At its limit on CPU time a process gets SIGKILL, which would look as if it came from outside.
    program += _answer_if(_PRLIMIT[machine], _SECOND_ARGUMENT, resource.RLIMIT_CPU, _KILL)
    program += _allow_if(_PRLIMIT[machine], _FIRST_ARGUMENT, _IF_EQUAL, [0])  # Process 0 is the caller itself.
    program += _allow_if(_CLONE[machine], _FIRST_ARGUMENT, _IF_ANY_BIT, [_CLONE_THREAD])
    if starts_programs:  # This is `abort`. It could also end the server, which runs only the same program's steps.
        program += _allow_if(_TGKILL[machine], _THIRD_ARGUMENT, _IF_EQUAL, [signal.SIGABRT])
    program += _answer(_CLONE3[machine], _ERRNO | _ENOSYS)  # A filter cannot read its flags. The C library then clones.
    return program + _op(_RETURN, _KILL)


def sandbox_filter() -> bytes:
    """Return the filter for a whole sandbox, under which the dangerous calls seem not to exist."""
    machine = MACHINES.index(os.uname().machine)
    program = _preamble(machine)
    for numbers in _DANGEROUS.values():
        program += _answer(numbers[machine], _ERRNO | _ENOSYS)
    program += _answer_if(_PRLIMIT[machine], _FIRST_ARGUMENT, 1, _ERRNO | _EPERM)  # Process 1 is the fork server.
    return program + _op(_RETURN, _ALLOW)


def _op(code: int, operand: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, operand)


def _preamble(machine: int) -> bytes:
    """Kill a process that uses another ABI, because its calls have other numbers."""
    check_arch = _op(_LOAD, _ARCH) + _op(_IF_EQUAL, _AUDIT_ARCH[machine], 1, 0) + _op(_RETURN, _KILL)
    return check_arch + _op(_LOAD, _NUMBER) + _op(_IF_AT_LEAST, _X32_CALLS, 0, 1) + _op(_RETURN, _KILL)


def _answer(number: int | None, action: int) -> bytes:
    return b"" if number is None else _op(_IF_EQUAL, number, 0, 1) + _op(_RETURN, action)


def _answer_if(number: int, argument: int, value: int, action: int) -> bytes:
    """Answer the call if its argument has this value, and otherwise go on."""
    check = _op(_LOAD, argument) + _answer(value, action) + _op(_LOAD, _NUMBER)
    return _op(_IF_EQUAL, number, 0, len(check) // 8) + check


def _allow_any(test: int, operands: Sequence[int]) -> bytes:
    """Allow the call if the loaded value passes the test with one of the operands, and otherwise go on."""
    *others, last = operands
    jumps = b"".join(_op(test, operand, len(others) - position, 0) for position, operand in enumerate(others))
    return jumps + _op(test, last, 0, 1) + _op(_RETURN, _ALLOW)


def _allow_if(number: int, argument: int, test: int, operands: Sequence[int], otherwise: int = _KILL) -> bytes:
    check = _op(_LOAD, argument) + _allow_any(test, operands) + _op(_RETURN, otherwise)
    return _op(_IF_EQUAL, number, 0, len(check) // 8) + check
