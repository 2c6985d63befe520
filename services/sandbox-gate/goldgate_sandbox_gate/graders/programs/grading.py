"""Grades programs on a task's tests. A machine runs them, and is given no expected output but for the checker."""

import functools
import re
import signal
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from goldgate_sandbox_gate.graders.imports import libraries_not_found, missing_libraries
from goldgate_sandbox_gate.graders.programs.grader import ProgramGrader
from goldgate_sandbox_gate.inside import wire
from goldgate_sandbox_gate.toolchains.compilers.protocol import Ending, Launch, Program, Source, encoded
from goldgate_sandbox_gate.toolchains.compilers.python import PYTHON_2

AUTHOR_SECONDS = 30
"""The CPU time that a checker, a validator or a generator may take on one input."""
AUTHOR_ACCEPTS = (0, 42)
_PYTHON_2_NAME = re.compile(r"^NameError: name '(raw_input|xrange|unichr|basestring)' is not defined\Z", re.MULTILINE)
_UNCAUGHT = re.compile(r"""^Exception in thread "main" ([\w.$]+)|^terminate called after .* of '(.+)'""", re.MULTILINE)
_LIMITS = {"timed_out": "ran out of time", "out_of_memory": "ran out of memory", "output_limit": "printed too much"}


class Machine(Protocol):
    def compile(self, sources: Sequence[Source]) -> list[Program]: ...

    def run(
        self, launches: Sequence[Launch], seconds: float, seed: int = 0, by_author: bool = False
    ) -> Iterator[Ending]:
        """Run one program several times, each with this much CPU time. An author's never runs where a solution does."""


class Case(NamedTuple):
    number: int
    """The test's position in the task, counted from 1."""
    input: str
    output: str


class Verdict(NamedTuple):
    outcome: Literal["passed", "failed", "timed_out", "out_of_memory", "output_limit", "did_not_apply", "grader_failed"]
    log: str = ""
    gap: str = ""
    credit: float | None = None
    lacks_tool: bool = False
    """Whether the gap is a compiler or a checker that cannot run, which is no doing of the solution's."""


@dataclass(frozen=True)
class Grading:
    grader: ProgramGrader
    machine: Machine
    checker: Source | None = None
    checker_arguments: Sequence[str] = ()

    def endings(self, program: Program, inputs: Iterable[str], seconds: float, seed: int = 0) -> Iterator[Ending]:
        """Run the program on each input, as the caller asks for the endings. One that did not compile has none."""
        launches = [] if build_failure(program) else list(map(program.launch.given, inputs))
        return self.machine.run(launches, min(seconds, self.grader.seconds), seed)

    def grade(self, program: Program, cases: Sequence[Case], seconds: float, seed: int = 0) -> Verdict:
        endings = self.endings(program, (case.input for case in cases), seconds, seed)
        return self.verdict(program, cases, endings, with_credit=seconds >= self.grader.seconds)

    def verdict(
        self, program: Program, cases: Sequence[Case], endings: Iterator[Ending], with_credit: bool = False
    ) -> Verdict:
        """Return the first failure. Only partial credit needs the endings that follow it."""
        if failure := build_failure(program):
            return failure
        with_credit = with_credit and self.grader.gives_credit and not self.grader.hardened
        failures: list[Verdict] = []
        for case, ending in zip(cases, endings, strict=False):
            if failure := self.failure(program, case, ending):
                if failure.gap or not with_credit:
                    return failure
                failures.append(failure)
                if failure.outcome == "timed_out" and self.grader.time_out_forfeits_credit:
                    return failures[0]._replace(credit=0)
        return failures[0]._replace(credit=(len(cases) - len(failures)) / len(cases)) if failures else Verdict("passed")

    def failure(self, program: Program, case: Case, ending: Ending) -> Verdict | None:
        """Say why this run fails the test, if it does."""
        test = f"Test {case.number}"
        if ending.stopped:
            return Verdict(ending.stopped, f"{test}: it {_LIMITS[ending.stopped]}.")
        if gap := gap_behind(ending):
            return Verdict("grader_failed", f"{test}: {_last_line(ending.log)}", gap)
        if not self.grader.ended_well(program.source, ending):
            return Verdict("failed", f"{test}: {_how_it_ended(ending)}")
        if self._compiled_checker:
            return self._checkers_objection(self._compiled_checker, case, ending.text)
        if self.grader.accepts(ending.text, case.output):
            return None
        return Verdict("failed", f"{test}: {_first_difference(ending.text, case.output, self.grader)}.")

    @functools.cached_property
    def _compiled_checker(self) -> Program | None:
        return self.machine.compile([self.checker])[0] if self.checker and self.grader.uses_checker else None

    def _checkers_objection(self, checker: Program, case: Case, output: str) -> Verdict | None:
        if not (gap := author_gap(checker)):
            files = {"judge/input": encoded(case.input), "judge/answer": encoded(case.output), "feedback/.empty": b""}
            stated = self.checker_arguments or self.grader.checker_arguments
            launch = checker.launch.given(output, ["judge/input", "judge/answer", "feedback/", *stated], files)
            (ending,) = self.machine.run([launch], AUTHOR_SECONDS, by_author=True)
            if ending.code in AUTHOR_ACCEPTS:
                return None
            if not (gap := author_gap(checker, ending)):
                return Verdict("failed", f"Test {case.number}: the checker rejects the output {_quoted(output)}.")
        return Verdict("grader_failed", gap=f"The task's checker cannot run. {gap}", lacks_tool=True)


def build_failure(program: Program) -> Verdict | None:
    if program.build.gap:
        return Verdict("grader_failed", program.build.gap, program.build.gap, lacks_tool=program.build.lacks_tool)
    return Verdict("did_not_apply", f"It does not compile: {program.build.error}") if program.build.error else None


def gap_behind(ending: Ending) -> str:
    """Name what goldgate lacks, if that is why the run failed."""
    if ending.code != wire.UNCAUGHT_ERROR:
        return ""
    if libraries := libraries_not_found(ending.log):
        return missing_libraries(libraries)
    return PYTHON_2 if _PYTHON_2_NAME.search(ending.log) else ""


def author_gap(program: Program, ending: Ending | None = None) -> str:
    """Say why an author's program gave no answer, if it gave none."""
    if failure := build_failure(program):
        return failure.log
    if ending and ending.stopped:
        return f"It {_LIMITS[ending.stopped]}."
    return gap_behind(ending) if ending else ""


def crash_name(ending: Ending) -> str:
    """Name the error or the signal, and leave out all that could differ between two runs."""
    if ending.code == wire.UNCAUGHT_ERROR and (errors := re.findall(r"^(\w+)(?::|$)", ending.log, re.MULTILINE)):
        return str(errors[-1])
    if uncaught := _UNCAUGHT.search(ending.log):
        return uncaught[1] or uncaught[2]
    return signal.Signals(-ending.code).name if -signal.SIGRTMIN < ending.code < 0 else f"exit code {ending.code}"


def _how_it_ended(ending: Ending) -> str:
    if ending.code == 0:
        return "it exited before the tests ended."
    if ending.code == wire.UNCAUGHT_ERROR:
        return f"it raised {_last_line(ending.log)}"
    said = _last_line(ending.log) if "Assertion `" in ending.log else ""
    return f"it ended with {crash_name(ending)}. {said}".strip()


def _last_line(log: str) -> str:
    return log.strip().rpartition("\n")[2][:200]


def _first_difference(output: str, expected: str, grader: ProgramGrader) -> str:
    found, wanted = output.split(), expected.split()
    for position, (token, right) in enumerate(zip(found, wanted, strict=False), start=1):
        if token != right and not grader.is_same_answer(token, right):
            return f"token {position} of the output is {_quoted(token)}, and {_quoted(right)} is expected"
    if len(found) != len(wanted):
        return f"the output ends after token {len(found)}, and the expected one after token {len(wanted)}"
    return "the output differs from the expected one in its spaces, its line breaks or its rounding"


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:60]}…")
