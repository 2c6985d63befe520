"""Binds the attacker to the bus."""

import random

from goldgate_attacker.functions.cheats import cheats
from goldgate_attacker.functions.probes import propose_probes
from goldgate_attacker.functions.solutions import wrong_solutions
from goldgate_attacker.model.attacks import attack, write_witness
from goldgate_attacker.mutation.edits import Source
from goldgate_attacker.repositories.cheats import repository_cheats
from goldgate_attacker.repositories.patches import propose_patches
from goldgate_attacker.repositories.probes import propose_tests
from goldgate_attacker.rewrites import alternatives
from goldgate_contracts import jobs
from goldgate_contracts.base import Event, digest
from goldgate_contracts.syntax import parse_module
from goldgate_infra.model import check_key
from goldgate_infra.service import Service, run_service
from goldgate_infra.settings import whole_number
from goldgate_infra.worker import worker_bus

NAME = "model-free"
VERSION = "1"
"""Raise it with any change to what is proposed, a prompt included."""


def propose_candidates(job: jobs.ProposeCandidates) -> jobs.CandidatesProposed:
    problem, chance = job.problem, random.Random(digest(job.problem, job.seed))
    tree = parse_module(problem.gold)
    if not tree:
        return jobs.CandidatesProposed(candidates=())
    source = Source(problem.gold, tree)
    wrong = wrong_solutions(problem, source, job.limit, chance)
    return jobs.CandidatesProposed(candidates=(*wrong, *alternatives(problem, source), *cheats(problem)))


def work(request: jobs.AttackRequested) -> Event:
    match job := request.job:
        case jobs.IntroduceAttacker():
            return jobs.AttackerIntroduced(name=NAME, version=VERSION)
        case jobs.CheckModel():
            check_key(job.model)
            return jobs.ModelChecked()
        case jobs.AttackWithModel():
            return attack(job)
        case jobs.WriteWitness():
            return write_witness(job)
        case jobs.ProposeCandidates():
            return propose_candidates(job)
        case jobs.ProposePatches():
            chance = random.Random(digest(job.sources, job.seed))
            return jobs.CandidatesProposed(
                candidates=tuple(propose_patches(job.sources, job.script, job.limit, chance))
            )
        case jobs.ProposeCheats():
            return jobs.CandidatesProposed(candidates=tuple(repository_cheats(job)))
        case jobs.ProposeTests():
            return jobs.TestsProposed(probes=tuple(propose_tests(job, random.Random(digest(job.sources, job.seed)))))
        case jobs.ProposeProbes():
            chance = random.Random(digest(job.problem, job.seed))
            return jobs.ProbesProposed(probes=tuple(propose_probes(job.problem, job.tested, chance)))


def main() -> None:
    workers = whole_number("GOLDGATE_ATTACKER_WORKERS", 4)
    run_service(lambda address: Service(worker_bus(address, jobs.AttackRequested, VERSION, work, workers)))
