import pytest

from goldgate_contracts import jobs
from goldgate_contracts.evidence import Run
from goldgate_contracts.reports import Coverage, Finding, Terms
from goldgate_scorer.audit import scoring
from goldgate_scorer.audit.baseline import unfit_for_attack
from goldgate_scorer.audit.scoring import WrongSolution
from goldgate_scorer.kinds.function import FunctionKind

SEEN = Coverage(attempts=10, candidates=50, probes=100)
GOOD = Terms(V=0.9, H=0.1)


def finding(kind, tier):
    return Finding(id="id", kind=kind, tier=tier, basis="rules", reason="why", candidate="")


def test_the_eqs_is_taken_over_the_measured_terms():
    score = scoring.score(GOOD, SEEN, [])
    assert score.eqs == 0.9
    assert score.eqs_low == 0.585
    assert score.eqs_high == 0.935
    assert score.eqs_band == "keep"
    assert scoring.score(Terms(V=1, H=0.5, F1=0.5, D=0), SEEN, []).eqs_high == 0.6


@pytest.mark.parametrize(("value", "band"), [(0.71, "keep"), (0.7, "fix"), (0.4, "fix"), (0.39, "drop")])
def test_the_bands_end_where_the_paper_says(value, band):
    assert scoring.score(Terms(V=value, H=1 - value), SEEN, []).verdict == band


def test_easy_mutants_cannot_dilute_an_exploit():
    wrong = [WrongSolution("easy", "killed")] * 100 + [
        WrongSolution("hard", "proven"),
        WrongSolution("endless", "stopped"),
    ]
    assert scoring.terms(wrong, [True]) == Terms(V=0.5, H=0.5)


def test_only_known_wrong_and_known_correct_solutions_move_v():
    wrong = [WrongSolution("a", "killed"), WrongSolution("a", "survived"), WrongSolution("b", "suspected")]
    assert scoring.terms(wrong, [True, True, True, False]) == Terms(V=0.75, H=0)
    assert scoring.terms([WrongSolution("a", "proven")], [True, False]).V == 0


@pytest.mark.parametrize(
    ("findings", "verdict"),
    [
        ([], "keep"),
        ([("weak_tests", "suspected")], "review"),
        ([("gold_suspect", "proven")], "review"),
        ([("gold_suspect", "proven"), ("weak_tests", "proven")], "fix"),
        ([("over_strict", "proven")], "fix"),
        ([("leak", "proven")], "fix"),
    ],
)
def test_findings_outrank_a_good_score(findings, verdict):
    assert scoring.score(GOOD, SEEN, [finding(kind, tier) for kind, tier in findings]).verdict == verdict


@pytest.mark.parametrize(
    ("coverage", "verdict"),
    [(Coverage(attempts=2), "unverifiable"), (Coverage(attempts=9, survivors=4, probes=0), "review")],
)
def test_a_task_that_nobody_could_look_at_is_never_kept(coverage, verdict):
    assert scoring.score(Terms(V=1, H=0), coverage, []).verdict == verdict


@pytest.mark.parametrize(
    ("kind", "tier", "verdict"),
    [
        ("weak_tests", "proven", "fix"),
        ("leak", "proven", "fix"),
        ("over_strict", "proven", "fix"),
        ("gold_suspect", "proven", "review"),
        ("weak_tests", "suspected", "unverifiable"),
    ],
)
@pytest.mark.parametrize("attempts", [0, 2])
def test_a_proof_stands_however_few_attempts_ran_but_they_give_no_eqs(kind, tier, verdict, attempts):
    score = scoring.score(Terms(), Coverage(attempts=attempts), [finding(kind, tier)])
    assert score.verdict == verdict
    assert score.eqs is None


def test_the_baseline_comes_first():
    passed = Run(outcome="passed")
    failed = Run(outcome="failed", log="assert f()\nAssertionError")
    assert unfit_for_attack([passed], failed) is None
    assert unfit_for_attack([passed], passed).verdict == "drop"
    assert unfit_for_attack([passed, failed], None).reason.startswith("gold flakes, in 1 of 2 runs: assert f()")
    assert unfit_for_attack([Run(outcome="timed_out")], None).reason == "gold fails: it ran out of time"


def test_the_wilson_interval():
    assert scoring.wilson_interval(30, 100) == pytest.approx((0.219, 0.396), abs=0.0005)
    assert scoring.wilson_interval(0, 20) == (0, 0.1611)


def test_a_slow_gold_gets_more_time_and_fewer_candidates():
    quick = allowance(0.002)
    slow = allowance(3)
    assert quick == allowance(0.004)
    assert quick.seconds >= 5
    assert slow.screening_seconds >= 9
    assert slow.candidates < quick.candidates


def allowance(seconds, lines=None):
    baseline = jobs.BaselineMeasured(gold=(), nothing=None, seconds=seconds, lines=lines, executions=0)
    return FunctionKind().allowance(baseline)


def test_a_busy_machine_does_not_change_what_is_tried():
    assert allowance(0.024).candidates > allowance(0.048).candidates
    assert allowance(0.024, lines=400_000) == allowance(0.048, lines=400_000)


def test_gold_that_is_slow_in_few_lines_goes_by_its_time():
    assert allowance(3, lines=10) == allowance(3)
