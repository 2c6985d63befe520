"""The curator's jobs."""

import re
from itertools import islice
from pathlib import Path

from pydantic import BaseModel

from goldgate_contracts.added_tests import AddedTest
from goldgate_contracts.jobs import curator as jobs
from goldgate_contracts.probes import readable
from goldgate_contracts.tasks import FunctionTask
from goldgate_curator.drafting.function_tests import assertions
from goldgate_curator.drafting.repository_tests import name_for, tests_from
from goldgate_infra import model

PROMPTS = Path(__file__).with_name("prompts")
_FORMS = {
    "human-eval": "Statements, not indented, that go at the end of `check`. They call `candidate`.",
    "script": "Statements that go after the existing tests.",
    "evalplus": "One more input: a JSON list of the arguments, and nothing else.",
}
_REPOSITORY_FORM = (
    "Top-level code that goes at the end of the test file, with the imports that it needs. It defines exactly one test "
    "function or method, which is named {name} and has no docstring."
)


class Draft(BaseModel):
    text: str


class Test(BaseModel):
    source: str


def draft_tests(job: jobs.DraftTests) -> jobs.TestsDrafted:
    task, tests = job.task, list[AddedTest]()
    for witness in job.witnesses:
        if isinstance(task, FunctionTask):
            sources = [witness.test] if witness.test else dict.fromkeys(assertions(task, witness))
            approaches = [AddedTest(source=source) for source in sources if task.grader != "evalplus" or witness.call]
        else:
            approaches = list(tests_from(task, job.files, witness.test or ""))
        tests += islice(approaches, job.approach, job.approach + 1)
    return jobs.TestsDrafted(tests=tuple(tests))


def write_test(job: jobs.WriteTest) -> jobs.TestWritten:
    witness, name = job.witness, name_for(job)
    shown = witness.call or readable(witness.test or "")
    question = {
        f"the existing tests {job.tests.path}": job.tests.text or "",
        "the wrong solution": job.diff,
        "the witness": f"{shown}\nreference: {witness.gold}\nwrong solution: {witness.candidate}",
        "discarded tests": "\n\n".join(job.discarded),
        "the owner's reasons": "\n".join(job.dismissals),
        "form": _FORMS.get(job.grader, _REPOSITORY_FORM.format(name=name)),
    }
    reply, call = model.ask(job.model, [PROMPTS / "test.md", job.orders], job.brief.material, question, Test)
    source = reply.source.strip("\n")
    if job.brief.kind == "repository":
        source = re.sub(r"\bdef test\w*", f"def {name}", source, count=1)
    return jobs.TestWritten(test=AddedTest(source=source, name=name, file=job.tests.path), call=call)


def write_draft(job: jobs.WriteDraft) -> jobs.DraftWritten:
    """The persona, the skills and the task are the owner's, and so are instructions. The rest is data."""
    soul = job.soul
    orders = [f"# Persona\n{soul.persona}", *(f"# Skill\n{skill}" for skill in soul.skills), f"# Task\n{job.task}"]
    shared = {"the file's name": soul.artifact, "secrets that you may name": " ".join(job.secrets)}
    question = {"your last draft": job.previous or "", "required fix": job.required_fix}
    reply, call = model.ask(job.model, [PROMPTS / "draft.md", *orders], shared, question, Draft)
    return jobs.DraftWritten(text=reply.text, call=call)


def take_turn(job: jobs.TakeTurn) -> jobs.TurnTaken:
    tools = [
        {
            "name": tool.name,
            "description": tool.description,
            "input_schema": {
                "type": "object",
                "properties": {name: {"type": "string"} for name in tool.parameters},
                "required": list(tool.parameters),
            },
        }
        for tool in job.tools
    ]
    content, call = model.reply(job.model, job.instructions, tools, job.messages)
    return jobs.TurnTaken(content=tuple(content), call=call)
