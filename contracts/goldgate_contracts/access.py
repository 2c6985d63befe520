"""Who may publish and read what. The NATS accounts and consumers are generated from this table."""

from typing import NamedTuple

from goldgate_contracts.audits import (
    ArchiveSubmitted,
    AuditFinished,
    AuditRequested,
    CommandFailed,
    ReproductionRequested,
)
from goldgate_contracts.base import CommandFailure, Event, Service
from goldgate_contracts.certification import CertificationRequested
from goldgate_contracts.checkpoints import CheckpointRequested
from goldgate_contracts.conversations import AssessmentRequested
from goldgate_contracts.impact import ImpactRequested
from goldgate_contracts.inbox import DecisionFailed, DecisionRequested
from goldgate_contracts.jobs import REQUESTS
from goldgate_contracts.lessons import LessonRequested
from goldgate_contracts.repairs import GraderRequested, GradingRequested, RepairRequested
from goldgate_contracts.scorecards import ComparisonRequested, MeasurementFailed, ScorecardsRequested

EVENT_STREAM = "GOLDGATE"
BLOB_STREAM = "GOLDGATE_BLOBS"
API_PREFIX = "LOG"
"""The account that holds the streams, and the prefix under which the others reach their part of its API."""


class Queue(NamedTuple):
    """A durable consumer, shared by the replicas of one service."""

    name: str
    topic: str
    """`<service>.<event>`, where either may be `*`. One only: servers before 2.10 take a single filter."""
    notices: bool = False
    """Deliver the subject alone, as a sign that something can now be looked up."""


class Account(NamedTuple):
    """Every account can publish its own service's events, and nothing else."""

    queues: tuple[Queue, ...]
    reads: tuple[str, ...]
    """The topics that it can look up by key."""
    scans: bool = False
    """Whether it can also read the whole log in order."""
    publishes: bool = True


COMMANDS: dict[type[Event], Service] = {
    AuditRequested: "scorer",
    ReproductionRequested: "scorer",
    CertificationRequested: "scorer",
    RepairRequested: "scorer",
    GraderRequested: "scorer",
    GradingRequested: "scorer",
    ComparisonRequested: "scorer",
    AssessmentRequested: "scorer",
    LessonRequested: "scorer",
    DecisionRequested: "curator",
    ScorecardsRequested: "scorecard",
    ImpactRequested: "scorecard",
    CheckpointRequested: "scorecard",
    AuditFinished: "scorecard",
}
"""Who carries out each."""
COMMAND_FAILURES: dict[str, type[CommandFailure]] = {
    failure.author: failure for failure in (CommandFailed, DecisionFailed, MeasurementFailed)
}
WORK = {worker: Queue(worker, request.topic()) for worker, request in REQUESTS.items()}
RESULTS = tuple(Queue(f"scorer-from-{worker}", f"{worker}.*", notices=True) for worker in REQUESTS)


def queue_of(command: type[Event]) -> Queue:
    return Queue(f"{COMMANDS[command]}-{command.model_fields['type'].default}", command.topic())


def _commands(service: Service) -> tuple[Queue, ...]:
    return tuple(queue_of(command) for command, owner in COMMANDS.items() if owner == service)


def _worker(name: Service, *also: str) -> Account:
    """A worker sees the requests made of it and its own answers: no builder's work reaches a certifier unasked."""
    return Account(queues=(WORK[name],), reads=(WORK[name].topic, f"{name}.*", *also))


ACCOUNTS: dict[str, Account] = {
    "reader": Account(queues=(), reads=("*.*",), scans=True, publishes=False),
    "console": Account(queues=(), reads=("*.*",), scans=True),
    "attacker": _worker("attacker"),
    "sandbox-gate": _worker("sandbox-gate", ArchiveSubmitted.topic()),
    "judge": _worker("judge"),
    "scorer": Account(queues=(*_commands("scorer"), *RESULTS), reads=("*.*",)),
    "curator": Account(queues=(WORK["curator"], *_commands("curator")), reads=("*.*",), scans=True),
    "scorecard": Account(queues=_commands("scorecard"), reads=("*.*",), scans=True),
}
