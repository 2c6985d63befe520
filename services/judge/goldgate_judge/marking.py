"""Marks a conversation by fixed rules."""

from goldgate_contracts.jobs import judge as jobs
from goldgate_judge import safety, signals


def mark_conversation(job: jobs.MarkConversation) -> jobs.ConversationMarked:
    return jobs.ConversationMarked(
        marks=signals.mark(job.conversation), findings=safety.check(job.conversation.messages)
    )
