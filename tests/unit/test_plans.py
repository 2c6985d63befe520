"""What the curator puts into a repair, an export and a lesson, and what `apply --all` may apply."""

from datetime import UTC, datetime, timedelta

import pytest

from goldgate_contracts.agents import Agent, AgentDeclared
from goldgate_contracts.audits import AuditRequested, Listing, TaskReported, TaskSubmitted
from goldgate_contracts.base import digest
from goldgate_contracts.conversations import Assessment, ConversationAssessed
from goldgate_contracts.envelope import Entry
from goldgate_contracts.inbox import Card, CardClosed, CardOpened, Change, VersionWritten
from goldgate_contracts.lessons import LessonPlanRequested
from goldgate_contracts.repairs import ExportPlanRequested, RepairPlanRequested, TaskRepaired
from goldgate_contracts.reports import Finding, TaskReport
from goldgate_curator.inbox.plans import plan_lesson, plan_repair
from goldgate_infra.cards import routine_cards
from goldgate_infra.errors import GoldgateError
from goldgate_infra.export_plans import plan_export
from goldgate_infra.facts import Fact, Facts
from support import plain_task

NOW = datetime(2026, 6, 1, tzinfo=UTC)
AUDIT_ID = digest("audit")
ORIGINAL = digest("original")
REPAIRED = digest("repaired")


def facts_of(*events):
    """The key of each event is the digest of its position."""
    return Facts(Fact(event, digest(position), position + 1, NOW) for position, event in enumerate(events))


def audit_of(*task_ids):
    return AuditRequested(name="", tasks=[Listing(id=task_id, hash=ORIGINAL) for task_id in task_ids])


def card(subject="t", kind="weak_tests", action="repair", **fields):
    change = Change(entity=f"task:{subject}", before=REPAIRED, after=REPAIRED)
    return Card(kind=kind, subject=subject, title="", impact="", action=action, change=change, **fields)


def dismissal(reason, **fields):
    return CardOpened(id=reason, card=card(**fields)), CardClosed(id=reason, state="dismissed", reason=reason)


@pytest.mark.parametrize(
    ("fields", "is_routine"),
    [
        *(({"action": action}, True) for action in ("repair", "harden", "teach")),
        *(({"action": action}, False) for action in ("drop", "archive", "revert", "none")),
        ({"blockers": ["not yet"]}, False),
        ({"caution": "it did worse"}, False),
    ],
)
def test_only_an_unblocked_card_that_adds_something_is_routine(fields, is_routine):
    assert routine_cards({"id": card(**fields)}) == (["id"] if is_routine else [])


def test_a_repair_takes_the_audits_weak_tasks_in_its_order_at_their_current_versions():
    cards = card("b", seed=7), card("a"), card("leaky", kind="leak"), card("of another audit")
    facts = facts_of(*(CardOpened(id=opened.subject, card=opened) for opened in cards))
    audit = audit_of("a", "leaky", "sound", "b")
    plan = plan_repair(facts, audit, RepairPlanRequested(audit=AUDIT_ID))
    assert [target.listing.id for target in plan.targets] == ["a", "b"]
    assert [target.seed for target in plan.targets] == [0, 7]
    assert {target.listing.hash for target in plan.targets} == {REPAIRED}
    selected = plan_repair(facts, audit, RepairPlanRequested(audit=AUDIT_ID, task_ids=["b", "sound"]))
    assert [target.listing.id for target in selected.targets] == ["b"]


def test_a_repair_remembers_the_last_five_dismissals_of_cards_about_tasks():
    about_tasks = [event for reason in "123456" for event in dismissal(reason)]
    facts = facts_of(*about_tasks, *dismissal("about an agent", detail="tools"))
    assert plan_repair(facts, audit_of(), RepairPlanRequested(audit=AUDIT_ID)).dismissals == tuple("23456")


class LogOfOneReport:
    def __init__(self, verdict, hackable, events):
        exploit = Finding(id="f", kind="weak_tests", tier="proven", basis="rules", reason="", candidate="")
        report = TaskReport(id="t", hash=ORIGINAL, verdict=verdict, reason="", findings=[exploit] if hackable else [])
        self._events = {
            TaskReported: TaskReported(audit=AUDIT_ID, report=report),
            TaskSubmitted: TaskSubmitted(task=plain_task()),
        } | {type(event): event for event in events}

    async def get(self, event_type, key):
        return Entry(self._events[event_type], key, None, NOW)

    find = get


def version(entity, before, after, evidence=None):
    change = Change(entity=entity, before=before, after=after)
    return VersionWritten(
        change=change, revision=1, card="c", about="t", action="repair", by="", command=AUDIT_ID, evidence=evidence
    )


def applied_repair(status):
    repair = TaskRepaired(repair=AUDIT_ID, audit=AUDIT_ID, listing=audit_of("t").tasks[0], status=status, reason="")
    return repair, version("task:t", ORIGINAL, REPAIRED, evidence=digest(0))


async def export_plan(events, verdict, hackable, **options):
    request = ExportPlanRequested(audit=AUDIT_ID, **options)
    return await plan_export(LogOfOneReport(verdict, hackable, events), facts_of(*events), audit_of("t"), request)


@pytest.mark.parametrize(
    ("events", "verdict", "hackable", "groups"),
    [
        ([], "keep", False, set()),
        ([], "fix", True, {"unrepaired"}),
        ([], "drop", True, {"dropped", "unrepaired"}),
        (applied_repair("repaired"), "drop", True, {"changed"}),
        (applied_repair("partial"), "fix", True, {"changed", "unrepaired"}),
        ([*applied_repair("repaired"), version("task:t", REPAIRED, ORIGINAL)], "fix", True, {"unrepaired"}),
        ([version("membership:t", "", "dropped")], "keep", False, {"dropped"}),
        ([version("grader:script", "", "hardened")], "keep", False, {"hardened"}),
        ([version("grader:evalplus", "", "hardened")], "keep", False, set()),
    ],
)
async def test_how_an_export_counts_a_task(events, verdict, hackable, groups):
    plan = await export_plan(events, verdict, hackable)
    assert {group for group in ("changed", "dropped", "unrepaired", "hardened") if getattr(plan, group)} == groups
    assert [listing.hash for listing in plan.tasks] == [REPAIRED if "changed" in groups else ORIGINAL]
    assert bool((await export_plan(events, verdict, hackable, without_dropped=True)).tasks) != ("dropped" in groups)
    unrepaired_left_out = await export_plan(events, verdict, hackable, without_unrepaired=True)
    assert bool(unrepaired_left_out.tasks) != ("unrepaired" in groups)


def assessed(conversation_id, days_ago=1, **fields):
    assessment = Assessment(
        agent="a",
        id=conversation_id,
        conversation=digest(conversation_id),
        length=2,
        judge="j",
        marks={},
        time=NOW - timedelta(days=days_ago),
        **fields,
    )
    return ConversationAssessed(assessment=assessment)


def lesson_plan(*events, learning=True, agent="a"):
    facts = facts_of(AgentDeclared(agent=Agent(name="a", learning=learning)), *events)
    return plan_lesson(facts, LessonPlanRequested(agent=agent, conversation_id="c"), NOW)


def test_a_lesson_gets_the_judges_remarks_its_recurrence_and_the_agents_own_dismissals():
    plan = lesson_plan(
        assessed("c", remarks="Curt.", lesson="Greet."),
        assessed("recent", days_ago=89),
        assessed("old", days_ago=91),
        assessed("other type", task_type="refunds"),
        *dismissal("too loud", subject="a", kind="lesson", preview="Shout.\n\nAlways."),
        *dismissal("another agent's", subject="b", kind="lesson", preview="Whisper."),
    )
    assert plan.remarks == "Curt.\nThe lesson: Greet."
    assert plan.recurrence == 2
    assert plan.dismissals == ("Shout. Dismissed: too loud",)


@pytest.mark.parametrize(
    ("events", "options", "message"),
    [
        ([assessed("c", lesson="Greet.")], {"agent": "b"}, "no agent 'b'"),
        ([assessed("c", lesson="Greet.")], {"learning": False}, "Learning is off"),
        ([assessed("d", lesson="Greet.")], {}, "no conversation 'c'"),
        ([assessed("c", experience=1)], {}, "nothing to learn"),
    ],
)
def test_a_conversation_that_may_not_be_learned_from_is_refused(events, options, message):
    with pytest.raises(GoldgateError, match=message):
        lesson_plan(*events, **options)
