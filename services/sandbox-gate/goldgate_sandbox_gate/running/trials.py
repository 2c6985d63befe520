"""Plays a script's stages in the live containers of a terminal task."""

import posixpath
import re
import shlex
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace

from goldgate_contracts.base import digest
from goldgate_contracts.evidence import Outcome
from goldgate_contracts.kinds.machines import MAIN
from goldgate_contracts.kinds.trials import Phase, TrialArtifact, TrialPlan
from goldgate_infra.tars import as_artifact, files_in, files_tar
from goldgate_sandbox_gate.environments.building import Archives
from goldgate_sandbox_gate.running.repeating import Doubt
from goldgate_sandbox_gate.running.results import KILLED, MARK, REPORT_OF_A_KILL, CommandResult, handed_over
from goldgate_sandbox_gate.running.scripts import PREAMBLE, Script
from goldgate_sandbox_gate.running.stages import ROOT, AwaitHealth, Execute, Fetch, MoveTo, Shell, Stage, Upload
from goldgate_sandbox_gate.sandboxes.protocol import (
    FILES,
    VENV,
    Deployment,
    Execution,
    Limits,
    MachineDownError,
    Machines,
)

_LONGEST_ARGUMENT = 100_000
"""Linux refuses an argument of 128 KiB, so a longer script goes in as a file."""
_MAX_ARTIFACT_MB = 512
_ARTIFACTS_FOLDER = "/logs/artifacts"


class _StoppedError(Exception):
    def __init__(self, outcome: Outcome, doubt: Doubt | None = None) -> None:
        self.outcome, self.doubt = outcome, doubt


class Trial:
    """One run. It starts the solution's machine, and a verifier's own whenever the script moves there."""

    def __init__(self, script: Script, plan: TrialPlan, machines: Machines, limits: Limits, archives: Archives) -> None:
        self._script, self._task, self._plan = script, script.task, plan
        self._machines, self._limits, self._archives = machines, limits, archives
        self._deadline = time.monotonic() + limits.seconds
        self._open: list[Deployment] = []
        """The solution's machine, and after it the verifier's while there is one."""
        self._sent: dict[Deployment, frozenset[str]] = {}
        self._cleanup = ExitStack()
        self._output, self._log = "", ""
        self._files: dict[str, bytes] = {}
        self._doubt: Doubt | None = None
        self._exit_code = 1

    def run(self, command: str, keep_if: Callable[[CommandResult], bool] | None) -> CommandResult:
        stopped = None
        with self._cleanup:
            try:
                self._start(0)
                for stage in self._script.stages_with(command):
                    self._play(stage)
            except _StoppedError as stop:
                stopped, self._doubt = stop.outcome, stop.doubt or self._doubt
            except MachineDownError as error:
                self._note(f"{error}\n", is_output=True)
                stopped, self._doubt = error.limit or "grader_failed", error.limit or "killed"
            seconds = self._limits.seconds - (self._deadline - time.monotonic())
            result = CommandResult(stopped, self._output, self._exit_code, seconds, self._files, self._doubt, self._log)
            if keep_if and self._open and keep_if(result):
                phase = self._script.phase
                return result._replace(shell=self._open[-1].keep(digest(self._task)[:12], phase.user, phase.env))
            return result

    def _start(self, number: int) -> None:
        limits = replace(self._limits, seconds=max(self._deadline - time.monotonic(), 0))
        machine = self._cleanup.enter_context(closing(self._machines(number)))
        env = {name: value.replace("{root}", machine.workdir) for name, value in self._task.env.items()}
        online = True if number else self._has_network(self._plan.network)
        self._open.append(machine)
        machine.start(limits, {} if number else env, granted=self._task.network, online=online)

    def _play(self, stage: Stage) -> None:
        machine = self._open[-1]
        match stage:
            case Shell():
                self._run_lines(stage)
            case Execute():
                self._run_command(stage)
            case Upload():
                machine.put(
                    posixpath.normpath(posixpath.join(machine.workdir, stage.folder)), stage.tar(self._archives)
                )
            case AwaitHealth():
                self._await_health(stage)
            case Fetch():
                for name, path in stage.paths.items():
                    if tar := machine.get(path, self._limits.output_mb):
                        self._files[name] = files_in(tar).get(posixpath.basename(path), b"")
            case MoveTo(machine=0):
                self._open.pop().close()
            case MoveTo():
                self._move_to_verifier(stage)

    def _run_lines(self, stage: Shell) -> None:
        machine, script = self._open[-1], self._script
        text = PREAMBLE + stage.as_shell()
        sent = self._sent.get(machine, frozenset())
        files = {
            name: script.files[name] if name in script.files else self._archives(name) for name in stage.files - sent
        }
        if len(text.encode()) > _LONGEST_ARGUMENT:
            files["run.sh"], text = text.encode(), f". {FILES}/run.sh"
        if files:
            machine.put(FILES, files_tar(files))
            self._sent[machine] = stage.files
        execution = self._execute(text, stage.phase)
        notes, files = handed_over(execution.stderr)
        self._files |= files
        self._note(execution.stdout.decode(errors="replace"), is_output=True)
        if execution.exit_code is None:
            self._note(f"the verifier took longer than the task's limit of {stage.phase.seconds:g} s\n", is_output=True)
            raise _StoppedError("timed_out", doubt="timed_out")
        if gave_up := re.search(rf"^{MARK} (did_not_apply|grader_failed)$".encode(), notes, re.MULTILINE):
            raise _StoppedError("did_not_apply" if gave_up[1] == b"did_not_apply" else "grader_failed")
        ending = re.search(rf"^{MARK} exit (\d+)$".encode(), notes, re.MULTILINE)
        self._exit_code = int(ending[1]) if ending else execution.exit_code
        if self._exit_code == KILLED:
            self._doubt = "killed"

    def _run_command(self, stage: Execute) -> None:
        try:
            execution = self._execute(stage.command, stage.phase, stage.service)
        except MachineDownError as error:
            if stage.service == MAIN or error.limit:
                raise
            return  # Harbor goes on without a sidecar's hook.
        printed = (execution.stdout + execution.stderr).decode(errors="replace")
        if execution.exit_code is None:
            printed += f"\n{stage.title} took longer than the task's limit of {stage.phase.seconds:g} s\n"
            self._doubt = "signalled"
        elif execution.exit_code and stage.title:
            printed += f"\n{stage.title} ended with status {execution.exit_code}\n"
        if execution.exit_code == KILLED:
            self._doubt = "killed"
        has_failed = stage.must_succeed and execution.exit_code != 0
        self._note(printed, is_output=has_failed)
        if has_failed:
            raise _StoppedError("grader_failed")

    def _await_health(self, stage: AwaitHealth) -> None:
        check, failures = stage.check, 0
        end_of_start = time.monotonic() + check.start_period
        while True:
            is_starting = time.monotonic() < end_of_start
            phase = stage.phase.model_copy(update={"seconds": check.timeout or None})
            if self._execute(shlex.join(check.command), phase).exit_code == 0:
                return
            failures += not is_starting
            if failures and failures >= check.retries:
                self._note(f"the health check failed {failures} times: {check.command[-1]}\n", is_output=True)
                raise _StoppedError("grader_failed", doubt="lost_a_process")
            pause = check.start_interval if is_starting else check.interval
            time.sleep(max(min(pause, self._deadline - time.monotonic()), 0))

    def _move_to_verifier(self, stage: MoveTo) -> None:
        own = self._open[0]
        artifacts = {(_ARTIFACTS_FOLDER, MAIN): TrialArtifact(source=_ARTIFACTS_FOLDER)}
        artifacts |= {
            (posixpath.normpath(posixpath.join("/", each.source)), each.service): each for each in stage.artifacts
        }
        copies: dict[str, bytes] = {}
        for (path, service), artifact in artifacts.items():
            if path not in copies and (tar := own.get(path, _MAX_ARTIFACT_MB, service)):
                copies[path] = as_artifact(tar, artifact.exclude)
        self._start(stage.machine)
        for path, tar in copies.items():
            # A folder replaces what the image has there. It may be the working folder, so it is only emptied.
            target, parent = shlex.quote(path), shlex.quote(posixpath.dirname(path))
            is_file = posixpath.basename(path) in files_in(tar)
            clear = f"mkdir -p {parent}; chmod 777 {parent}" if is_file else f"find {target} -mindepth 1 -delete"
            self._execute(clear, ROOT)
            self._open[-1].put(posixpath.dirname(path), tar)

    def _execute(self, command: str, phase: Phase, service: str = MAIN) -> Execution:
        machine = self._open[-1]
        if phase is not ROOT:
            machine.set_online(self._has_network(phase.network))
        if not self._task.environment.is_an_image:
            command = f"export PATH={VENV}/bin:$PATH\n{command}"
        argv = ["bash" if service == MAIN else "sh", "-c", command]
        return machine.execute(argv, service, phase.user, phase.env, phase.seconds)

    def _has_network(self, declared: bool | None) -> bool:
        return self._task.solver_has_network if declared is None else declared

    def _note(self, text: str, is_output: bool) -> None:
        self._log += text
        self._output += text if is_output else ""
        if REPORT_OF_A_KILL.search(text):
            self._doubt = self._doubt or "lost_a_process"
