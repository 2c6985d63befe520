"""Drafts tests from witnesses, without a model."""

from itertools import islice

from goldgate_contracts.jobs import curator as jobs
from goldgate_curator.drafting.kinds import drafter_for


def draft_tests(job: jobs.DraftTests) -> jobs.TestsDrafted:
    """Draft one test for each witness, by the job's approach. A witness with fewer approaches gets none."""
    drafter = drafter_for(job)
    tests = {
        position: test
        for position, witness in enumerate(job.witnesses)
        for test in islice(drafter.approaches(job.task, job.files, witness), job.approach, job.approach + 1)
    }
    return jobs.TestsDrafted(tests=tuple(tests.values()), witnesses=tuple(tests))
