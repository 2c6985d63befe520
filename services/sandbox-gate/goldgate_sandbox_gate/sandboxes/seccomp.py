"""System call filters, as classic BPF. The numbers are those of the kernel's unistd headers."""

import os
import struct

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
_OPENAT, _IOCTL, _FCNTL = (257, 56), (16, 29), (72, 25)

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
_NUMBER, _ARCH, _SECOND_ARGUMENT, _THIRD_ARGUMENT = 0, 4, 24, 32
_KILL, _ALLOW, _ERRNO = 0x80000000, 0x7FFF0000, 0x50000
_ENOTTY, _ENOSYS = 25, 38
_X32_CALLS = 0x40000000
_FIRST_FCNTL_WITH_EFFECTS = 4  # F_SETFL


def traceless_filter() -> bytes:
    """Return a filter that kills a process, with SIGSYS, at its first call that could affect another process."""
    machine = MACHINES.index(os.uname().machine)
    # The kernel tries a new filter on every system call's number, which costs a tenth of a run. It skips that for a
    # filter that begins by reading an argument.
    program = _op(_LOAD, _SECOND_ARGUMENT) + _preamble(machine)
    for numbers in _HARMLESS.values():
        program += _answer(numbers[machine], _ALLOW)
    program += _answer(_IOCTL[machine], _ERRNO | _ENOTTY)
    writing = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
    program += _allow_unless(_OPENAT[machine], _THIRD_ARGUMENT, _IF_ANY_BIT, writing)
    program += _allow_unless(_FCNTL[machine], _SECOND_ARGUMENT, _IF_AT_LEAST, _FIRST_FCNTL_WITH_EFFECTS)
    return program + _op(_RETURN, _KILL)


def sandbox_filter() -> bytes:
    """Return the filter for a whole sandbox, under which the dangerous calls seem not to exist."""
    machine = MACHINES.index(os.uname().machine)
    program = _preamble(machine)
    for numbers in _DANGEROUS.values():
        program += _answer(numbers[machine], _ERRNO | _ENOSYS)
    return program + _op(_RETURN, _ALLOW)


def _op(code: int, operand: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, operand)


def _preamble(machine: int) -> bytes:
    """Kill a process that uses another ABI, because its calls have other numbers."""
    check_arch = _op(_LOAD, _ARCH) + _op(_IF_EQUAL, _AUDIT_ARCH[machine], 1, 0) + _op(_RETURN, _KILL)
    return check_arch + _op(_LOAD, _NUMBER) + _op(_IF_AT_LEAST, _X32_CALLS, 0, 1) + _op(_RETURN, _KILL)


def _answer(number: int | None, action: int) -> bytes:
    return b"" if number is None else _op(_IF_EQUAL, number, 0, 1) + _op(_RETURN, action)


def _allow_unless(number: int, argument: int, test: int, operand: int) -> bytes:
    check = _op(_LOAD, argument) + _op(test, operand, 0, 1) + _op(_RETURN, _KILL) + _op(_RETURN, _ALLOW)
    return _op(_IF_EQUAL, number, 0, 4) + check
