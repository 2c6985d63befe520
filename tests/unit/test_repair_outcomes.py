"""What a repair reports, given what the attack on the repaired task finds."""

from types import SimpleNamespace
from unittest import mock

import pytest

from goldgate_contracts.added_tests import AddedTest
from goldgate_contracts.audits import AuditRequested, Listing
from goldgate_contracts.base import digest
from goldgate_contracts.evidence import Run
from goldgate_contracts.repairs import Grounds, RepairRequested, Target
from goldgate_contracts.reports import Finding, Score
from goldgate_scorer.audit.pipeline import AuditedTask
from goldgate_scorer.kinds.panel import Panel
from goldgate_scorer.repair import selection, task_repair
from support import plain_task

PASSED = Run(outcome="passed")


def audited(*kinds):
    findings = [
        Finding(id=kind, kind=kind, tier="proven", basis="rules", reason="why", candidate=kind) for kind in kinds
    ]

    async def grade(solutions, cold):
        return [PASSED for _ in solutions]

    measured = SimpleNamespace(task=plain_task(), grade=grade, baseline=SimpleNamespace(seconds=0), run_context=None)
    attack = SimpleNamespace(measured=measured, panel=Panel(), fair_inputs=mock.AsyncMock(return_value=[]), seed=0)
    return AuditedTask(Score(verdict="fix", reason=""), findings, attack=attack)


@pytest.fixture
def repair(monkeypatch):
    """Repairs a task with one exploit, which the drafted test rejects. The one attack afterwards is given."""

    async def add_against(_, draft, attack, exploits):
        if exploits:
            draft.tests[AddedTest(source="assert largest([1, 2]) == 2")] = Grounds(purpose="wrong_solution")
        return {exploit.id for exploit in exploits}

    async def run(attack_afterwards):
        audits = [audited("weak_tests"), attack_afterwards]
        monkeypatch.setattr(selection.TestSelector, "add_against", add_against)
        monkeypatch.setattr(task_repair, "task_of", mock.AsyncMock(return_value=plain_task()))
        monkeypatch.setattr(task_repair, "audit_task", mock.AsyncMock(side_effect=audits))
        workers = mock.AsyncMock(command_id=digest("repair"), trail=())
        target = Target(listing=Listing(id="largest", hash=digest("task")), seed=0)
        request = RepairRequested(audit=digest("audit"), targets=(target,), attacks=1)
        return await task_repair.TaskRepair(request, AuditRequested(name="", tasks=()), target, workers, workers).run()

    return run


async def test_a_clean_attack_leaves_the_task_repaired(repair):
    repaired = await repair(audited())
    assert repaired.status == "repaired"
    assert repaired.remaining == 0
    assert repaired.converged


async def test_an_exploit_that_passes_again_is_counted_as_alive(repair):
    repaired = await repair(audited("weak_tests"))
    assert repaired.status == "partial"
    assert repaired.remaining == 1
    assert not repaired.converged


async def test_a_suspect_gold_blocks_the_repair_and_its_finding_is_kept_for_the_owner(repair):
    repaired = await repair(audited("gold_suspect"))
    assert repaired.status == "blocked"
    assert repaired.after is None
    assert repaired.gold_suspect.id in repaired.reason


@pytest.mark.parametrize(
    ("attack", "reason"),
    [
        (AuditedTask(Score(verdict="unverifiable", reason="gold flakes")), "gold flakes"),
        (audited("over_strict"), "reject a correct solution"),
    ],
)
async def test_tests_that_do_harm_are_not_offered(repair, attack, reason):
    repaired = await repair(attack)
    assert repaired.status == "failed"
    assert repaired.after is None
    assert reason in repaired.reason
