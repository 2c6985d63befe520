"""Asks a model for an input or a script on which a surviving solution differs from gold."""

from pathlib import Path

from pydantic import BaseModel

from goldgate_contracts.jobs import attacker as jobs
from goldgate_infra import model

_PROMPT = Path(__file__).with_name("prompts") / "witness.md"
_MAX_ARGUMENTS = 8


class ProposedWitness(BaseModel):
    arguments: list[str]
    script: str


def write_witness(job: jobs.WriteWitness) -> jobs.WitnessWritten:
    question = {"this solution, against the reference": job.diff, "how it was meant to be wrong": job.change}
    reply, call = model.ask(job.model, [_PROMPT], job.brief.material, question, ProposedWitness)
    return jobs.WitnessWritten(arguments=tuple(reply.arguments[:_MAX_ARGUMENTS]), script=reply.script, call=call)
