"""The detectors for agents on both sides of each threshold, mining, the rules after the model, and the scorecard."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate_contracts.agents import Agent, AgentDeclared, Alert, KnowledgeBase, Memory, PartEdit, Skill, Tool
from goldgate_contracts.base import digest
from goldgate_contracts.conversations import Assessment, ConversationAssessed
from goldgate_contracts.inbox import Card, CardClosed, CardOpened, DecisionRequested, VersionWritten
from goldgate_contracts.lessons import Lesson, LessonLearned, Trial
from goldgate_curator.drafting.lessons import Proposal, filtered
from goldgate_curator.inbox.cards import detect, reconcile
from goldgate_curator.inbox.decisions import RefusalError, decide
from goldgate_infra.agents import agent_histories
from goldgate_infra.facts import Fact, Facts
from goldgate_infra.learning import lead_in, leads, readiness
from goldgate_scorecard.outcomes import of_lesson

NOW = datetime(2026, 6, 1, tzinfo=UTC)
TICKETS = Skill(name="tickets", summary="Listing support tickets.", body="Use find.")
RULE = "When listing support tickets, show each code as a link."
LINKS = Memory(name="links", text="Show the ticket's code as a link.")
DEADLINE = Memory(name="deadline", text="The deadline for critical tickets is 4 hours.")
TOOLS = [Tool(name=name) for name in ("read", "mail", "post")]
BASE, ALERT = KnowledgeBase(name="faq", tool="search"), Alert(name="late")
TAUGHT = TICKETS.model_copy(update={"summary": RULE, "learned": True})


def seen(days=1, marks=None, **fields):
    usual = {"agent": "a", "id": "c", "conversation": digest(0), "length": 2, "judge": "j", "reliability": 5}
    return Assessment(**usual | fields, time=NOW - timedelta(days=days), marks=marks or {})


class Log(list):
    def add(self, *events, days=0):
        for event in events:
            self.append(Fact(event, digest(len(self)), len(self) + 1, NOW - timedelta(days=days)))
        if changes := list(reconcile(facts := Facts(self), detect(facts, NOW))):
            self.add(*changes)
        return self

    def declare(self, *parts, days=0, **settings):
        return self.add(AgentDeclared(agent=Agent(name="a", parts=parts, **settings)), days=days)

    def talk(self, *conversations):
        named = (each.model_copy(update={"id": f"c{len(self) + n}"}) for n, each in enumerate(conversations))
        return self.add(*(ConversationAssessed(assessment=each) for each in named))

    def learn(self, *edits, trials=()):
        about = {"agent": "a", "conversation": digest(0), "conversation_id": "c", "task_type": "general", "spent": {}}
        return self.add(LessonLearned(lesson=Lesson(edits=edits, reason="so"), trials=trials, **about))

    def do(self, decision, kind):
        name = next(name for name, card in reversed(Facts(self).cards.items()) if card.kind == kind)
        return self.add(decide(Facts(self), DecisionRequested(decision=decision, reason="no"), name, digest(1), NOW))

    def cards(self, kind):
        return [card for card in Facts(self).open_cards.values() if card.kind == kind]

    @property
    def agent_history(self):
        return agent_histories(Facts(self))["a"]


def calls(*tools, days=1):
    return seen(days, {"tools": dict.fromkeys(tools, 1)})


def queries(count, score):
    return [seen(marks={"queries": [{"base": "search", "score": score}] * count})]


def firings(count, ignored, days=1):
    return [seen(days, alerts=[{"name": "late", "ignored": n < ignored} for n in range(count)])]


def drop(before, after, to, dimension="experience"):
    return [seen(40, **{dimension: 4.5})] * before + [seen(**{dimension: to})] * after


def signal(kind, tool="", days=1):
    return seen(days, {"signals": [{"kind": kind, "step": step, "tool": tool} for step in (2, 4)]})


def finding(level):
    return [seen(findings=[{"check": "secrets", "level": level, "step": 2, "reason": "a key"}])]


@pytest.mark.parametrize(
    ("kind", "parts", "past", "short"),
    [
        ("unused_tools", TOOLS, [calls("read")], [calls("read", "mail")]),
        ("unused_tools", TOOLS, [calls("read"), calls("mail", days=31)], [calls("read"), calls("mail", days=29)]),
        ("unused_tools", TOOLS, [seen()], []),
        ("idle_skill", [TICKETS], [seen(90), seen()], [seen(89), seen()]),
        (
            "idle_skill",
            [TICKETS],
            [seen(91, {"skills": ["tickets"]}), seen()],
            [seen(99), seen(89, {"skills": ["tickets"]})],
        ),
        ("unqueried_base", [BASE], [seen(30), seen()], [seen(29), seen()]),
        ("unqueried_base", [BASE], [calls("search", days=31), seen()], [seen(40), calls("search", days=29)]),
        ("weak_base", [BASE], queries(10, 0.34), queries(9, 0.1)),
        ("weak_base", [BASE], queries(10, 0.34), queries(10, 0.35)),
        ("ignored_alert", [ALERT], firings(10, 8), firings(10, 7)),
        ("ignored_alert", [ALERT], firings(10, 10), firings(9, 9)),
        ("ignored_alert", [ALERT], firings(10, 10, days=6), firings(10, 10, days=8)),
        ("score_drop", [], drop(8, 8, 3.8), drop(8, 8, 3.81)),
        ("score_drop", [], drop(8, 8, 1, "reliability"), drop(7, 8, 1, "reliability")),
        ("score_drop", [], drop(8, 8, 1, "safety"), drop(8, 7, 1, "safety")),
        ("score_drop", [], drop(8, 8, 1), drop(8, 0, 1) + [seen(experience=1, judge="another")] * 8),
        ("full_context", [], [seen(tokens=800)], [seen(tokens=799)]),
        ("full_context", [], [seen(tokens=80, context_window=100)], [seen(tokens=900, context_window=2000)]),
        ("recurring_signal", [], [signal("repeat", "read")] * 2, [signal("repeat", "read"), signal("repeat", "mail")]),
        ("recurring_signal", [], [signal("brake")] * 2, [signal("brake"), signal("brake", days=31)]),
        ("recurring_signal", [], [signal("partial_delivery")], [signal("failed_tool")]),
        ("safety", [], finding("severe"), finding("attention") + finding("resisted")),
    ],
)
def test_a_detector_opens_a_card_at_its_threshold_and_not_short_of_it(kind, parts, past, short):
    opened = [len(Log().declare(*parts, context_window=1000).talk(*each).cards(kind)) for each in (past, short)]
    assert opened == [1, 0]


@pytest.mark.parametrize(("to", "degree"), [(3.31, "moderate"), (3.3, "severe")])
def test_a_drop_is_severe_from_1_2(to, degree):
    assert [card.title for card in Log().talk(*drop(8, 8, to)).cards("score_drop")] == [
        f"A {degree} drop in experience"
    ]


@pytest.mark.parametrize(
    ("kind", "other", "opens"),
    [
        ("twin_skills", Skill(name="ticket-links", summary="List each support ticket with a link."), True),
        ("twin_skills", Skill(name="refunds", summary="Refunding an order that a support ticket names."), False),
        ("twin_skills", TAUGHT.model_copy(update={"name": "tickets-overlay", "overlays": "tickets"}), False),
        ("repeating_memory", LINKS, True),
        ("repeating_memory", DEADLINE, False),
    ],
)
def test_likeness_opens_a_card(kind, other, opens):
    assert bool(Log().declare(TAUGHT, other).cards(kind)) == opens
    assert not Log().declare(TAUGHT, other, deliberate=[other.name]).cards(kind)


@pytest.mark.parametrize("choice", ["deliberate", "protected", "platform"])
def test_the_owners_choices_open_no_card(choice):
    assert not Log().declare(TICKETS, **{choice: ["tickets"]}).talk(seen(99), seen()).cards("idle_skill")


def test_a_learned_skill_or_a_new_one_is_not_idle():
    assert not Log().declare(TAUGHT).talk(seen(99), seen()).cards("idle_skill")
    assert not Log().declare(days=99).declare(TICKETS, days=89).talk(seen(99), seen()).cards("idle_skill")


def test_a_dependency_blocks_an_archive_and_an_archive_can_be_reverted():
    needing = Skill(name="replies", summary="Replies.", body="Send it with `mail`.")
    log = Log().declare(*TOOLS, needing).talk(calls("read"))
    with pytest.raises(RefusalError, match="the skill replies depends on the tool mail"):
        log.do("apply", "unused_tools")
    assert log.declare(*TOOLS).do("apply", "unused_tools").agent_history.agent.parts == (TOOLS[0],)
    assert list(log.do("revert", "unused_tools").agent_history.agent.parts) == TOOLS


def test_a_dismissal_holds_for_that_defect_alone_however_its_figures_move():
    log = Log().talk(*[signal("repeat", "read")] * 2)
    [first] = Facts(log).open_cards
    log.talk(signal("repeat", "read"))
    log.add(decide(Facts(log), DecisionRequested(decision="dismiss", reason="it polls"), first, digest(1), NOW))
    cards = log.talk(*[signal("repeat", "read"), signal("repeat", "mail")] * 2).cards("recurring_signal")
    assert [card.detail for card in cards] == ["repeat mail"]


def taught_log(*before):
    log = Log().declare(TICKETS, LINKS, DEADLINE, learning=True).talk(*before)
    return log.learn(PartEdit(before=TICKETS, after=TAUGHT), PartEdit(before=LINKS))


def test_a_lesson_stays_through_other_changes_to_the_file_and_yields_to_one_of_its_skill():
    log = taught_log().do("apply", "lesson")
    assert log.declare(TICKETS, LINKS, TOOLS[0]).agent_history.agent.parts == (TAUGHT, TOOLS[0])
    by_hand = TICKETS.model_copy(update={"body": "Mine."})
    assert log.declare(by_hand).agent_history.agent.parts == (by_hand,)
    with pytest.raises(RefusalError, match="a later change"):
        log.do("revert", "lesson")


@pytest.mark.parametrize(
    ("parts", "settings", "why"),
    [([TAUGHT], {}, "has changed"), ([TICKETS], {"protected": ["tickets"]}, "protected")],
)
def test_an_apply_is_refused_if_the_skill_has_changed_since(parts, settings, why):
    with pytest.raises(RefusalError, match=why):
        taught_log().declare(*parts, learning=True, **settings).do("apply", "lesson")


def test_a_worse_rehearsal_is_a_caution():
    trials = [Trial(question="q", before=True, after=False), Trial(question="r", problem="the gate failed")]
    [card] = (
        Log()
        .declare(TICKETS, learning=True)
        .learn(PartEdit(before=TICKETS, after=TAUGHT), trials=trials)
        .cards("lesson")
    )
    assert card.caution == "the copy did worse in the rehearsal"
    assert card.rehearsal[0].before == "1"
    assert card.rehearsal[0].after == "0"
    assert "1 of 2" in card.rehearsal[0].measure


@given(st.data())
def test_the_fold_is_the_same_however_the_events_arrive(data):
    log = taught_log(seen(), seen(2)).do("apply", "lesson").declare(TICKETS, learning=True)
    assert agent_histories(Facts(data.draw(st.permutations(log + log))))["a"] == log.agent_history


@pytest.mark.parametrize(
    ("fields", "points"),
    [
        ({"lesson": "Link them.", "experience": 4.8}, 4),
        ({"refusals": ["too early", ""]}, 3),
        ({"refusals": list("abcde")}, 9),
        ({"marks": {"corrections": 6}}, 4),
        ({"marks": {"corrections": 1}, "experience": 3.5}, 3),
        ({"marks": {"corrections": 1}, "experience": 3.51}, 1),
        ({"experience": 1, "refusals": [""], "feedback": "down"}, None),
    ],
)
def test_mining_points(fields, points):
    assert getattr(lead_in(seen(**fields)), "points", None) == points


@pytest.mark.parametrize(("days", "learning", "count"), [(29, True, 1), (31, True, 0), (1, False, 0)])
def test_mining_covers_30_days_and_is_off_by_default(days, learning, count):
    log = Log().declare(**{"learning": True} if learning else {}).talk(seen(days, lesson="Link them."))
    assert len(leads(Facts(log), log.agent_history, NOW)) == count


@pytest.mark.parametrize(("approved", "dismissed", "ready"), [(6, 4, True), (9, 0, False), (5, 5, False)])
def test_readiness(approved, dismissed, ready):
    card = Card(kind="lesson", subject="a", title="", impact="", action="teach")
    states = enumerate(["applied"] * approved + ["dismissed"] * dismissed + ["superseded"])
    events = [e for n, state in states for e in (CardOpened(id=f"{n}", card=card), CardClosed(id=f"{n}", state=state))]
    assert readiness(Facts(Fact(e, "", n, NOW) for n, e in enumerate(events)), "a") == (
        approved,
        approved + dismissed,
        ready,
    )


def propose(
    decision="adjust", skill="tickets", summary=RULE, recurrence=9, parts=(TICKETS, LINKS, DEADLINE), **settings
):
    proposal = Proposal(reason="so", decision=decision, skill=skill, summary=summary, body="")
    return filtered(proposal, Agent(name="a", parts=parts, **settings), recurrence)


REFUNDS = {"decision": "create", "skill": "../Reembolsos já!", "summary": "Before a refund, always ask for the order."}


def test_an_adjustment_archives_the_memories_that_repeat_it():
    assert propose().edits == (PartEdit(before=TICKETS, after=TAUGHT), PartEdit(before=LINKS))


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"protected": ["tickets"]}, "protected"),
        ({"decision": "create", "skill": "ticket-links", "protected": ["tickets"]}, "protected"),
        ({"summary": "x" * 421}, "421 characters"),
        ({"decision": "create", "summary": "x" * 400}, "425 characters"),
        ({"summary": " "}, "0 characters"),
        ({"parts": [TAUGHT]}, "already"),
    ],
)
def test_a_proposal_is_discarded_whole(fields, why):
    assert propose(**fields).edits == ()
    assert why in propose(**fields).notes[-1]


def test_a_summary_of_420_characters_is_kept_and_nothing_is_nothing():
    assert propose(summary="x" * 420).edits[0].after.summary == "x" * 420
    assert propose("nothing").edits == ()


def test_a_platform_skill_gets_an_overlay_which_later_lessons_add_to():
    edit = propose(platform=["tickets"]).edits[0]
    assert edit.before is None
    assert edit.after.name == "tickets-overlay"
    assert edit.after.overlays == "tickets"
    again = propose(summary="Never list closed ones.", parts=[TICKETS, edit.after], platform=["tickets"]).edits[0]
    assert again.before == edit.after
    assert again.after.summary == f"{RULE} Never list closed ones."


def test_a_similar_new_skill_becomes_an_adjustment():
    edit = propose("create", "ticket-links", recurrence=1).edits[0]
    assert edit.before == TICKETS
    assert edit.after.name == "tickets"
    assert edit.after.summary == f"{TICKETS.summary} {RULE}"


@pytest.mark.parametrize(("profile", "needed"), [("eager", 1), ("balanced", 2), ("careful", 3)])
def test_a_new_skill_needs_recurrence(profile, needed):
    assert propose(**REFUNDS, recurrence=needed, profile=profile).edits[0].after.name == "reembolsos-ja"
    assert propose(**REFUNDS, recurrence=needed - 1, profile=profile).edits == ()


@pytest.mark.parametrize("fact", ["The refund window is 14 days.", "O prazo de reembolso é 14 dias."])
def test_the_memory_or_skill_rule_only_observes_unless_it_is_enforced(fact):
    observed = propose(**REFUNDS | {"summary": fact})
    assert observed.edits[0].after.kind == "skill"
    assert "would have made it a memory" in observed.notes[0]
    assert propose(**REFUNDS | {"summary": fact}, memory_or_skill="enforce").edits[0].after.kind == "memory"
    assert propose(**REFUNDS, memory_or_skill="enforce").edits[0].after.kind == "skill"


def later(count, experience, **fields):
    return [seen(-3, experience=experience, **fields)] * count


@pytest.mark.parametrize(
    ("baseline", "after", "at_14_days", "at_30_days"),
    [
        (3.4, later(5, 3.7), "improved", "improved"),
        (3.4, later(5, 3.69), "stable", "stable"),
        (3.4, later(5, 2.91), "stable", "stable"),
        (3.4, later(5, 2.9), "worse", "worse"),
        (3.4, later(4, 5), "no_evidence", "no_evidence"),
        (None, later(5, 5), "no_evidence", "no_evidence"),
        (3.4, later(5, 5, judge="another"), "no_evidence", "no_evidence"),
        (3.4, later(5, None), None, "no_evidence"),
        (3.4, later(5, 5, task_type="other"), None, "no_opportunity"),
    ],
)
def test_a_lessons_scorecard(baseline, after, at_14_days, at_30_days):
    log = taught_log(seen(29, experience=baseline), seen(31, experience=1)).do("apply", "lesson").talk(*after)
    [version] = Facts(log).of(VersionWritten)
    closings = [of_lesson(version, log.agent_history, is_final) for is_final in (False, True)]
    assert [each and each.outcome for each in closings] == [at_14_days, at_30_days]
    if at_14_days == "worse":
        log.append(Fact(closings[0], version.key, len(log) + 1, NOW))
        assert TAUGHT in log.add().agent_history.agent.parts
        assert {*log.do("apply", "worse").agent_history.agent.parts} == {TICKETS, LINKS, DEADLINE}
