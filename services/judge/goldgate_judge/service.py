"""Binds the judge to the bus."""

import os

from goldgate_contracts import jobs
from goldgate_contracts.base import Event
from goldgate_infra.service import Service, run_service
from goldgate_infra.settings import whole_number
from goldgate_infra.worker import worker_bus
from goldgate_judge import safety, signals
from goldgate_judge.drafts import check_rules
from goldgate_judge.exams import examine
from goldgate_judge.opinions import opine
from goldgate_judge.patches import judge_patches
from goldgate_judge.rules import RuleJudge

NAME = "rules"
VERSION = "1"
"""Raise it with any change that could alter a ruling, a prompt included."""


def version() -> str:
    """An owner has everything judged again by setting a new revision."""
    revision = os.environ.get("GOLDGATE_JUDGE_REVISION")
    return f"{VERSION}+{revision}" if revision else VERSION


def work(request: jobs.JudgementRequested) -> Event:
    match job := request.job:
        case jobs.IntroduceJudge():
            return jobs.JudgeIntroduced(name=NAME, version=version())
        case jobs.JudgeDifferences():
            return RuleJudge(job).judge()
        case jobs.JudgePatches():
            return judge_patches(job)
        case jobs.CheckRules():
            return check_rules(job)
        case jobs.MarkConversation(conversation=conversation):
            return jobs.ConversationMarked(
                marks=signals.mark(conversation), findings=safety.check(conversation.messages)
            )
        case jobs.ExamineConversation():
            return examine(job)
        case _:
            return opine(job)


def main() -> None:
    workers = whole_number("GOLDGATE_JUDGE_WORKERS", 4)
    run_service(lambda address: Service(worker_bus(address, jobs.JudgementRequested, version(), work, workers)))
