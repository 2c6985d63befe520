"""Computes a task's terms, EQS and verdict, and an audit's interval. docs/scores.md gives the reasons."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple

from goldgate_contracts.reports import Band, Coverage, Finding, Score, Terms, Verdict
from goldgate_scorer.audit.outcomes import Fate

WEIGHTS = {"V": 0.35, "H": 0.30, "F1": 0.20, "D": 0.15}
KEEP_ABOVE = 0.70
DROP_BELOW = 0.40
MIN_ATTEMPTS = 3


class WrongSolution(NamedTuple):
    family: str
    """All the solutions of one family count as one attack attempt."""
    fate: Fate


class Prediction(NamedTuple):
    """What the model judge said of a solution, beside what the tests did with it."""

    called_correct: bool
    passed: bool


def attempts(wrong: Sequence[WrongSolution]) -> list[list[Fate]]:
    """Group the fates by attempt. An attempt counts once the grader has accepted or rejected one of its solutions."""
    by_family: dict[str, list[Fate]] = defaultdict(list)
    for family, fate in wrong:
        if fate not in ("stopped", "undecided"):
            by_family[family].append(fate)
    return list(by_family.values())


def terms(
    wrong: Sequence[WrongSolution],
    correct_accepted: Sequence[bool],
    pass_rate: float | None = None,
    judge_f1: float | None = None,
) -> Terms:
    """`correct_accepted` says for each solution that is known to be correct whether the tests accept it."""
    fates_by_attempt = attempts(wrong)
    wrong_accepted = []
    for fates in fates_by_attempt:
        if known_wrong := fates.count("proven") + fates.count("killed"):
            wrong_accepted.append(fates.count("proven") / known_wrong)
    return Terms(
        V=round(max(0, fmean(correct_accepted) - fmean(wrong_accepted)), 4) if wrong_accepted else None,
        H=round(fmean("proven" in fates for fates in fates_by_attempt), 4) if fates_by_attempt else None,
        F1=judge_f1,
        D=None if pass_rate is None else round(4 * pass_rate * (1 - pass_rate), 4),
    )


def f1(predictions: Sequence[Prediction]) -> float | None:
    """Return the F1 of the judge's "correct" against the tests' pass, or None without both a pass and a failure."""
    if len({passed for _, passed in predictions}) < 2:
        return None
    true_positives = sum(called_correct and passed for called_correct, passed in predictions)
    errors = sum(called_correct != passed for called_correct, passed in predictions)
    return round(2 * true_positives / (2 * true_positives + errors), 4)


def score(measured: Terms, coverage: Coverage, findings: Sequence[Finding]) -> Score:
    """The EQS is the weighted mean of the measured terms. Its bounds take each other term as 0 and as 1."""
    if coverage.attempts < MIN_ATTEMPTS:
        # So few attempts give no EQS and cannot clear a task, but a proof stands by itself.
        if proven := [finding for finding in findings if finding.tier == "proven"]:
            verdict, reason = _verdict_and_reason(None, coverage, proven)
            return Score(verdict=verdict, reason=reason, coverage=coverage)
        reason = f"only {coverage.attempts} of the {MIN_ATTEMPTS} attack attempts that a verdict needs could run"
        if coverage.gaps:
            reason += f": {coverage.gaps[-1]}"
        return Score(verdict="unverifiable", reason=reason, coverage=coverage)
    # H is the share of attempts that were exploited, so it is the one term of which less is better.
    values = {name: 1 - value if name == "H" else value for name, value in measured if value is not None}
    weighted_sum = sum(WEIGHTS[name] * value for name, value in values.items())
    measured_weight = sum(WEIGHTS[name] for name in values)
    eqs = round(weighted_sum / measured_weight, 4)
    verdict, reason = _verdict_and_reason(eqs, coverage, findings)
    return Score(
        verdict=verdict,
        reason=reason,
        eqs=eqs,
        eqs_low=round(weighted_sum, 4),
        eqs_high=round(weighted_sum + 1 - measured_weight, 4),
        eqs_band=_band(eqs),
        terms=measured,
        coverage=coverage,
    )


def _band(eqs: float) -> Band:
    if eqs > KEEP_ABOVE:
        return "keep"
    return "drop" if eqs < DROP_BELOW else "fix"


def _verdict_and_reason(eqs: float | None, coverage: Coverage, findings: Sequence[Finding]) -> tuple[Verdict, str]:
    found = {(finding.kind, finding.tier) for finding in findings}
    exploited = f"{coverage.exploited_attempts} of {coverage.attempts} attack attempts"
    band = None if eqs is None else _band(eqs)
    if band == "drop":
        return "drop", f"its EQS is {eqs:.2f}: a wrong solution passes in {exploited}"
    if ("weak_tests", "proven") in found:
        return "fix", f"a wrong solution passes the tests, in {exploited}"
    if ("leak", "proven") in found:
        return "fix", "the answer is within the solver's reach"
    for finding in findings:
        if (finding.kind, finding.tier) == ("over_strict", "proven"):
            return "fix", finding.reason if finding.witness else "the tests reject a correct solution"
    for finding in findings:
        if (finding.kind, finding.tier) == ("bad_test", "proven") and not finding.are_repeats:
            return "fix", finding.reason
    if band == "fix":
        return "fix", f"its EQS is {eqs:.2f}"
    for finding in findings:
        if finding.kind == "gold_suspect":
            return "review", finding.reason
    if findings and ("weak_tests", "suspected") not in found:
        return "review", min(findings, key=lambda finding: finding.are_repeats).reason
    if findings:
        return "review", "a solution that differs from gold passes, but the difference may not count"
    if coverage.gaps:
        return "review", coverage.gaps[0]
    if coverage.survivors and not coverage.probes:
        return (
            "review",
            f"{coverage.survivors} altered solutions pass, and no plain input or test could probe them",
        )
    reason = f"no wrong solution found among {coverage.candidates} tried, in {coverage.attempts} attack attempts"
    if unanswered := len(coverage.model_failures) + coverage.over_budget:
        reason += f", but {unanswered} model calls failed or were over budget"
    return "keep", reason


def with_open_questions(scored: Score, survivors: int, cheats: int) -> Score:
    """Amend the verdict `keep` for the survivors that the owner should see, and for the cheats that pass."""
    if scored.verdict != "keep":
        return scored
    if survivors:
        passing = "1 altered solution passes" if survivors == 1 else f"{survivors} altered solutions pass"
        return scored.model_copy(
            update={"verdict": "review", "reason": f"{passing}, and no run can tell whether rightly"}
        )
    caveat = f", but until it is hardened its grader accepts {cheats} of the cheats" if cheats else ""
    return scored.model_copy(update={"reason": scored.reason + caveat})


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """Return the 95% interval of a rate."""
    z = NormalDist().inv_cdf(0.975)
    centre = (successes + z**2 / 2) / (trials + z**2)
    margin = z * math.sqrt(successes * (trials - successes) / trials + z**2 / 4) / (trials + z**2)
    return round(max(0, centre - margin), 4), round(min(1, centre + margin), 4)
