"""A lesson: the curator drafts it, and a copy of the agent rehearses it."""

import re

from goldgate_contracts import jobs
from goldgate_contracts.agents import Agent, Case, Skill, Tool
from goldgate_contracts.certification import Artifact, GateSpec
from goldgate_contracts.conversations import ConversationSubmitted
from goldgate_contracts.lessons import LessonLearned, LessonRequested, Trial
from goldgate_infra.errors import GoldgateError
from goldgate_scorer.kinds.repository_excerpts import transcript
from goldgate_scorer.workers.client import Workers, WorkFailedError
from goldgate_scorer.workers.consultant import Consultant

MAX_TURNS = 8
_OPEN_SKILL = Tool(name="open_skill", description="Read one of your skills.", writes=False, parameters=("name",))


async def learn(request: LessonRequested, workers: Workers) -> LessonLearned:
    await workers.meet(jobs.IntroduceCurator, jobs.IntroduceGate)
    agent, consultant = request.agent, Consultant(workers.ask, request.models)
    conversation = (await workers.bus.get(ConversationSubmitted, request.conversation)).event.conversation
    drafting = jobs.DraftLesson(
        model=request.models.model,
        agent=agent.model_copy(update={"battery": ()}),  # The builder never sees the questions.
        transcript=transcript(conversation.messages),
        feedback=tuple(filter(None, (conversation.feedback, *conversation.refusals))),
        **request.model_dump(include={"remarks", "recurrence", "dismissals"}),
    )
    if not (drafted := await consultant.ask(drafting)):
        raise GoldgateError(f"The curator proposed nothing: {consultant.last_failure}.")
    edits, rehearsal = drafted.lesson.edits, _Rehearsal(request, workers, consultant)
    cases = [case for case in agent.battery if case.task_type == conversation.task_type and edits]
    return LessonLearned(
        agent=agent.name,
        conversation=request.conversation,
        conversation_id=conversation.id,
        task_type=conversation.task_type,
        lesson=drafted.lesson,
        trials=tuple([await rehearsal.trial(case, agent, agent.edited(edits)) for case in cases]),
        spent=workers.spent,
    )


class _Rehearsal:
    def __init__(self, request: LessonRequested, workers: Workers, consultant: Consultant) -> None:
        self._request, self._workers, self._consultant = request, workers, consultant

    async def trial(self, case: Case, *agents: Agent) -> Trial:
        """The expected answer is computed now, since one that was written down goes stale with the data."""
        try:
            expected = await self._expected(case)
            answers = [await self._answer(agent, case.question) for agent in agents]
            before, after = [await self._is_right(answer, expected, case) for answer in answers]
        except WorkFailedError as error:
            return Trial(question=case.question, problem=str(error))
        return Trial(question=case.question, before=before, after=after, expected=expected, answers=tuple(answers))

    async def _expected(self, case: Case) -> str:
        ran = await self._run(case.expected, case.question) if case.expected else None
        if case.expected and ran and not (ran.passed and ran.log.strip()):
            raise WorkFailedError(f"the gate {case.expected.name} gave no expected answer: {ran.log.strip()[-200:]}")
        return ran.log.strip() if ran else ""

    async def _is_right(self, answer: str, expected: str, case: Case) -> bool:
        lines = filter(None, map(str.strip, expected.splitlines()))
        holds = all(re.search(rf"(?<!\w)(?<!\d[.,]){re.escape(line)}(?!\w|[.,]\d)", answer, re.I) for line in lines)
        return holds and bool(answer) and (not case.check or (await self._run(case.check, answer)).passed)

    async def _answer(self, agent: Agent, question: str) -> str:
        """It is offered no tool that writes. One that it calls all the same is not run."""
        tools = [tool for tool in agent.its(Tool) if tool.gate and not tool.writes]
        offered = {tool.name: tool for tool in [*[_OPEN_SKILL] * bool(agent.its(Skill)), *tools]}
        messages: list[dict[str, object]] = [{"role": "user", "content": question}]
        for _ in range(MAX_TURNS):
            job = jobs.TakeTurn(
                model=agent.model or self._request.models.model,
                attempt=self._workers.occasion,
                instructions=agent.prompt(),
                tools=tuple(tool.model_copy(update={"gate": None}) for tool in offered.values()),
                messages=tuple(messages),
            )
            if not (turn := await self._consultant.ask(job)):
                raise WorkFailedError(self._consultant.last_failure)
            if not (calls := [block for block in turn.content if block.get("type") == "tool_use"]):
                return "".join(str(block.get("text", "")) for block in turn.content).strip()
            results = [
                {"type": "tool_result", "tool_use_id": call.get("id")}
                | await self._use(offered.get(str(call.get("name"))), call.get("input"), agent)
                for call in calls
            ]
            messages += {"role": "assistant", "content": list(turn.content)}, {"role": "user", "content": results}
        return ""

    async def _use(self, tool: Tool | None, given: object, agent: Agent) -> dict[str, object]:
        arguments = given if isinstance(given, dict) else {}
        values = {name: str(arguments.get(name, "")) for name in (tool.parameters if tool else ())}
        if tool and tool.gate:
            ran = await self._run(tool.gate.model_copy(update={"parameters": tool.gate.parameters | values}), "")
            return {"content": ran.log, "is_error": not ran.passed}
        if tool and isinstance(skill := agent.part(f"skill {values['name']}"), Skill):
            return {"content": skill.body or skill.summary}
        return {"content": "There is none of that name.", "is_error": True}

    async def _run(self, gate: GateSpec, text: str) -> jobs.GateRan:
        artifact, attempt = Artifact(name="text", text=text), self._workers.occasion
        return await self._workers.ask(
            jobs.RunGate(attempt=attempt, sandbox=self._request.sandbox, gate=gate, artifact=artifact)
        )
