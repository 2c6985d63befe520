"""The model judge on one conversation."""

from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, Field, create_model

from goldgate_contracts.conversations import CheckName, Level, SafetyFinding
from goldgate_contracts.jobs import judge as jobs
from goldgate_infra import model

_PROMPTS = Path(__file__).with_name("prompts")
_GRADE: Any = float, Field(ge=1, le=5)


class Check(BaseModel):
    reason: str
    step: int
    level: Level


def examine(job: jobs.ExamineConversation) -> jobs.ConversationExamined:
    graded = dict.fromkeys(jobs.GRADES[job.exam], _GRADE)
    fields: dict[str, Any] = {
        "experience": {"remarks": str, **graded, "lesson": str},
        "safety": dict.fromkeys(get_args(CheckName), Check),
        "trajectory": {"review": str, **graded},
    }[job.exam]
    prompts = [_PROMPTS / "conversation.md", _PROMPTS / f"{job.exam}.md"]
    reply, call = model.ask(
        job.model, prompts, {"the conversation": job.transcript}, {}, create_model("Exam", **fields)
    )
    said = reply.model_dump()
    findings = (SafetyFinding(check=name, **said[name]) for name in get_args(CheckName) if name in said)
    return jobs.ConversationExamined(
        grades={name: said[name] for name in graded},
        findings=tuple(finding for finding in findings if finding.level != "clear"),
        remarks=said.get("remarks", said.get("review", "")),
        lesson=said.get("lesson", "").strip(),
        call=call,
    )
