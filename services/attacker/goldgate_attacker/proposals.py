"""The handlers of the attacker's jobs that need no model."""

from goldgate_attacker.kinds import AnyCandidatesJob, AnyProbesJob, attacker_for
from goldgate_contracts.base import Event
from goldgate_contracts.jobs import attacker as jobs


def propose_candidates(job: AnyCandidatesJob) -> jobs.CandidatesProposed:
    return jobs.CandidatesProposed(candidates=tuple(attacker_for(job).candidates(job)))


def propose_probes(job: AnyProbesJob) -> Event:
    return attacker_for(job).probes(job)
