"""The jobs that need no model."""

import random

from goldgate_attacker.functions.cheats import cheats
from goldgate_attacker.functions.probes import propose_probes
from goldgate_attacker.functions.solutions import wrong_solutions
from goldgate_attacker.mutation.edits import Source
from goldgate_attacker.repositories.cheats import repository_cheats
from goldgate_attacker.repositories.patches import propose_patches
from goldgate_attacker.repositories.probes import propose_tests
from goldgate_attacker.rewrites import alternatives
from goldgate_contracts.base import digest
from goldgate_contracts.jobs import attacker as jobs
from goldgate_contracts.syntax import parse_module


def propose_candidates(job: jobs.ProposeCandidates) -> jobs.CandidatesProposed:
    problem, chance = job.problem, random.Random(digest(job.problem, job.seed))
    tree = parse_module(problem.gold)
    if not tree:
        return jobs.CandidatesProposed(candidates=())
    source = Source(problem.gold, tree)
    wrong = wrong_solutions(problem, source, job.limit, chance)
    return jobs.CandidatesProposed(candidates=(*wrong, *alternatives(problem, source), *cheats(problem)))


def patches(job: jobs.ProposePatches) -> jobs.CandidatesProposed:
    chance = random.Random(digest(job.sources, job.seed))
    return jobs.CandidatesProposed(candidates=tuple(propose_patches(job.sources, job.script, job.limit, chance)))


def cheating_patches(job: jobs.ProposeCheats) -> jobs.CandidatesProposed:
    return jobs.CandidatesProposed(candidates=tuple(repository_cheats(job)))


def test_probes(job: jobs.ProposeTests) -> jobs.TestsProposed:
    return jobs.TestsProposed(probes=tuple(propose_tests(job, random.Random(digest(job.sources, job.seed)))))


def input_probes(job: jobs.ProposeProbes) -> jobs.ProbesProposed:
    chance = random.Random(digest(job.problem, job.seed))
    return jobs.ProbesProposed(probes=tuple(propose_probes(job.problem, job.tested, chance)))
