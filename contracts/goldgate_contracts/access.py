"""Who may publish and read what. The NATS accounts and consumers are generated from this table."""

from typing import NamedTuple

from goldgate_contracts.audits import ArchiveSubmitted, AuditRequested, ReproductionRequested
from goldgate_contracts.base import Service
from goldgate_contracts.jobs import REQUESTS

EVENT_STREAM = "GOLDGATE"
BLOB_STREAM = "GOLDGATE_BLOBS"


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


WORK = {worker: Queue(worker, request.topic()) for worker, request in REQUESTS.items()}
RESULTS = tuple(Queue(f"scorer-from-{worker}", f"{worker}.*", notices=True) for worker in REQUESTS)
AUDITS = Queue("scorer-audits", AuditRequested.topic())
REPRODUCTIONS = Queue("scorer-reproductions", ReproductionRequested.topic())


def _worker(name: Service, *also: str) -> Account:
    """A worker sees the requests made of it and its own answers: no builder's work reaches a certifier unasked."""
    return Account(queues=(WORK[name],), reads=(WORK[name].topic, f"{name}.*", *also))


ACCOUNTS: dict[Service, Account] = {
    "console": Account(queues=(), reads=("*.*",), scans=True),
    "attacker": _worker("attacker"),
    "sandbox-gate": _worker("sandbox-gate", ArchiveSubmitted.topic()),
    "judge": _worker("judge"),
    "scorer": Account(queues=(AUDITS, REPRODUCTIONS, *RESULTS), reads=("*.*",)),
}
