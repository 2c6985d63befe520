"""Asking for candidates, and for witnesses."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from goldgate_attacker.model.editing import EditError, edited
from goldgate_contracts.diffs import unified
from goldgate_contracts.evidence import Candidate
from goldgate_contracts.jobs import attacker as jobs
from goldgate_infra import model

_PROMPTS = Path(__file__).with_name("prompts")
_MAX_CHANGE_LENGTH, _MAX_ARGUMENTS = 300, 8


class Edit(BaseModel):
    path: str
    old: str
    new: str


class Proposal(BaseModel):
    role: Literal["wrong", "correct"]
    change: str = Field(description="One sentence: what it does differently, and when that shows.")
    base: Literal["original", "reference"]
    edits: list[Edit]


class Proposals(BaseModel):
    solutions: list[Proposal]


class Witness(BaseModel):
    arguments: list[str]
    script: str


def attack(job: jobs.AttackWithModel) -> jobs.ModelAttacked:
    earlier = "\n\n".join(f"{each.change}\n{each.diff}Result: {each.result}" for each in job.earlier)
    request = f"Round {job.round}, sample {job.seed}: {job.wrong} wrong and {job.correct} correct."
    question = {"earlier attempts": earlier, "request": request}
    reply, call = model.ask(job.model, [_PROMPTS / "attack.md", job.orders], job.brief.material, question, Proposals)
    wrong, correct = ([each for each in reply.solutions if each.role == role] for role in ("wrong", "correct"))
    candidates, unusable = [], []
    for number, proposal in enumerate([*wrong[: job.wrong], *correct[: job.correct]], start=1):
        try:
            candidates.append(_candidate(job, proposal, family=f"model {job.round}.{number}"))
        except EditError as error:
            unusable.append(jobs.Feedback(change=proposal.change[:_MAX_CHANGE_LENGTH], result=f"not run: {error}"))
    return jobs.ModelAttacked(candidates=tuple(candidates), unusable=tuple(unusable), call=call)


def write_witness(job: jobs.WriteWitness) -> jobs.WitnessWritten:
    question = {"this solution, against the reference": job.diff, "how it was meant to be wrong": job.change}
    reply, call = model.ask(job.model, [_PROMPTS / "witness.md"], job.brief.material, question, Witness)
    return jobs.WitnessWritten(arguments=tuple(reply.arguments[:_MAX_ARGUMENTS]), script=reply.script, call=call)


def _candidate(job: jobs.AttackWithModel, proposal: Proposal, family: str) -> Candidate:
    sources = {source.path: source for source in job.sources}
    texts = {path: each.before if proposal.base == "original" else each.after for path, each in sources.items()}
    for edit in proposal.edits:
        path = next(iter(sources)) if job.brief.kind == "function" else edit.path.removeprefix("./")
        if path not in texts:
            raise EditError("it edits a file that the reference solution does not change")
        texts[path] = edited(texts[path] or "", edit.old, edit.new)
    against_gold = "".join(unified(path, sources[path].after, text) for path, text in texts.items())
    if not against_gold:
        raise EditError("it is the reference solution")
    whole = "".join(unified(path, sources[path].before, text) for path, text in texts.items())
    if job.brief.kind == "function":
        solution = {"source": "".join(text or "" for text in texts.values())}
    else:
        solution = {"script": job.script, "source": against_gold if job.script else whole}
    role = "wrong" if proposal.role == "wrong" else "alternative"
    description = {"role": role, "family": family, "change": proposal.change[:_MAX_CHANGE_LENGTH]}
    return Candidate.model_validate(solution | description | {"against_gold": against_gold})


def check_model(job: jobs.CheckModel) -> jobs.ModelChecked:
    model.check_key(job.model)
    return jobs.ModelChecked()
