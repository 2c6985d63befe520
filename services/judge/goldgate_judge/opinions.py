"""One sample of the model judge."""

from pathlib import Path
from typing import Any, Literal

from pydantic import create_model

from goldgate_contracts.jobs import judge as jobs
from goldgate_infra import model

_PROMPTS = Path(__file__).with_name("prompts")

Question = jobs.JudgeWitness | jobs.JudgeSolution | jobs.JudgeTest | jobs.JudgeDraft


def opine(job: Question) -> jobs.OpinionGiven:
    decision: Any = Literal[job.decisions]
    opinion = create_model("Opinion", premises=list[str], trace=str, conclusion=decision, reason=str)
    reply, call = model.ask(job.model, [_PROMPTS / "method.md", _PROMPTS / f"{job.kind}.md"], *_material(job), opinion)
    return jobs.OpinionGiven(**reply.model_dump(), call=call)


def _material(job: Question) -> tuple[dict[str, str], dict[str, str]]:
    match job:
        case jobs.JudgeWitness():
            return job.brief.material, {
                "the solution": job.diff,
                "the witness": job.test,
                "its result on the reference": job.gold_result,
                "its result on the solution": job.candidate_result,
            }
        case jobs.JudgeSolution():
            return job.brief.material, {"the solution": job.solution or "(nothing is changed)"}
        case jobs.JudgeTest():
            return job.brief.material, {"the test": job.test}
        case jobs.JudgeDraft():
            rules = "\n".join(f"{rule.name}: {rule.text}" for rule in job.rules)
            return {"task": job.task, "rules": rules}, {"draft": job.draft, "the gate's log": job.gate_log}
