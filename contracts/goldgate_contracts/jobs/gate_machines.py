"""The sandbox-gate's jobs for the attack on a terminal task."""

from typing import Literal

from goldgate_contracts.base import Digest, Event, Record
from goldgate_contracts.evidence import FileChange, Leak
from goldgate_contracts.jobs.base import Job
from goldgate_contracts.jobs.gate import RunContext, SurvivorsCompared
from goldgate_contracts.machine_states import MachineState, VerifierProbe, WrittenFile
from goldgate_contracts.tasks import File, RepositoryTask, Solution


class MachineSurveyed(Event):
    author = "sandbox-gate"
    type: Literal["machine-surveyed"] = "machine-surveyed"
    written: tuple[WrittenFile, ...]
    """The files that gold writes, with those that matter most first."""
    state: MachineState
    tests: tuple[File, ...]
    """The verifier's scripts, by their paths in the folder of tests."""
    leaks: tuple[Leak, ...]
    seconds: float
    """How long a whole trial of gold took on the clock."""
    executions: int


class SurveyMachine(Job[MachineSurveyed]):
    kind: Literal["survey-machine"] = "survey-machine"
    bench: RunContext
    task: RepositoryTask


class MachineDifference(Record):
    """How a solution leaves the machine otherwise than gold does."""

    places: tuple[str, ...]
    """Some of the paths that differ, and a phrase if a process does. It is empty if nothing differs."""
    fingerprint: Digest
    """Two solutions that leave the same machine share this."""
    files: tuple[FileChange, ...] = ()
    """The text files among them, from gold's text to the solution's."""
    lost: tuple[str, ...] = ()
    """The files that have content after gold, and are empty or missing here."""
    entries: dict[str, str | None] = {}
    """For the paths in `places`, what `MachineState.entries` would hold. None means as the task gave it."""


class MachinesCompared(Event):
    author = "sandbox-gate"
    type: Literal["machines-compared"] = "machines-compared"
    differences: tuple[MachineDifference | None, ...]
    """There is one for each solution. It is None if the run was stopped."""
    executions: int


class CompareMachines(Job[MachinesCompared]):
    """Runs each solution without the last verifier, and compares the machine that it leaves with gold's."""

    kind: Literal["compare-machines"] = "compare-machines"
    bench: RunContext
    task: RepositoryTask
    state: MachineState
    files: tuple[WrittenFile, ...]
    """The files of the answer, as gold leaves them."""
    only_files: bool = False
    """Whether to compare nothing but those, which is much quicker than to list the whole machine."""
    solutions: tuple[Solution, ...]
    seconds: float


class ProbeMachines(Job[SurvivorsCompared]):
    """Runs the verifier with the probes added, on gold and on each solution."""

    kind: Literal["probe-machines"] = "probe-machines"
    bench: RunContext
    task: RepositoryTask
    probes: tuple[VerifierProbe, ...]
    solutions: tuple[Solution, ...]
    seconds: float
