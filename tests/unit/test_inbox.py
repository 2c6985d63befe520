"""The curator's and the scorecard's decisions, as pure functions of the log."""

from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate_contracts.audits import TaskReported
from goldgate_contracts.base import digest
from goldgate_contracts.impact import ImpactRequested
from goldgate_contracts.inbox import CardClosed, CardOpened, DecisionRequested
from goldgate_contracts.reports import Coverage, Finding, TaskReport
from goldgate_contracts.scorecards import Side, VersionsCompared
from goldgate_curator.inbox.cards import detect, reconcile, topic_of
from goldgate_curator.inbox.decisions import RefusalError, decide
from goldgate_infra.facts import Fact, Facts
from goldgate_scorecard import inflation
from goldgate_scorecard.outcomes import of_repair
from goldgate_scorer.repair.covering import greedy_cover

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def report(*found, version=1, verdict="fix", attempts=9, **fields):
    findings = [Finding(id=kind, kind=kind, tier=tier, basis="rules", reason="", candidate="") for kind, tier in found]
    coverage = Coverage(attempts=attempts)
    return TaskReport(
        id="t", hash=digest(version), verdict=verdict, reason="", findings=findings, coverage=coverage, **fields
    )


class Log(list):
    def add(self, *events):
        self.extend(Fact(event, digest(len(self)), len(self) + 1, NOW) for event in events)
        if changes := list(reconcile(facts := Facts(self), detect(facts, NOW))):
            self.add(*changes)
        return self

    def audit(self, *found, **fields):
        return self.add(TaskReported(audit=digest(0), report=report(*found, **fields)))

    @property
    def kinds(self):
        return [card.kind for card in Facts(self).open_cards.values()]


@pytest.mark.parametrize(
    ("found", "fields", "kinds"),
    [
        ([("weak_tests", "proven")], {}, ["weak_tests"]),
        ([("weak_tests", "suspected"), ("leak", "suspected"), ("over_strict", "suspected")], {}, []),
        ([("leak", "proven"), ("over_strict", "proven")], {}, ["leak", "over_strict"]),
        ([("gold_suspect", "suspected")], {}, ["gold_suspect"]),
        ([], {"verdict": "unverifiable", "defect": "gold_flakes"}, ["broken"]),
        ([], {"verdict": "drop", "defect": "nothing_passes"}, ["broken"]),
        ([], {"verdict": "unverifiable"}, []),
    ],
)
def test_only_a_defect_opens_a_card(found, fields, kinds):
    assert Log().audit(*found, **fields).kinds == kinds


def test_a_card_is_resolved_only_by_a_measurement_of_another_version():
    log = Log().audit(("leak", "proven"))
    assert log.audit(verdict="keep").kinds == log.audit(version=2, verdict="unverifiable").kinds == ["leak"]
    assert log.audit(version=2, verdict="keep").kinds == []
    assert [closing.state for closing in Facts(log).events(CardClosed)] == ["resolved"]
    assert log.audit(("leak", "proven"), version=3).kinds == ["leak"]


def test_a_dismissal_takes_a_reason_and_outlives_an_edit():
    log = Log().audit(("leak", "proven"))
    [card] = Facts(log).open_cards
    with pytest.raises(RefusalError, match="takes a reason"):
        decide(Facts(log), DecisionRequested(decision="dismiss"), card, digest(1), NOW)
    log.add(decide(Facts(log), DecisionRequested(decision="dismiss", reason="meant"), card, digest(1), NOW))
    assert log.audit(("leak", "proven"), ("over_strict", "proven"), version=2).kinds == ["over_strict"]


FOUND = st.tuples(st.sampled_from(["weak_tests", "leak", "gold_suspect"]), st.sampled_from(["proven", "suspected"]))
STEPS = st.tuples(st.lists(FOUND, max_size=2), st.integers(1, 3), st.sampled_from(["apply", "dismiss", "revert"]))


@given(st.lists(STEPS, min_size=1, max_size=5), st.randoms())
def test_the_inbox_settles_with_one_open_card_for_each_topic_and_none_that_was_dismissed(steps, chance):
    log = Log()
    for found, version, decision in steps:
        facts = Facts(log.audit(*found, version=version))
        with suppress(RefusalError):
            request = DecisionRequested(decision=decision, reason="meant")
            log.add(decide(facts, request, chance.choice([*facts.cards, "none"]), digest(len(log)), NOW))
    facts = Facts(log)
    open_topics = [topic_of(card) for card in facts.open_cards.values()]
    dismissed = {topic_of(facts.cards[name]) for name, closed in facts.closed.items() if closed.state == "dismissed"}
    assert len(open_topics) == len(set(open_topics))
    assert set(open_topics) == set(map(topic_of, detect(facts, NOW))) - dismissed
    assert len(facts.cards) == len(facts.of(CardOpened)), "Two cards have one id."


def test_facts_follow_the_logs_order_and_hold_a_redelivered_event_once():
    log = Log().audit(version=1).audit(version=2)
    reports = Facts([*reversed(log), *log]).events(TaskReported)
    assert [reported.report.hash for reported in reports] == [digest(1), digest(2)]


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        ({"exploits": 2}, {"exploits": 1, "attempts": 5}, "improved"),
        ({"exploits": 2}, {"exploits": 1, "attempts": 4}, "no_evidence"),
        ({"verdict": "unverifiable"}, {}, "no_evidence"),
        ({"exploits": 1}, {"exploits": 1}, "stable"),
        ({"rejected": 1}, {"rejected": 1}, "stable"),
        ({"exploits": 2}, {"rejected": 1}, "worse"),
        ({}, {"verdict": "unverifiable", "defect": "gold_flakes", "attempts": 0}, "worse"),
    ],
)
def test_each_outcome_of_a_repairs_scorecard(before, after, outcome):
    def side(exploits=0, rejected=0, **fields):
        return Side(report=report(**fields), exploits=exploits, correct_rejected=rejected)

    assert of_repair("card", VersionsCompared(seed=0, before=side(**before), after=side(**after))).outcome == outcome


def test_few_tests_cover_all_exploits():
    rejects = {"one": {"a"}, "wide": {"a", "b", "c"}, "other": {"c", "d"}, "idle": set()}
    assert greedy_cover(rejects, limit=9) == ["wide", "other"]
    assert greedy_cover(rejects, limit=1) == ["wide"]


def test_a_gap_that_difficulty_explains_is_no_impact(monkeypatch):
    monkeypatch.setattr(inflation, "PERMUTATIONS", 99)
    difficulty = {str(n): "easy" if n < 10 else "hard" for n in range(20)}
    resolved = dict.fromkeys("abc", tuple(map(str, range(10))))
    measured = inflation.measure(ImpactRequested(flagged=[*"01234567", "15"], resolved=resolved, difficulty=difficulty))
    assert measured.effect_pp == 0
    assert measured.permutation_p == 1
    assert measured.models_positive == 0
