"""The model proposes a lesson, and fixed rules decide what is left of it."""

import re
import unicodedata
from typing import Literal

from pydantic import BaseModel

from goldgate_contracts.agents import MAX_SUMMARY_LENGTH, RECURRENCE, Agent, Memory, PartEdit, Skill
from goldgate_contracts.jobs import curator as jobs
from goldgate_contracts.lessons import Lesson
from goldgate_curator.drafting.writing import PROMPTS
from goldgate_curator.likeness import SAME_SUBJECT, is_a_fact, kinship, repeats
from goldgate_infra import model

_MAX_NAME_LENGTH = 56


class Proposal(BaseModel):
    reason: str
    decision: Literal["adjust", "create", "nothing"]
    skill: str
    summary: str
    body: str


class _DiscardedError(Exception):
    pass


def draft_lesson(job: jobs.DraftLesson) -> jobs.LessonDrafted:
    agent = job.agent
    standing = dict.fromkeys(agent.platform, " (platform)") | dict.fromkeys(agent.protected, " (protected)")
    skills = {
        f"the skill {each.name}{standing.get(each.name, '')}": f"Summary: {each.summary}\n\n{each.body}"
        for each in agent.its(Skill)
    }
    question = {
        "the conversation": job.transcript,
        "the user's feedback and refusals": "\n".join(job.feedback),
        "the judge's remarks": job.remarks,
        "recurrence": f"Conversations of this task type in the last 90 days: {job.recurrence}.",
        "what the owner has dismissed, and why": "\n".join(job.dismissals),
    }
    proposal, call = model.ask(job.model, [PROMPTS / "lesson.md"], skills, question, Proposal)
    return jobs.LessonDrafted(lesson=filtered(proposal, agent, job.recurrence), call=call)


def filtered(proposal: Proposal, agent: Agent, recurrence: int) -> Lesson:
    notes: list[str] = []
    try:
        edits = () if proposal.decision == "nothing" else _edits(proposal, agent, recurrence, notes)
    except _DiscardedError as discarded:
        return Lesson(reason=proposal.reason, notes=(*notes, f"discarded: {discarded}"))
    return Lesson(edits=edits, reason=proposal.reason, notes=tuple(notes))


def _edits(proposal: Proposal, agent: Agent, recurrence: int, notes: list[str]) -> tuple[PartEdit, ...]:
    skills = {skill.name: skill for skill in agent.its(Skill)}
    name = proposal.skill if proposal.skill in skills else _slug(proposal.skill)
    new = Skill(name=name, summary=" ".join(proposal.summary.split()), body=proposal.body.strip(), learned=True)
    _check_length(new.summary)
    if is_a_fact(new.summary):
        if agent.memory_or_skill == "enforce":
            notes.append("it states a fact, so it is a memory and not a skill")
            return (_changing(agent, Memory(name=name, text=new.summary)),)
        notes.append("observed only: it states a fact, and the memory-or-skill rule would have made it a memory")
    rewrites = proposal.decision == "adjust" and name in skills
    closest = max(skills.values(), key=lambda skill: kinship(skill, new), default=None)
    old = skills.get(name) or (closest if closest and kinship(closest, new) >= SAME_SUBJECT else None)
    if old and not rewrites:
        notes.append(f"it is on the subject of the skill {old.name}, so it adjusts that")
    if old and old.name in agent.platform and old.name not in agent.protected:
        notes.append(f"{old.name} is the platform's, so the lesson goes in an overlay")
        new = new.model_copy(update={"name": f"{old.name}-overlay", "overlays": old.name})
        old, rewrites = skills.get(new.name), False
    elif not old and recurrence < (needed := RECURRENCE[agent.profile]):
        raise _DiscardedError(f"a new skill needs its task type in {needed} conversations, and it is in {recurrence}")
    if old and old.name in agent.protected:
        raise _DiscardedError(f"the skill {old.name} is protected")
    if old:
        texts = {"summary": new.summary, "body": new.body or old.body} if rewrites else _joined(old, new)
        new = old.model_copy(update=texts | {"learned": True})
        _check_length(new.summary)
    return _changing(agent, new), *(PartEdit(before=memory) for memory in agent.its(Memory) if repeats(memory, new))


def _joined(old: Skill, new: Skill) -> dict[str, str]:
    """The model did not write with the old skill in mind, so none of it is lost."""
    summary = old.summary if new.summary in old.summary else f"{old.summary} {new.summary}"
    return {"summary": summary, "body": old.body if new.body in old.body else f"{old.body}\n\n{new.body}".strip()}


def _changing(agent: Agent, part: Skill | Memory) -> PartEdit:
    if (before := agent.part(part.label)) == part:
        raise _DiscardedError(f"the {part.label} says this already")
    return PartEdit(before=before, after=part)


def _check_length(summary: str) -> None:
    """A rule that is cut short is another rule."""
    if not 0 < len(summary) <= MAX_SUMMARY_LENGTH:
        raise _DiscardedError(f"its summary has {len(summary)} characters, and may have 1 to {MAX_SUMMARY_LENGTH}")


def _slug(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name.lower()).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "-", plain)[:_MAX_NAME_LENGTH].strip("-") or "lesson"
