"""Sends steps to the fork server, and reads one result for each."""

import io
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from goldgate_contracts.evidence import Outcome
from goldgate_sandbox_gate.inside import bridge, server, wire
from goldgate_sandbox_gate.running.repeating import Doubt, is_settled
from goldgate_sandbox_gate.running.residents import run_on_resident
from goldgate_sandbox_gate.running.shipping import pytest_archive, server_archive
from goldgate_sandbox_gate.sandboxes.protocol import FILES, IDLE_SECONDS, MEGABYTE, Command, Limits, SandboxError, Site
from goldgate_sandbox_gate.sandboxes.seccomp import traceless_filter

_SLOW_STANDARD_MODULES = ("asyncio", "typing", "unittest")
_SMALL_PACKAGES = {*sys.stdlib_module_names, "pytest", "goldgate_sandbox_gate"}
_ENVIRONMENT = {
    "PYTHONDONTWRITEBYTECODE": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",  # Otherwise each thread reserves 64 MB of the step's address space.
    "MPLBACKEND": "Agg",
    "LD_BIND_NOW": "1",  # Otherwise each fork looks up the same C functions again.
}
_SERVER_MEMORY_MB = 64
_LIBRARIES_MEMORY_MB = 1024
_SERVER_OUTPUT_MB = 256


def generous(seconds: float) -> float:
    """Return the limit under which a time-out must repeat. A short limit is tripled, and a long one gains a second."""
    return max(0.07, min(3 * seconds, seconds + 1))


@dataclass(frozen=True)
class Step:
    """One run of a solution, with a limit on its CPU time."""

    settings: Mapping[str, object]
    seconds: float
    settings_on_repeat: Mapping[str, object] = field(default_factory=dict)
    seconds_on_repeat: float | None = None
    last_try: bool = False
    """Whether it has run out of time before, and now has its generous limit."""
    doubts: tuple[Doubt, ...] = ()
    """What was doubtful in the endings of its earlier tries, apart from time."""
    calls: Sequence[bytes] = ()
    """For a replay, the frames that its process gets one at a time."""

    def repeated(self) -> "Step":
        seconds = self.seconds_on_repeat or generous(self.seconds)
        return Step({**self.settings, **self.settings_on_repeat}, seconds, last_try=True, doubts=self.doubts)


class StepResult(NamedTuple):
    code: int = 1
    seconds: float = 0
    report: bytes = b""
    log: str = ""
    stopped: Outcome | None = None
    """The limit that ended the step, if one did."""
    doubt: Doubt | None = None

    @property
    def report_lines(self) -> list[str]:
        """The whole lines of the report. A step that was stopped may have left its last line unfinished."""
        return self.report.decode(errors="replace").split("\n")[:-1]


@dataclass(frozen=True)
class Batch:
    """What the steps of one sandbox share. A limit or a kill counts only if it ends the step again."""

    site: Site
    limits: Limits
    preload: Sequence[str] = ()
    probes: Sequence[str | bytes] = ()
    precompiled: str = ""
    """Tests that the server compiles once for all steps, which saves a third of a candidate's cost."""
    hardened: bool = False
    log_bytes: int = 300
    overhead_seconds: float = 0
    """The time that a step needs whatever its solution does. It is added to each limit, and twice on the last try."""
    hash_seed: int = 0
    """Python reads it only when it starts, so each seed needs a server of its own."""
    resident_modules: Sequence[str] = ()
    """Standard modules that are worth a resident which has them already, because its batches are many and short."""
    tenant: str = ""
    """Batches share a resident sandbox only if this is the same for them."""
    starts_programs: bool = False
    """Whether a step may put another program in its own place."""
    reserved_mb: int = 0
    """The addresses that a step may reserve beyond its memory."""
    confined: bool = True
    """Steps that run only trusted tools, such as compilers, need no filter. They share a sandbox of their own."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Files that all unconfined steps can read."""

    def warm(self, steps: Sequence[Step], halt_at_timeout: bool = False) -> list[StepResult]:
        """Run the steps in forks of one server. With `halt_at_timeout`, those after a time-out get no result."""
        results: list[StepResult] = []
        while len(results) < len(steps):
            pending = steps[len(results) :]
            tried = list(zip(pending, self._run(pending, self.confined, halt=halt_at_timeout), strict=False))
            results += self._confirmed(tried)
            if halt_at_timeout and results[-1].stopped == "timed_out":
                break
        return results

    def once(self, steps: Sequence[Step]) -> list[StepResult]:
        """Run each step in a fork, and repeat none. Only a pass can be believed."""
        results: list[StepResult] = []
        while len(results) < len(steps):
            results += self._run(steps[len(results) :], self.confined)
        return results[: len(steps)]

    def cold(self, step: Step) -> StepResult:
        """Run the step unconfined, in a sandbox that runs nothing else."""
        result = next(self._run([step], confined=False))
        again = _next_try(step, result)
        return self.cold(again) if again else result

    def _confirmed(self, tried: Sequence[tuple[Step, StepResult]]) -> list[StepResult]:
        """Replace each result that the fork's confinement or the machine may have caused."""
        results = [result for _, result in tried]
        repeats: dict[int, Step] = {}
        for position, (step, result) in enumerate(tried):
            if result.code == -signal.SIGSYS:
                results[position] = self.cold(step)
            elif again := _next_try(step, result):
                repeats[position] = again
            elif result.doubt == "killed":  # A confined step cannot send a signal, even to itself.
                raise SandboxError("Something outside the sandbox keeps killing its processes.")
        for position, result in zip(repeats, self.warm(list(repeats.values())), strict=True):
            results[position] = result
        return results

    def _run(self, steps: Sequence[Step], confined: bool, halt: bool = False) -> Iterator[StepResult]:
        command = self._command(steps, confined, halt)
        if confined and self.site.local:
            results = list(_results(run_on_resident(self.site.sandbox, command)))
            if results:
                yield from results
                return
        finished = self.site.sandbox.run(command)
        if finished.outcome == "failed":
            raise SandboxError(f"The fork server stopped: {finished.stderr.decode(errors='replace')[-500:].strip()}")
        for result in _results(finished.stdout):
            killed_at_limit = result.doubt == "killed" and finished.outcome == "out_of_memory"
            yield result._replace(doubt="out_of_memory") if killed_at_limit else result
        if finished.outcome != "passed":
            yield StepResult(stopped=finished.outcome, doubt=finished.outcome)

    def _command(self, steps: Sequence[Step], confined: bool, halt: bool) -> Command:
        seconds = [step.seconds + self.overhead_seconds * (2 if step.last_try else 1) for step in steps]
        slow_modules = list(filter(_is_slow_to_import, self.preload))
        has_libraries = not all(module.partition(".")[0] in sys.stdlib_module_names for module in slow_modules)
        if not has_libraries:  # With libraries, a resident for the bridge would have to import those again.
            slow_modules += filter(_is_bridge, self.preload)
        if confined:
            slow_modules = [name for name in slow_modules if name not in self.resident_modules]
            slow_modules += self.resident_modules
        # A data set can need hundreds of mixes of libraries, and a resident for each is too large to keep for long.
        is_small = all(module.partition(".")[0] in _SMALL_PACKAGES for module in slow_modules)
        idle_seconds = self.site.idle_seconds if is_small else IDLE_SECONDS
        # The server holds each step to its limits. These outer ones only catch what several processes do together.
        outer = replace(
            self.limits,
            seconds=30 + sum(wire.MAX_STRETCH * wire.wall_seconds(limit) + 1 for limit in seconds),
            memory_mb=self.limits.memory_mb + _SERVER_MEMORY_MB + (_LIBRARIES_MEMORY_MB if has_libraries else 0),
            output_mb=_SERVER_OUTPUT_MB,
        )
        frames = [wire.frame({**step.settings, "last_try": step.last_try}) for step in steps]
        calls = [b"".join(step.calls) for step in steps]
        # Copying pytest in costs as much as a few steps, so only a batch that mentions it gets it.
        uses_pytest = not self.starts_programs and any(
            b"pytest" in text for text in [*frames, *map(str.encode, self.preload)]
        )
        libraries = {"pytest.zip": pytest_archive()} if uses_pytest else {}
        library_paths = [f"{FILES}/{name}" for name in libraries]
        batch = {
            "libraries": library_paths,
            "sizes": [len(frame) for frame in frames],
            "call_sizes": [list(map(len, step.calls)) for step in steps],
            "seconds": seconds,
            "halt": halt,
            "filter": traceless_filter(self.starts_programs) if confined else b"",
            "python": list(self.site.toolchain),
            "preload": list(self.preload),
            "probes": list(self.probes),
            "precompiled": self.precompiled if confined else "",
            "hardened": self.hardened,
            "log_bytes": self.log_bytes,
            "file_bytes": self.limits.output_mb * MEGABYTE,
            "memory_bytes": (self.limits.memory_mb + self.reserved_mb) * MEGABYTE,
            "all_seconds": round(outer.seconds),
            "all_bytes": outer.output_mb * MEGABYTE,
        }
        return Command(
            argv=[*self.site.toolchain, "-c", _start(library_paths, slow_modules, idle_seconds)],
            limits=outer,
            stdin=b"".join([wire.frame(batch), *(part for pair in zip(frames, calls, strict=True) for part in pair)]),
            files={"runner.zip": server_archive(), **libraries, **self.files},
            env={
                **_ENVIRONMENT,
                "PYTHONHASHSEED": str(self.hash_seed),
                **({"TENANT": self.tenant} if self.tenant else {}),
            },
            as_init=True,
        )


def _start(libraries: list[str], modules: list[str], idle_seconds: int) -> str:
    """Return the program that starts the server. Batches share a resident sandbox only if this is the same for them.

    Our libraries come last in the path, so that an environment's own pytest is used if it has one.
    """
    paths = f"sys.path[0] = '{FILES}/runner.zip'; sys.path += {libraries!r}"
    return f"import sys; {paths}; import {server.__name__} as server; server.serve({modules!r}, {idle_seconds})"


def _is_slow_to_import(module: str) -> bool:
    """Say whether the module costs as much as several steps, so that it is worth a resident that has it already."""
    package = module.partition(".")[0]
    return not _is_bridge(module) and (package in _SLOW_STANDARD_MODULES or package not in sys.stdlib_module_names)


def _is_bridge(module: str) -> bool:
    return module.startswith(bridge.__name__)


def _next_try(step: Step, result: StepResult) -> Step | None:
    """Return the step to run in this one's place, or None if the result stands."""
    if result.stopped == "timed_out" or result.code == wire.PROBE_TIMED_OUT:
        return None if step.last_try else step.repeated()
    if result.doubt and not is_settled(result.doubt, step.doubts):
        return replace(step, doubts=(*step.doubts, result.doubt))
    return None


def _results(output: bytes) -> Iterator[StepResult]:
    stream = io.BytesIO(output)
    while len(header := stream.read(wire.RESULT.size)) == wire.RESULT.size:
        code, seconds, started_others, report_size, log_size = wire.RESULT.unpack(header)
        report, log = stream.read(report_size), stream.read(log_size)
        if len(report) + len(log) < report_size + log_size:
            return
        if code == wire.STARVED:
            raise SandboxError("The machine is so busy that a run got almost no CPU time.")
        text = log.decode(errors="replace").strip()
        result = StepResult(code, seconds, report, text, _limit_reached(code, text))
        yield result._replace(doubt=_doubt(result, started_others))


def _doubt(result: StepResult, started_others: bool) -> Doubt | None:
    if result.code == -signal.SIGKILL:
        return "killed"
    if result.stopped:
        return result.stopped
    if result.code < 0:
        return "signalled"
    passed = result.code == 0 or result.report.startswith(wire.PASSED)
    return "lost_a_process" if started_others and not passed else None


def _limit_reached(code: int, log: str) -> Outcome | None:
    if code == wire.TIMED_OUT:
        return "timed_out"
    if code == -signal.SIGXFSZ or (code and "[Errno 27] File too large" in log):
        return "output_limit"
    if code == -signal.SIGKILL or (code and log.endswith(wire.OUT_OF_MEMORY)):
        return "out_of_memory"
    return None
