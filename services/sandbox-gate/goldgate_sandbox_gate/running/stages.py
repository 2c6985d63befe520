"""The stages of a terminal task's run.

Under Docker, `trials.py` plays them one by one. Under bubblewrap there is one user and one sandbox, so each stage also
says how it reads as part of a single shell script.
"""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from goldgate_contracts.kinds.machines import MAIN, Healthcheck
from goldgate_contracts.kinds.trials import Phase, TrialArtifact
from goldgate_sandbox_gate.environments.building import Archives
from goldgate_sandbox_gate.sandboxes.protocol import FILES

ROOT = Phase(user="root")
FETCHED = "/tmp/goldgate-fetched"


@dataclass(frozen=True)
class Shell:
    """Lines of goldgate's own, which share one shell. They find the files that were carried up to then."""

    lines: Sequence[str]
    files: frozenset[str]
    phase: Phase = ROOT

    def as_shell(self) -> str:
        return "\n".join(self.lines)


@dataclass(frozen=True)
class Execute:
    """One of the task's own commands. What it prints goes to the run's log, and not to its output."""

    command: str
    phase: Phase
    title: str = ""
    service: str = MAIN
    must_succeed: bool = False
    is_solution: bool = False

    def as_shell(self) -> str:
        variables = [f"{name}={value}" for name, value in self.phase.env.items()]
        # A solution gets a session of its own, by which the hardened verifier tells its processes from ours.
        wrappers = [*(["setsid", "-w"] if self.is_solution else []), "timeout", f"{self.phase.seconds or 0}"]
        command = shlex.join([*wrappers, "env", "--", *variables, "bash", "-c", self.command])
        line = f"{command} 9>&- </dev/null >/tmp/goldgate-stage.log 2>&1"
        if self.must_succeed:
            return f"{line} || {{ cat /tmp/goldgate-stage.log; give_up grader_failed; }}"
        return f"{line}\nif [ $? = 137 ] || grep -qw Killed /tmp/goldgate-stage.log; then echo 'a script: Killed'; fi"


@dataclass(frozen=True)
class Upload:
    """Unpacks an archive in a folder, from outside, so that no program of the solution's has a hand in it."""

    name: str
    folder: str
    tar: Callable[[Archives], bytes]

    def as_shell(self) -> str:
        return f"unpack {FILES}/{self.name} {shlex.quote(self.folder)} || give_up grader_failed"


@dataclass(frozen=True)
class AwaitHealth:
    check: Healthcheck
    phase: Phase = field(default_factory=Phase)

    def as_shell(self) -> str:
        check = self.check
        tries = check.retries + int(check.start_period / (check.interval or 1))
        attempt = f"timeout {check.timeout} {shlex.join(check.command)} 9>&- >/dev/null 2>&1"
        return (
            f"tries=1; until {attempt}; do [ $tries -lt {tries} ] || give_up grader_failed; "
            f"tries=$((tries + 1)); sleep {check.interval}; done"
        )


@dataclass(frozen=True)
class Fetch:
    """Reads files from outside, as they are at this moment, under a name for each."""

    paths: Mapping[str, str]

    def as_shell(self) -> str:
        return "\n".join(f"cp {path} {FETCHED}-{name} 2>/dev/null" for name, path in self.paths.items())


@dataclass(frozen=True)
class MoveTo:
    """Goes on in a new machine of a verifier's, which gets the artifacts, or with 0 goes back to the solution's."""

    machine: int
    artifacts: Sequence[TrialArtifact] = ()

    def as_shell(self) -> str:
        return "echo 'a separate verifier takes Docker'; give_up grader_failed"


Stage = Shell | Execute | Upload | AwaitHealth | Fetch | MoveTo
