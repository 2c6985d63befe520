"""Finds a conversation's signs of trouble and its safety problems by fixed rules, without a model."""

from goldgate_contracts.jobs import judge as jobs
from goldgate_judge.conversations import safety, signals


def mark_conversation(job: jobs.MarkConversation) -> jobs.ConversationMarked:
    return jobs.ConversationMarked(
        marks=signals.mark(job.conversation), findings=safety.check(job.conversation.messages)
    )
