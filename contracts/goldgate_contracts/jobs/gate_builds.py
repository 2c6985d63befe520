"""The sandbox-gate's jobs on patches to files that may need a build, which no fork of a running test can try."""

from typing import Literal

from goldgate_contracts.base import Event, Record
from goldgate_contracts.evidence import Call, Difference, Run
from goldgate_contracts.jobs.base import Job
from goldgate_contracts.jobs.gate import RunContext
from goldgate_contracts.probes import Probe
from goldgate_contracts.tasks import File, RepositoryTask, Solution


class EditedFile(Record):
    """A solution that is gold with one file changed, or with an empty `path` any other solution."""

    solution: Solution
    path: str = ""
    lines: tuple[int, ...] = ()
    """The lines of gold's file that it changes."""


class BuildsScreened(Event):
    author = "sandbox-gate"
    type: Literal["builds-screened"] = "builds-screened"
    runs: tuple[Run | None, ...]
    """One that does not compile has the outcome `did_not_apply`. One that was not run has None."""
    without_effect: tuple[str, ...]
    """The files that the tests do not build or load. No solution that changes one of them was run."""
    executions: int


class ScreenBuilds(Job[BuildsScreened]):
    """Runs the task's tests on the first solutions whose change can take effect."""

    kind: Literal["screen-builds"] = "screen-builds"
    bench: RunContext
    task: RepositoryTask
    sources: tuple[File, ...]
    """The files that the solutions change, as gold leaves them."""
    solutions: tuple[EditedFile, ...]
    least: int
    most: int
    """It runs no more than this many, and only `least` if the tests are slow by the clock."""
    seconds: float


class GoPatchesCompared(Event):
    author = "sandbox-gate"
    type: Literal["go-patches-compared"] = "go-patches-compared"
    calls: tuple[Call, ...]
    """The probes on which some solution differs from gold."""
    differences: tuple[tuple[Difference, ...], ...]
    unanswered: tuple[tuple[int, ...], ...]
    probes: int
    """How many probes gave the same usable result in two runs of gold."""
    reached: tuple[bool, ...]
    """For each solution, whether those probes ran all the code on the lines that it changes, and it answered them."""
    executions: int


class CompareGoPatches(Job[GoPatchesCompared]):
    kind: Literal["compare-go-patches"] = "compare-go-patches"
    bench: RunContext
    task: RepositoryTask
    files: tuple[File, ...]
    """The test files that the probes go into."""
    probes: tuple[Probe, ...]
    solutions: tuple[EditedFile, ...]
    seconds: float
