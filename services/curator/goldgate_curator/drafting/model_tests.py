"""Asks a model for a test that rejects a wrong solution."""

from pathlib import Path

from pydantic import BaseModel

from goldgate_contracts.added_tests import AddedTest
from goldgate_contracts.jobs import curator as jobs
from goldgate_contracts.probes import readable
from goldgate_curator.drafting.kinds import drafter_for
from goldgate_curator.drafting.naming import new_test_name
from goldgate_infra import model

_PROMPT = Path(__file__).with_name("prompts") / "test.md"


class ProposedTest(BaseModel):
    source: str


def write_test(job: jobs.WriteTest) -> jobs.TestWritten:
    drafter = drafter_for(job)
    name = new_test_name(job)
    witness = job.witness
    shown = witness.call or readable(witness.test or "")
    question = {
        f"the existing tests {job.tests.path}": job.tests.text or "",
        "the wrong solution": job.diff,
        "the witness": f"{shown}\nreference: {witness.gold}\nwrong solution: {witness.candidate}",
        "discarded tests": "\n\n".join(job.discarded),
        "the owner's reasons": "\n".join(job.dismissals),
        "form": drafter.form(job.grader, name),
    }
    reply, call = model.ask(job.model, [_PROMPT, job.orders], job.brief.material, question, ProposedTest)
    source = drafter.named(reply.source.strip("\n"), name)
    return jobs.TestWritten(test=AddedTest(source=source, name=name, file=job.tests.path), call=call)
