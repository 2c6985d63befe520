"""What came of a run in a task's tree, and how its script reports that."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from goldgate_contracts.evidence import Outcome
from goldgate_sandbox_gate.running.repeating import Doubt

MARK = "@goldgate"
"""This begins each line that the script itself writes to standard error."""
KILLED = 137
"""The exit code that a shell gives for a command that was killed."""
REPORT_OF_A_KILL = re.compile(r"\b(Killed|Terminated|SIGKILL|SIGTERM)\b|\] node down: ")
"""This is how a shell, Python's subprocess module and pytest-xdist report a process that was killed."""


class CommandResult(NamedTuple):
    stopped: Outcome | None
    """Why the command did not start or did not end by itself, if so."""
    output: str
    exit_code: int = 1
    seconds: float = 0
    files: Mapping[str, bytes] = {}
    """The files that the script was to collect, if they were there."""
    doubt: Doubt | None = None
    log: str = ""
    """In a terminal task's containers, all that was printed. The output has nothing of the solution's."""
    shell: str = ""
    """If the run's files were kept, the command that opens a shell among them."""

    def text(self, name: str) -> str | None:
        return self.files[name].decode(errors="replace") if name in self.files else None


def handed_over(marked: bytes) -> tuple[bytes, dict[str, bytes]]:
    """Split what a script wrote to standard error into its notes and the files that it collected."""
    notes, *collected = re.split(rf"\n{MARK} file (.+)\n".encode(), marked)
    return notes, {name.decode(): content for name, content in zip(collected[::2], collected[1::2], strict=True)}
