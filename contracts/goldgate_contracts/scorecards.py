"""Whether an applied card did any good, measured later."""

from datetime import datetime
from typing import Literal

from goldgate_contracts.base import CommandFailure, Digest, Event, Record
from goldgate_contracts.inbox import Comparison
from goldgate_contracts.reports import TaskReport

MIN_SAMPLES = 5
Outcome = Literal["improved", "stable", "worse", "no_evidence", "no_opportunity", "no_scorecard"]


class ComparisonRequested(Event):
    """A fresh attack on both versions of a repaired task."""

    author = "scorecard"
    type: Literal["comparison-requested"] = "comparison-requested"
    repair: Digest
    """The key of its `task-repaired`."""
    rollouts: tuple[Digest, ...]
    """Those that came later."""
    seed: int


class Side(Record):
    """What one version did with evidence that the repair was not built from."""

    report: TaskReport
    exploits: int
    correct_rejected: int


class VersionsCompared(Event):
    """Keyed like its request."""

    author = "scorer"
    type: Literal["versions-compared"] = "versions-compared"
    seed: int
    before: Side
    after: Side


class ScorecardClosed(Event):
    """Keyed like the version that it is about."""

    author = "scorecard"
    type: Literal["scorecard-closed"] = "scorecard-closed"
    card: str
    outcome: Outcome
    reason: str
    samples: int = 0
    measured: tuple[Comparison, ...] = ()


class ScorecardsRequested(Event):
    author = "console"
    type: Literal["scorecards-requested"] = "scorecards-requested"


class ScorecardsUpdated(Event):
    """All that were due have closed. Keyed like its command."""

    author = "scorecard"
    type: Literal["scorecards-updated"] = "scorecards-updated"
    due: dict[str, datetime]
    """For each card that is still open, when it can next close."""


class MeasurementFailed(CommandFailure):
    author = "scorecard"
    type: Literal["command-failed"] = "command-failed"
