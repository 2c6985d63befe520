"""The fork server, which runs a batch of steps, each in a child process of its own.

No step can affect the next. A child may make only system calls that leave no trace but files, which are removed after
it. It is killed at any other call, and the sandbox-gate then gives that step a sandbox to itself. The server never
reads a step or a report, so no child inherits another's. Each step is moved into a file of its own before its child
exists, so a child that dies early cannot leave its step to the next one.

The input is the batch and then each step, with its calls if it is a replay, all as marshalled frames. The output has,
for each step, a header, the step's report and its log.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import ctypes
import gc
import os
import resource
import stat
import struct
import sys

from goldgate_sandbox_gate.inside import (
    calls,
    contracts,
    programs,
    recording,
    resident,
    screening,
    transcripts,
    waiting,
    whole_programs,
    wire,
)
from goldgate_sandbox_gate.inside.graders import HARNESSES, hardened
from goldgate_sandbox_gate.inside.relay import Relay
from goldgate_sandbox_gate.inside.scratch import Scratch
from goldgate_sandbox_gate.inside.wire import Frame

_PR_SET_DUMPABLE, _PR_SET_SECCOMP, _PR_SET_CHILD_SUBREAPER, _SECCOMP_MODE_FILTER = 4, 22, 36, 2
_MAX_PRELOADING_SECONDS = 300
_libc = ctypes.CDLL(None, use_errno=True)
_prctl = _libc.prctl


def serve(slow_modules: list[str], idle_seconds: int) -> None:
    if os.getpid() != 1:
        sys.exit("The fork server kills every other process, so it runs only as process 1 of a sandbox.")
    _prctl(_PR_SET_DUMPABLE, 0)  # This closes this process's memory and descriptors to its children.
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)  # Process 1 receives only the signals that it handles.
    scratch = Scratch()
    results = os.dup(1)
    os.dup2(2, 1)
    compile("", "", "exec")  # The first call builds the syntax tree's types, at twice the cost of a run.
    _signal.signal(_signal.SIGALRM, lambda *_: os._exit(1))
    _signal.alarm(_MAX_PRELOADING_SECONDS)
    _preload(slow_modules)
    _signal.alarm(0)
    _signal.signal(_signal.SIGALRM, _signal.SIG_DFL)
    gc.freeze()
    if stat.S_ISSOCK(os.fstat(0).st_mode):
        os.close(results)
        resident.serve_batches(lambda results: _serve_batch(results, scratch), lambda: _restore(scratch), idle_seconds)
    else:
        _serve_batch(results, scratch)
    os._exit(0)


def _restore(scratch: Scratch) -> bool:
    _clear_up()
    return scratch.empty()


def _serve_batch(results: int, scratch: Scratch) -> None:
    batch = wire.read_frame(0)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    if os.getpid() != 1:  # In a resident sandbox, nothing outside limits a batch's time and output.
        _signal.alarm(batch["all_seconds"])
        resource.setrlimit(resource.RLIMIT_FSIZE, (batch["all_bytes"],) * 2)
    _warm_up(batch)
    scratch.empty()  # A package may have written its settings when it was imported.
    for seconds, size, call_sizes in zip(batch["seconds"], batch["sizes"], batch["call_sizes"]):  # noqa: B905
        step = _next_step(size)
        relay = Relay(_next_step(sum(call_sizes)), call_sizes) if call_sizes else None
        report = relay.answers if relay else os.open("/tmp", os.O_TMPFILE | os.O_RDWR | os.O_APPEND)
        log = os.open("/tmp", os.O_TMPFILE | os.O_RDWR | os.O_APPEND)
        child = os.fork()
        if child == 0:
            os.close(results)
            os.dup2(step, 0)
            os.close(step)
            _be_child(batch, report, log, relay.childs_pipes() if relay else None)
        os.close(step)
        timer = waiting.Timer(child, seconds, is_confined=bool(batch["filter"]))
        cut_short = relay.run(timer) if relay else timer.wait_for_exit()
        _kill_the_rest()
        _, status, usage = os.wait4(child, 0)
        code = os.waitstatus_to_exitcode(status) if cut_short is None else cut_short
        if -_signal.SIGSYS in _clear_up():  # The filter has killed the hardened grader's process for the solution.
            code = -_signal.SIGSYS
        ending = code, usage.ru_utime + usage.ru_stime, _newest_process() != child
        _send(results, ending, report, log, batch["log_bytes"])
        if not scratch.empty():
            break  # The sandbox-gate gives the remaining steps a new sandbox.
        if batch["halt"] and code in (wire.TIMED_OUT, -_signal.SIGSYS):
            break


def _next_step(size: int) -> int:
    """Move the next step from standard input to a new file. The kernel copies it, so this process never holds it."""
    step = os.open("/tmp", os.O_TMPFILE | os.O_RDWR)
    from_pipe = stat.S_ISFIFO(os.fstat(0).st_mode)
    while size:
        if from_pipe:  # Docker feeds a pipe, which sendfile does not read, and Python 3.9 has no os.splice.
            moved = _libc.splice(0, None, step, None, ctypes.c_size_t(size), 0)
        else:
            moved = os.sendfile(step, 0, None, size)
        if moved <= 0:
            raise OSError(ctypes.get_errno(), "a step could not be read whole")
        size -= moved
    os.lseek(step, 0, os.SEEK_SET)
    return step


def _preload(modules: list[str]) -> None:
    for module in modules:
        package, _, name = module.rpartition(".")
        try:  # noqa: SIM105
            __import__(package or name, fromlist=[name] if package else [])  # It may be a function, and no module.
        except (Exception, SystemExit):  # The step that needs it will report this.
            pass


def _warm_up(batch: Frame) -> None:
    _preload(batch["preload"])
    batch["probes"] = calls.compiled(batch["probes"])
    batch["precompiled"] = compile(batch["precompiled"], programs.TESTS, "exec", dont_inherit=True)
    batch["filter"] = _Filter(batch["filter"]) if batch["filter"] else None
    batch["memory_bytes"] += _address_space()  # What was preloaded does not count against a step.
    sys.stdout.flush()
    gc.freeze()


def _address_space() -> int:
    with open("/proc/self/statm", "rb") as sizes:  # noqa: PTH123
        return int(sizes.read().split()[0]) * resource.getpagesize()


def _be_child(batch: Frame, report: int, log: int, pipes: tuple[int, int] | None) -> None:
    try:
        os.dup2(log, 1)
        os.dup2(log, 2)
        _signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (batch["file_bytes"],) * 2)
        resource.setrlimit(resource.RLIMIT_AS, (batch["memory_bytes"],) * 2)

        def confine() -> None:
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            if batch["filter"]:
                batch["filter"].install()

        # It is forked before the step is read, so that the solution's process never holds the tests or gold.
        solution = hardened.start_solution(confine, report) if batch["hardened"] else None
        step = wire.read_frame(0)
        if step["action"] == "grade" and not solution:
            HARNESSES[step["harness"]].write_files(step)
        confine()
        for generator in "random", "numpy.random":  # Otherwise every fork would draw the same numbers.
            if generator in sys.modules:
                sys.modules[generator].seed(step["seed"])
        if solution:
            hardened.grade(step, solution, report)
        elif pipes:
            transcripts.replay(step, *pipes)
        elif step["action"] == "grade":
            HARNESSES[step["harness"]].grade(step, batch, report)
        elif step["action"] == "screen":
            screening.screen(step, report)
        elif step["action"] == "run_program":
            whole_programs.run(step, report)
        elif step["action"] == "record":
            recording.record(step, report)
        elif step["action"] == "list_breaches":
            contracts.list_breaches(step, report)
        elif step["action"] == "observe_each":
            calls.observe_each(step, batch["probes"], report)
        else:
            calls.observe(step, batch["probes"], report)
    except BaseException as error:
        programs.print_error(error, {})
    finally:
        programs.exit_process(1)


class _Filter:
    """A system call filter. The server prepares it, because a child would copy every page that the work touches."""

    def __init__(self, program: bytes) -> None:
        self._instructions = ctypes.create_string_buffer(program, len(program))
        self._header = struct.pack("HP", len(program) // 8, ctypes.addressof(self._instructions))

    def install(self) -> None:
        if _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, self._header) != 0:
            raise OSError("The kernel refused the system call filter.")


def _kill_the_rest() -> None:
    try:  # noqa: SIM105
        os.kill(-1, _signal.SIGKILL)  # This reaches every process in the sandbox but this one and process 1.
    except ProcessLookupError:
        pass


def _clear_up() -> set[int]:
    """Kill and collect what a step has left running, and return the exit codes."""
    _kill_the_rest()
    codes = set()
    try:
        while True:
            codes.add(os.waitstatus_to_exitcode(os.wait()[1]))
    except ChildProcessError:
        return codes


def _newest_process() -> int:
    load = os.open("/proc/loadavg", os.O_RDONLY)  # A buffered file would touch many pages that a fork has shared.
    try:
        return int(os.read(load, 256).split()[-1])
    finally:
        os.close(load)


def _send(results: int, ending: tuple[int, float, bool], report: int, log: int, log_bytes: int) -> None:
    report_size, log_size = os.fstat(report).st_size, os.fstat(log).st_size
    spans = (report, 0, report_size), (log, max(log_size - log_bytes, 0), log_size)
    os.write(results, wire.RESULT.pack(*ending, *(end - start for _, start, end in spans)))
    for file, start, end in spans:
        while start < end:
            start += os.sendfile(results, file, start, end - start)
        os.close(file)
