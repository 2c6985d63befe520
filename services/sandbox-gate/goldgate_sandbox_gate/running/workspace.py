"""Runs a script, and then a command, in a fresh copy of a task's tree."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from goldgate_contracts.evidence import Outcome
from goldgate_sandbox_gate.environments.building import Archives
from goldgate_sandbox_gate.running.repeating import Doubt, is_settled
from goldgate_sandbox_gate.running.scripts import MARK, Script, argument
from goldgate_sandbox_gate.sandboxes.protocol import FILES, Command, Limits, SandboxError, Site

_GENEROUS_FACTOR = 2
_SHELL_CODE_OF_A_KILL = 137
_REPORT_OF_A_KILL = re.compile(r"\b(Killed|Terminated|SIGKILL|SIGTERM)\b|\] node down: ")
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

    def text(self, name: str) -> str | None:
        return self.files[name].decode(errors="replace") if name in self.files else None


@dataclass(frozen=True)
class Workspace:
    """Where a task's runs happen. The `seconds` of its limits are gold's, and every other run brings its own."""

    site: Site
    limits: Limits
    archives: Archives

    def run(self, script: Script, command: str, seconds: float) -> CommandResult:
        """A limit or a kill counts only if it ends the run again. After a time-out the run gets more time."""
        doubts: list[Doubt] = []
        while True:
            result = self._run_once(script, command, _GENEROUS_FACTOR * seconds if "timed_out" in doubts else seconds)
            if not result.doubt or is_settled(result.doubt, doubts):
                return result
            doubts.append(result.doubt)

    def _run_once(self, script: Script, command: str, seconds: float) -> CommandResult:
        task = script.task
        lines = [
            script.text(self.site.root),
            f"echo {MARK} started >&9",
            f"( {command}\n) 9>&- </dev/null",
            f"echo {MARK} exit $? >&9",
            "times >&9",
            *(f"hand_over {shlex.quote(name)} {argument(path)}" for name, path in script.collected.items()),
            "exit 0",
        ]
        archives = {key: self.archives(key) for key in script.archives}
        finished = self.site.sandbox.run(
            Command(
                argv=["bash" if task.prelude else "sh", f"{FILES}/run.sh"],
                limits=replace(self.limits, seconds=seconds),
                files={**script.files, **archives, "run.sh": "\n".join(lines).encode()},
                env={name: value.replace("{root}", self.site.root) for name, value in task.env.items()},
                network=task.network,
            )
        )
        output = finished.stdout.decode(errors="replace")
        if finished.outcome not in ("passed", "failed"):
            return CommandResult(finished.outcome, output, doubt=finished.outcome)
        result = _result(finished.stderr, output)
        # The script itself always exits with 0, unless it is killed.
        if finished.outcome == "failed" or result.exit_code == _SHELL_CODE_OF_A_KILL:
            return result._replace(doubt="killed")
        return result._replace(doubt="lost_a_process") if _REPORT_OF_A_KILL.search(output) else result


def _result(marked: bytes, output: str) -> CommandResult:
    """Read what the script wrote to standard error: how far it got, the exit code, the time and collected files."""
    notes, *collected = re.split(rf"\n{MARK} file (.+)\n".encode(), marked)
    files = {name.decode(): content for name, content in zip(collected[::2], collected[1::2], strict=True)}
    state = re.search(rf"^{MARK} (\w+)$".encode(), notes, re.MULTILINE)
    if not state:
        raise SandboxError(f"The run never began: {(marked.decode(errors='replace') + output).strip()[-300:]}")
    if state[1] != b"started":
        return CommandResult("did_not_apply" if state[1] == b"did_not_apply" else "grader_failed", output)
    ending = re.search(rf"^{MARK} exit (\d+)$".encode(), notes, re.MULTILINE)
    seconds = sum(60 * int(minutes) + float(rest) for minutes, rest in re.findall(rb"(\d+)m(\d+\.\d+)s", notes))
    return CommandResult(None, output, int(ending[1]) if ending else 1, seconds, files)
