"""Grades a sample for a program task. Each test gets a fresh process and a fresh folder."""

import resource
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from goldgate_sandbox_gate.graders.programs import PROGRAM_GRADERS
from goldgate_sandbox_gate.graders.programs.grading import Case, Grading
from goldgate_sandbox_gate.inside import wire
from goldgate_sandbox_gate.standalone import CannotGradeError, confinement, processes
from goldgate_sandbox_gate.standalone.kinds import program_process
from goldgate_sandbox_gate.toolchains.compilers import compile_all
from goldgate_sandbox_gate.toolchains.compilers.protocol import Build, Ending, Launch, Program, Source

_COMPILING_SECONDS = 120
_PYTHON_START_UP_SECONDS = 0.2
_LOG_BYTES = 1000
_KEPT_BUILDS = 256


def objection(task: dict[str, Any], sample: dict[str, Any]) -> str:
    confinement.warn_if_exposed()
    own = PROGRAM_GRADERS[task["grader"]](**task["settings"])
    text = sample.get("solution") or sample.get("completion") or ""
    language = sample.get("language") or task["language"] or "python"
    checker = None
    if task["checker"]:
        checker_language, checker_text, files, _ = task["checker"]
        checker = Source(checker_language, checker_text, tuple(map(tuple, files)))
    cases = [Case(number, *test) for number, test in enumerate(task["tests"], start=1)]
    for grader in own.graders_to_satisfy():
        (program,) = _MACHINE.compile([grader.source(language, text)])
        verdict = Grading(grader, _MACHINE, checker, task["checker_arguments"]).grade(program, cases, grader.seconds)
        if verdict.gap:
            raise CannotGradeError(verdict.gap)
        if verdict.outcome != "passed":
            return verdict.log
    return ""


class _LocalMachine:
    def __init__(self) -> None:
        self._builder = _LocalBuilder()

    def compile(self, sources: Sequence[Source]) -> list[Program]:
        return compile_all(sources, self._builder)

    def run(
        self, launches: Sequence[Launch], seconds: float, seed: int = 0, by_author: bool = False
    ) -> Iterator[Ending]:
        """A time-out counts only when it repeats."""
        for launch in launches:
            ending = _run(launch, seconds)
            yield _run(launch, seconds) if ending.stopped else ending


class _LocalBuilder:
    shared_folder = "."

    def __init__(self) -> None:
        self._builds: dict[Source, Build] = {}

    def run(self, launches: Sequence[Launch], shared: Mapping[str, bytes] = {}) -> list[Ending]:
        return [_run(launch.given("", files=shared), _COMPILING_SECONDS) for launch in launches]

    def once(self, sources: Sequence[Source], build: Callable[[Sequence[Source]], list[Build]]) -> list[Build]:
        if len(self._builds) > _KEPT_BUILDS:
            self._builds.clear()
        if new := [source for source in sources if source not in self._builds]:
            self._builds.update(zip(new, build(new), strict=True))
        return [self._builds[source] for source in sources]

    def has(self, source: Source) -> bool:
        return source in self._builds


def _run(launch: Launch, seconds: float) -> Ending:
    seconds += launch.start_up_seconds + _PYTHON_START_UP_SECONDS
    step = wire.frame({**launch._asdict(), "files": dict(launch.files), "seconds": seconds})
    used_before = _seconds_of_children()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        env = {"TMPDIR": folder, "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}
        output = processes.run(confinement.command_for(program_process, folder), step, wire.wall_seconds(seconds), env)
    used = _seconds_of_children() - used_before
    if output.code is None or used > seconds:
        return Ending(wire.TIMED_OUT, stopped="timed_out")
    return Ending(output.code, output.stdout, output.stderr[-_LOG_BYTES:].decode(errors="replace").strip(), used)


def _seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


_MACHINE = _LocalMachine()
