"""Binds the scorer to the bus."""

from typing import Any

from goldgate_contracts.audits import AuditRequested, ReproductionRequested
from goldgate_contracts.certification import CertificationRequested
from goldgate_contracts.conversations import AssessmentRequested
from goldgate_contracts.envelope import Entry
from goldgate_contracts.lessons import LessonRequested
from goldgate_contracts.repairs import GraderRequested, GradingRequested, RepairRequested
from goldgate_contracts.scorecards import ComparisonRequested
from goldgate_infra.address import Address
from goldgate_infra.bus import Bus
from goldgate_infra.service import Service, run_service
from goldgate_scorer.agents.assessment import assess
from goldgate_scorer.agents.lessons import learn
from goldgate_scorer.audit.command import Audit
from goldgate_scorer.audit.reproduction import reproduce
from goldgate_scorer.certify.certifier import Certifier
from goldgate_scorer.repair.command import repair
from goldgate_scorer.repair.comparison import compare_versions
from goldgate_scorer.reward.commands import export_grader, grade
from goldgate_scorer.settings import ScorerSettings
from goldgate_scorer.workers.budget import Budget
from goldgate_scorer.workers.client import Results, Workers

_AT_ONCE = 4


def create(address: Address) -> Service:
    bus, webhook = Bus("scorer", address), ScorerSettings.load().webhook
    results = Results.heard_on(bus)

    def workers(command: Entry[Any]) -> Workers:
        models = getattr(command.event, "models", None)
        return Workers(results, command, Budget(models.budget if models else None))

    bus.on_command(AuditRequested, lambda command: Audit(command, workers(command)).run(), _AT_ONCE)
    bus.on_command(
        CertificationRequested, lambda command: Certifier(command, workers(command), webhook).run(), _AT_ONCE
    )
    bus.on_command(RepairRequested, lambda command: repair(command, workers(command)))
    bus.on_command(ComparisonRequested, lambda command: compare_versions(command.event, workers(command)), _AT_ONCE)
    bus.on_command(ReproductionRequested, lambda command: reproduce(command.event, workers(command)))
    bus.on_command(GraderRequested, lambda command: export_grader(command.event, workers(command)))
    bus.on_command(GradingRequested, lambda command: grade(command.event, workers(command)), _AT_ONCE)
    bus.on_command(AssessmentRequested, lambda command: assess(command, workers(command)), _AT_ONCE)
    bus.on_command(LessonRequested, lambda command: learn(command.event, workers(command)))
    return Service(bus)


def main() -> None:
    run_service(create)
