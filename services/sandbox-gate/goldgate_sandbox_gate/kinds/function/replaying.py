"""Accepts a solution that answers a task's calls as one did that the hardened grader has accepted.

`inside/transcripts.py` explains why that is the same verdict.
"""

import re
from typing import NamedTuple

from goldgate_infra.purity import only_computes
from goldgate_sandbox_gate.graders.function import FunctionGrader
from goldgate_sandbox_gate.graders.interface import Interface
from goldgate_sandbox_gate.inside import transcripts, wire
from goldgate_sandbox_gate.running.batches import Step, StepResult

LOG_BYTES = 8000
"""The log must have room for the solution's names."""
_MAX_ACCEPTED = 16
_COLLECTED_AS_A_TEST = re.compile(r"test", re.IGNORECASE)


class _Calls(NamedTuple):
    names: tuple[str, ...]
    with_messages: bool
    frames: tuple[bytes, ...]


class Replayer:
    def __init__(self, grader: FunctionGrader, interface: Interface) -> None:
        self._problem = grader.task.problem
        self._harness = grader.command()
        self._words = frozenset(interface["words"])
        run_with_tests = self._problem.starter, *interface["imports"], grader.test_code
        self.is_possible = not interface["variables"] and only_computes(*run_with_tests)
        self._calls: _Calls | None = None
        self._accepted: set[bytes] = set()

    def learn(self, report: bytes) -> None:
        """Keep the transcript of a hardened run that passed. The tests' process wrote it, and not the solution's.

        The first one fixes the calls. Later ones add other right answers to them, such as 2 in place of 2.0.
        """
        if not (transcript := report.removeprefix(wire.PASSED).decode()) or len(self._accepted) >= _MAX_ACCEPTED:
            return
        heading, answers, *frames = transcript.split("\n")
        with_messages, *names = heading.split()
        calls = _Calls(tuple(names), with_messages == "1", (*map(bytes.fromhex, frames), transcripts.END))
        self._calls = self._calls or calls
        if calls == self._calls:
            self._accepted.add(bytes.fromhex(answers))

    def step(self, source: str, seconds: float) -> Step | None:
        if not (calls := self._calls):
            return None
        settings = {
            "action": "replay",
            "harness": self._harness,
            "source": self._problem.program(source),
            "names": calls.names,
            "with_messages": calls.with_messages,
            "seed": 0,
        }
        return Step(settings, seconds, calls=calls.frames)

    def accepts(self, result: StepResult) -> bool:
        return result.code == 0 and result.report in self._accepted

    def could_disturb_tests(self, source: str, result: StepResult) -> bool:
        """Say whether the own grader may fail a right solution, because it shares a namespace with the tests."""
        _, marker, listed = f"\n{result.log}".rpartition(transcripts.NAMES)
        if not (marker and self._calls and only_computes(source)):
            return True
        names = set(listed.split()).difference(self._calls.names)
        own_names = names if "import *" in source else [name for name in names if name in source]
        return any(_COLLECTED_AS_A_TEST.match(name) or name in self._words for name in own_names)
