"""What the graders of program tasks share, and the rules that their hardened forms add."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from goldgate_sandbox_gate.inside import wire
from goldgate_sandbox_gate.toolchains.compilers.protocol import Ending, Source

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_INTEGER = re.compile(r"[-+]?\d+", re.ASCII)
_LIBRARY_IMPORTS = {"np": "import numpy as np", "pd": "import pandas as pd"}
_MAX_ABSOLUTE_ROUNDING, _MAX_RELATIVE_ROUNDING = 1e-3, 1e-5


@dataclass(frozen=True)
class ProgramGrader(ABC):
    """Decides on one run of a program. The fields are the task's."""

    time_limit: float | None = None
    tolerance: float = 0
    flags: Sequence[str] = ()
    test_code: str = ""
    hardened: bool = False

    default_seconds: ClassVar[float] = 5
    uses_stated_limit: ClassVar[bool] = False
    """Whether the row's time limit counts."""
    uses_checker: ClassVar[bool] = False
    gives_credit: ClassVar[bool] = False
    """Whether the reward is the share of the counted tests that pass."""
    time_out_forfeits_credit: ClassVar[bool] = False
    swallows_system_exit: ClassVar[bool] = False
    preamble: ClassVar[str] = ""
    preamble_libraries: ClassVar[Sequence[str]] = ()
    """The short names of the libraries that the preamble imports. A program gets one only if it uses the name."""

    @property
    def seconds(self) -> float:
        """The CPU time that each test may take."""
        return (self.uses_stated_limit and self.time_limit) or self.default_seconds

    @property
    def checker_arguments(self) -> Sequence[str]:
        return ()

    def harden(self, excused: Mapping[str, str] = {}) -> "ProgramGrader":
        return replace(self, hardened=True)

    def graders_to_satisfy(self) -> list["ProgramGrader"]:
        """A hardened verdict needs a pass under each of these. The hardened comparison includes the own one."""
        return [self.harden()]

    def source(self, language: str, text: str) -> Source:
        """Return the program that runs for a solution."""
        if language != "python":
            return Source(language, text)
        used = [name for name in self.preamble_libraries if re.search(rf"(?<![\w.]){name}\.", text)]
        libraries = [_LIBRARY_IMPORTS[name] for name in used if not re.search(rf"\b{name}\s*[=,]", text)]
        return Source(language, text, preamble="\n".join([self.preamble, *libraries]))

    def ended_well(self, source: Source, ending: Ending) -> bool:
        if self.swallows_system_exit and source.language == "python" and not self.hardened:
            return ending.code >= 0 and ending.code != wire.UNCAUGHT_ERROR
        return ending.code == 0

    def accepts(self, output: str, expected: str) -> bool:
        if not self.matches(output, expected):
            return False
        return not self.hardened or tokens_match(output, expected, self.is_same_answer)

    @abstractmethod
    def matches(self, output: str, expected: str) -> bool:
        """Compare as the trainer or the judge does, holes included."""

    def is_same_answer(self, token: str, expected: str) -> bool:
        """Say whether two tokens that differ are one answer. This only ever narrows what `matches` has accepted."""
        found, wanted = number(token), number(expected)
        if found is None or wanted is None or (_INTEGER.fullmatch(token) and _INTEGER.fullmatch(expected)):
            return False
        relative = 0 if _INTEGER.fullmatch(expected) else _MAX_RELATIVE_ROUNDING
        return abs(found - wanted) <= max(_MAX_ABSOLUTE_ROUNDING, relative * abs(wanted))


def tokens_match(output: str, expected: str, is_same: Callable[[str, str], bool]) -> bool:
    """Compare all tokens in order. `is_same` decides on those that differ as text."""
    if output == expected:
        return True
    found, wanted = output.split(), expected.split()
    return len(found) == len(wanted) and all(a == b or is_same(a, b) for a, b in zip(found, wanted, strict=True))


def number(token: str) -> float | None:
    """Return the value of a finite number in decimal notation."""
    value = float(token) if _NUMBER.fullmatch(token) else None
    return None if value in (float("inf"), float("-inf")) else value
