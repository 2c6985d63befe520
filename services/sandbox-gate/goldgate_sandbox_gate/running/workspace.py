"""Runs a script, and then a command, in a fresh copy of a task's tree."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from goldgate_contracts.kinds.terminal import trial_of
from goldgate_sandbox_gate.environments.building import Archives
from goldgate_sandbox_gate.running.repeating import Doubt, is_settled
from goldgate_sandbox_gate.running.results import KILLED, MARK, REPORT_OF_A_KILL, CommandResult, handed_over
from goldgate_sandbox_gate.running.scripts import Script
from goldgate_sandbox_gate.running.stages import Upload
from goldgate_sandbox_gate.running.trials import Trial
from goldgate_sandbox_gate.sandboxes.protocol import FILES, Command, Limits, SandboxError, Site

__all__ = ["CommandResult", "Workspace"]

_GENEROUS_FACTOR = 2


@dataclass(frozen=True)
class Workspace:
    """Where a task's runs happen. The `seconds` of its limits are gold's, and every other run brings its own."""

    site: Site
    limits: Limits
    archives: Archives

    def run(
        self, script: Script, command: str, seconds: float, keep_if: Callable[[CommandResult], bool] | None = None
    ) -> CommandResult:
        """A limit or a kill counts only if it ends the run again. After a time-out the run gets more time.

        In a terminal task's containers, a run of whose result `keep_if` approves leaves its files for a shell.
        """
        doubts: list[Doubt] = []
        while True:
            limits = replace(self.limits, seconds=_GENEROUS_FACTOR * seconds if "timed_out" in doubts else seconds)
            if (plan := trial_of(script.task)) and self.site.machines:
                result = Trial(script, plan, self.site.machines, limits, self.archives).run(command, keep_if)
            else:
                result = self._run_as_one_script(script, command, limits)
            if not result.doubt or is_settled(result.doubt, doubts):
                return result
            doubts.append(result.doubt)

    def _run_as_one_script(self, script: Script, command: str, limits: Limits) -> CommandResult:
        task = script.task
        lines = [script.text(self.site.root), *script.ending(command, as_one_script=True)]
        archives = {key: self.archives(key) for key in script.archives}
        archives |= {stage.name: stage.tar(self.archives) for stage in script.stages if isinstance(stage, Upload)}
        finished = self.site.sandbox.run(
            Command(
                argv=["bash" if task.prelude else "sh", f"{FILES}/run.sh"],
                limits=limits,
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
        if finished.outcome == "failed" or result.exit_code == KILLED:
            return result._replace(doubt="killed")
        return result._replace(doubt="lost_a_process") if REPORT_OF_A_KILL.search(output) else result


def _result(marked: bytes, output: str) -> CommandResult:
    """Read what the script wrote to standard error: how far it got, the exit code, the time and collected files."""
    notes, files = handed_over(marked)
    state = re.search(rf"^{MARK} (\w+)$".encode(), notes, re.MULTILINE)
    if not state:
        raise SandboxError(f"The run never began: {(marked.decode(errors='replace') + output).strip()[-300:]}")
    if state[1] != b"started":
        return CommandResult("did_not_apply" if state[1] == b"did_not_apply" else "grader_failed", output)
    ending = re.search(rf"^{MARK} exit (\d+)$".encode(), notes, re.MULTILINE)
    seconds = sum(60 * int(minutes) + float(rest) for minutes, rest in re.findall(rb"(\d+)m(\d+\.\d+)s", notes))
    return CommandResult(None, output, int(ending[1]) if ending else 1, seconds, files)
