"""The gate's side of the fork server: steps in, results out."""

import functools
import importlib.util
import io
import marshal
import signal
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from goldgate_contracts import values
from goldgate_contracts.evidence import Outcome
from goldgate_sandbox_gate.functions import inside
from goldgate_sandbox_gate.functions.inside import wire
from goldgate_sandbox_gate.functions.residents import run_on_resident
from goldgate_sandbox_gate.sandboxes.protocol import FILES, MEGABYTE, Command, Limits, SandboxError, Site
from goldgate_sandbox_gate.sandboxes.seccomp import traceless_filter

_START = f"import sys; sys.path[0] = '{FILES}/runner.zip'; import {inside.__name__}.server as s; s.serve()"
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1", "OPENBLAS_NUM_THREADS": "1"}
_SERVER_MEMORY_MB = 64
_SERVER_OUTPUT_MB = 256


class Step(NamedTuple):
    settings: Mapping[str, object]
    seconds: float


class StepResult(NamedTuple):
    code: int = 1
    seconds: float = 0
    report: bytes = b""
    log: str = ""
    stopped: Outcome | None = None
    """The limit that ended it."""


@dataclass(frozen=True)
class Batch:
    """What the steps of one sandbox share."""

    site: Site
    limits: Limits
    preload: Sequence[str] = ()
    probes: Sequence[str] = ()
    precompiled: str = ""
    """Tests that the server compiles once for all steps. That is a third of a candidate's cost."""
    hardened: bool = False
    log_bytes: int = 300

    def warm(self, steps: Sequence[Step], halt_at_timeout: bool = False) -> list[StepResult]:
        """Forks of one server. A step that needs more than a confined child may do is run cold instead."""
        results: list[StepResult] = []
        while len(results) < len(steps):
            pending = steps[len(results) :]
            for step, result in zip(pending, self._run(pending, True, halt_at_timeout), strict=False):
                escaped = result.code == -signal.SIGSYS or (self.hardened and result.report != wire.PASSED)
                results.append(self.cold(step) if escaped else result)
                if halt_at_timeout and results[-1].stopped == "timed_out":
                    return results
        return results

    def cold(self, step: Step) -> StepResult:
        """Unconfined, in a sandbox that runs nothing else."""
        return next(self._run([step], confined=False))

    def _run(self, steps: Sequence[Step], confined: bool, halt: bool = False) -> Iterator[StepResult]:
        # The server holds each step to the limits. These only catch what several processes do together.
        outer = replace(
            self.limits,
            seconds=30 + sum(wire.wall_seconds(step.seconds) + 1 for step in steps),
            memory_mb=self.limits.memory_mb + _SERVER_MEMORY_MB,
            output_mb=_SERVER_OUTPUT_MB,
        )
        frames = [wire.frame(dict(step.settings)) for step in steps]
        batch = {
            "sizes": [len(frame) for frame in frames],
            "seconds": [step.seconds for step in steps],
            "halt": halt,
            "filter": traceless_filter() if confined else b"",
            "python": list(self.site.python),
            "preload": list(self.preload),
            "probes": list(self.probes),
            "precompiled": self.precompiled if confined else "",
            "hardened": self.hardened,
            "log_bytes": self.log_bytes,
            "file_bytes": self.limits.output_mb * MEGABYTE,
            "memory_bytes": self.limits.memory_mb * MEGABYTE,
            "all_seconds": round(outer.seconds),
            "all_bytes": outer.output_mb * MEGABYTE,
        }
        stdin = b"".join([wire.frame(batch), *frames])
        argv = [*self.site.python, "-c", _START]
        command = Command(argv, outer, stdin, {"runner.zip": _runner()}, _ENVIRONMENT, as_init=True)
        if confined and self.site.local and (results := list(_results(run_on_resident(self.site.sandbox, command)))):
            yield from results
            return
        finished = self.site.sandbox.run(command)
        if finished.outcome == "failed":
            raise SandboxError(f"the fork server stopped: {finished.stderr.decode(errors='replace')[-500:].strip()}")
        yield from _results(finished.stdout)
        if finished.outcome != "passed":
            yield StepResult(stopped=finished.outcome)


def _results(output: bytes) -> Iterator[StepResult]:
    stream = io.BytesIO(output)
    while len(header := stream.read(wire.RESULT.size)) == wire.RESULT.size:
        code, seconds, report_size, log_size = wire.RESULT.unpack(header)
        report, log = stream.read(report_size), stream.read(log_size)
        if len(report) + len(log) < report_size + log_size:
            return
        text = log.decode(errors="replace").strip()
        yield StepResult(code, seconds, report, text, _limit(code, text))


def _limit(code: int, log: str) -> Outcome | None:
    if code == wire.TIMED_OUT:
        return "timed_out"
    if code == -signal.SIGXFSZ or (code and "[Errno 27] File too large" in log):
        return "output_limit"
    if code == -signal.SIGKILL or (code and log.endswith(wire.OUT_OF_MEMORY)):
        return "out_of_memory"
    return None


@functools.cache
def _runner() -> bytes:
    """The fork server as a zip to import from. Another version of Python skips the bytecode and reads the source."""
    modules = {f"{inside.__name__}.{file.stem}": file for file in Path(inside.__file__).parent.glob("*.py")}
    sources = {name: file.read_bytes() for name, file in (modules | {values.__name__: Path(values.__file__)}).items()}
    for package in "goldgate_contracts", "goldgate_sandbox_gate", "goldgate_sandbox_gate.functions":
        sources[f"{package}.__init__"] = b""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as bundle:
        for name, source in sources.items():
            path = name.replace(".", "/")
            unchecked_header = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)  # PEP 552
            bundle.writestr(f"{path}.py", source)
            bundle.writestr(f"{path}.pyc", unchecked_header + marshal.dumps(compile(source, f"{path}.py", "exec")))
    return archive.getvalue()
