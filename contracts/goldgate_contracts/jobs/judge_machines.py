"""The judge's job for a terminal task."""

from typing import Literal

from goldgate_contracts.evidence import Call, Difference
from goldgate_contracts.jobs.base import Job
from goldgate_contracts.jobs.judge import DifferencesJudged
from goldgate_contracts.machine_states import VerifierProbe
from goldgate_contracts.oracle import Standing, Voter


class JudgeMachines(Job[DifferencesJudged]):
    """Holds what the sandbox-gate saw of gold and of other solutions. Nothing says who built one, or how."""

    kind: Literal["machines"] = "machines"
    statement: str
    probes: tuple[VerifierProbe, ...]
    calls: tuple[Call, ...]
    """Each is a site of a probe, or a file that gold creates. A file that is missing reads as empty."""
    differences: tuple[tuple[Difference, ...], ...]
    voters: tuple[Voter, ...] = ()
    gold_standing: Standing = "reference"
