"""Binds the judge to the bus."""

from goldgate_contracts import jobs
from goldgate_infra.address import Address
from goldgate_infra.service import Service, run_service
from goldgate_infra.worker import Worker, handler, worker_bus
from goldgate_judge.drafts import check_rules
from goldgate_judge.exams import examine
from goldgate_judge.marking import mark_conversation
from goldgate_judge.opinions import opine
from goldgate_judge.patches import judge_patches
from goldgate_judge.rules import judge_differences
from goldgate_judge.settings import JudgeSettings

HANDLERS = (
    handler(jobs.JudgeDifferences, judge_differences),
    handler(jobs.JudgePatches, judge_patches),
    handler(jobs.CheckRules, check_rules),
    handler(jobs.MarkConversation, mark_conversation),
    handler(jobs.ExamineConversation, examine),
    handler(jobs.JudgeWitness, opine),
    handler(jobs.JudgeSolution, opine),
    handler(jobs.JudgeTest, opine),
    handler(jobs.JudgeDraft, opine),
)


def create(address: Address) -> Service:
    settings = JudgeSettings.load()
    worker = Worker(jobs.JudgementRequested, "rules", HANDLERS, settings.revision)
    return Service(worker_bus(address, worker, settings.workers))


def main() -> None:
    run_service(create)
