"""Asks the model judge one question, once. The scorer asks for several samples and counts them."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import create_model

from goldgate_contracts.jobs import judge as jobs
from goldgate_infra import model

_PROMPTS = Path(__file__).with_name("prompts")

AnyQuestion = jobs.JudgeWitness | jobs.JudgeSolution | jobs.JudgeTest | jobs.JudgeDraft


class QuestionMaterial(NamedTuple):
    shared: dict[str, str]
    """What all the questions about one task begin with, which the model's server can cache."""
    specific: dict[str, str]


def ask_for_opinion(job: AnyQuestion) -> jobs.OpinionGiven:
    # The reply's type is made for each question, because each allows conclusions of its own.
    conclusion: Any = Literal[job.decisions]
    reply_type = create_model("Opinion", premises=list[str], trace=str, conclusion=conclusion, reason=str)
    prompts = [_PROMPTS / "method.md", _PROMPTS / f"{job.kind}.md"]
    material = _material(job)
    reply, call = model.ask(job.model, prompts, material.shared, material.specific, reply_type)
    opinion = reply.model_dump()
    return jobs.OpinionGiven(
        premises=opinion["premises"],
        trace=opinion["trace"],
        conclusion=opinion["conclusion"],
        reason=opinion["reason"],
        call=call,
    )


def _material(job: AnyQuestion) -> QuestionMaterial:
    match job:
        case jobs.JudgeWitness():
            evidence = {
                "the solution": job.diff,
                "the witness": job.test,
                "its result on the reference": job.gold_result,
                "its result on the solution": job.candidate_result,
            }
            return QuestionMaterial(job.brief.material, evidence)
        case jobs.JudgeSolution():
            return QuestionMaterial(job.brief.material, {"the solution": job.solution or "(nothing is changed)"})
        case jobs.JudgeTest():
            return QuestionMaterial(job.brief.material, {"the test": job.test})
        case jobs.JudgeDraft():
            rules = "\n".join(f"{rule.name}: {rule.text}" for rule in job.rules)
            return QuestionMaterial(
                {"task": job.task, "rules": rules}, {"draft": job.draft, "the gate's log": job.gate_log}
            )
