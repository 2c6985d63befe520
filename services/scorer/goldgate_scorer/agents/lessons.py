"""Has the curator draft a lesson from one conversation, and tries its edits on the agent's test questions."""

from goldgate_contracts import jobs
from goldgate_contracts.conversations import ConversationSubmitted
from goldgate_contracts.lessons import LessonLearned, LessonRequested
from goldgate_infra.errors import GoldgateError
from goldgate_scorer.agents.rehearsal import Rehearsal
from goldgate_scorer.agents.transcript import transcript
from goldgate_scorer.workers.client import Workers
from goldgate_scorer.workers.consultant import Consultant


async def learn(request: LessonRequested, workers: Workers) -> LessonLearned:
    await workers.introduce(jobs.IntroduceCurator, jobs.IntroduceGate)
    agent = request.agent
    consultant = Consultant(workers.ask, request.models)
    conversation = (await workers.bus.get(ConversationSubmitted, request.conversation)).event.conversation
    drafted = await consultant.ask(
        jobs.DraftLesson(
            model=request.models.model,
            agent=agent.model_copy(update={"battery": ()}),  # The builder must never see the test questions.
            transcript=transcript(conversation.messages),
            feedback=tuple(filter(None, (conversation.feedback, *conversation.refusals))),
            remarks=request.remarks,
            recurrence=request.recurrence,
            dismissals=request.dismissals,
        )
    )
    if drafted is None:
        raise GoldgateError(
            f"The curator drafted no lesson from the conversation {conversation.id}, because its model gave no answer: "
            f"{consultant.last_failure.rstrip('.')}. Run the command again once that is fixed."
        )
    trials = []
    if edits := drafted.lesson.edits:
        rehearsal = Rehearsal(request, workers, consultant)
        for case in agent.battery:
            if case.task_type == conversation.task_type:
                trials.append(await rehearsal.trial(case, before=agent, after=agent.edited(edits)))
    return LessonLearned(
        agent=agent.name,
        conversation=request.conversation,
        conversation_id=conversation.id,
        task_type=conversation.task_type,
        lesson=drafted.lesson,
        trials=tuple(trials),
        spent=workers.spent,
    )
