"""Asks a model to draft an artifact as a soul, which is a persona with skills that the owner wrote."""

from pathlib import Path

from pydantic import BaseModel

from goldgate_contracts.jobs import curator as jobs
from goldgate_infra import model

_PROMPT = Path(__file__).with_name("prompts") / "draft.md"


class Draft(BaseModel):
    text: str


def write_draft(job: jobs.WriteDraft) -> jobs.DraftWritten:
    """The owner wrote the persona, the skills and the task, so they go in as instructions. The rest is only data."""
    soul = job.soul
    orders = [f"# Persona\n{soul.persona}", *(f"# Skill\n{skill}" for skill in soul.skills), f"# Task\n{job.task}"]
    shared = {"the file's name": soul.artifact, "secrets that you may name": " ".join(job.secrets)}
    question = {"your last draft": job.previous or "", "required fix": job.required_fix}
    reply, call = model.ask(job.model, [_PROMPT, *orders], shared, question, Draft)
    return jobs.DraftWritten(text=reply.text, call=call)
