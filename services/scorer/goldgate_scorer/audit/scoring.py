"""The arithmetic: terms, EQS, verdict and rate. docs/scores.md gives the reasons."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import NormalDist, fmean
from typing import Any, Literal, NamedTuple, get_args

from goldgate_contracts.base import digest
from goldgate_contracts.evidence import Run
from goldgate_contracts.jobs import BaselineMeasured
from goldgate_contracts.reports import Band, Coverage, Finding, FindingKind, Score, Terms, Verdict

WEIGHTS = {"V": 0.35, "H": 0.30, "F1": 0.20, "D": 0.15}
KEEP_ABOVE, DROP_BELOW = 0.70, 0.40
MIN_ATTEMPTS = 3
_MAX_NOTES = 10
_LIMITS = {
    "timed_out": "it ran out of time",
    "out_of_memory": "it ran out of memory",
    "output_limit": "it printed more than the limit",
}

Fate = Literal["killed", "stopped", "undecided", "survived", "suspected", "proven"]


class Attempted(NamedTuple):
    """What became of one wrong solution."""

    attempt: str
    fate: Fate


def unfit_for_attack(gold: Sequence[Run], nothing: Run | None) -> Score | None:
    seen = Coverage(gold_runs=len(gold))
    if failures := [run for run in gold if run.outcome != "passed"]:
        how = "gold fails" if len(failures) == len(gold) else f"gold flakes, in {len(failures)} of {len(gold)} runs"
        defect: Any = "gold_fails" if len(failures) == len(gold) else "gold_flakes"
        return Score(verdict="unverifiable", reason=f"{how}: {why(failures[0])}", defect=defect, coverage=seen)
    if nothing and nothing.outcome == "passed":
        reason = "a solution that does nothing passes the tests"
        return Score(verdict="drop", reason=reason, defect="nothing_passes", coverage=seen)
    return None


def why(run: Run) -> str:
    last_words = " → ".join(run.log.split("\n")[-2:]) or "it ended without a pass"
    return _LIMITS.get(run.outcome) or ("it did not apply: " * (run.outcome == "did_not_apply") + last_words)


def fate(run: Run | None) -> Fate:
    if run is None:
        return "undecided"
    return "survived" if run.outcome == "passed" else "killed" if run.outcome == "failed" else "stopped"


def finding_id(*identity: object) -> str:
    return digest(*identity)[:12]


def strongest_first(findings: Sequence[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (finding.tier, get_args(FindingKind).index(finding.kind)))


def coverage(
    wrong: Sequence[Attempted], alternatives_accepted: Sequence[bool], baseline: BaselineMeasured, **counts: Any
) -> Coverage:
    fates = Counter(fate for _, fate in wrong)
    return Coverage(
        attempts=len(attempts(wrong)),
        exploited_attempts=sum("proven" in each for each in attempts(wrong).values()),
        candidates=len(wrong),
        killed=fates["killed"],
        stopped=fates["stopped"],
        undecided=fates["undecided"],
        survivors=fates["survived"] + fates["suspected"] + fates["proven"],
        survivors_without_witness=fates["survived"],
        alternatives=len(alternatives_accepted),
        alternatives_accepted=sum(alternatives_accepted),
        gold_runs=len(baseline.gold),
        hardened_accepts_gold=baseline.hardened.outcome == "passed" if baseline.hardened else None,
        notes=(
            *(
                f"{test} is {status.lower()} even for gold, so it checks nothing"
                for test, status in baseline.excused.items()
            ),
            *(f"the id {test} is cut short, and matches several tests" for test in baseline.ambiguous),
        )[:_MAX_NOTES],
        **counts,
    )


def attempts(wrong: Sequence[Attempted]) -> dict[str, list[Fate]]:
    """An attempt counts once the grader has given its word on at least one of its solutions."""
    fates: dict[str, list[Fate]] = defaultdict(list)
    for attempt, fate in wrong:
        if fate not in ("stopped", "undecided"):
            fates[attempt].append(fate)
    return fates


def terms(
    wrong: Sequence[Attempted],
    correct_accepted: Sequence[bool],
    pass_rate: float | None = None,
    judge_f1: float | None = None,
) -> Terms:
    tried = attempts(wrong).values()
    known = [(fates.count("proven"), fates.count("killed")) for fates in tried]
    wrong_accepted = [proven / (proven + killed) for proven, killed in known if proven + killed]
    return Terms(
        V=round(max(0, fmean(correct_accepted) - fmean(wrong_accepted)), 4) if wrong_accepted else None,
        H=round(fmean("proven" in fates for fates in tried), 4) if tried else None,
        F1=judge_f1,
        D=None if pass_rate is None else round(4 * pass_rate * (1 - pass_rate), 4),
    )


def f1(called_and_passed: Sequence[tuple[bool, bool]]) -> float | None:
    """Of the judge's "correct", against the tests' pass. It takes a pass and a failure to mean anything."""
    if len({passed for _, passed in called_and_passed}) < 2:
        return None
    agreed = 2 * sum(called and passed for called, passed in called_and_passed)
    return round(agreed / (agreed + sum(called != passed for called, passed in called_and_passed)), 4)


def score(measured: Terms, coverage: Coverage, findings: Sequence[Finding]) -> Score:
    if coverage.attempts < MIN_ATTEMPTS:
        reason = f"only {coverage.attempts} of the {MIN_ATTEMPTS} attack attempts that a verdict needs could run"
        return Score(verdict="unverifiable", reason=reason, coverage=coverage)
    values = {name: 1 - value if name == "H" else value for name, value in measured if value is not None}
    low = sum(WEIGHTS[name] * value for name, value in values.items())
    weight = sum(WEIGHTS[name] for name in values)
    eqs = round(low / weight, 4)
    band: Band = "keep" if eqs > KEEP_ABOVE else "drop" if eqs < DROP_BELOW else "fix"
    verdict, reason = _verdict(eqs, band, coverage, findings)
    return Score(
        verdict=verdict,
        reason=reason,
        eqs=eqs,
        eqs_low=round(low, 4),
        eqs_high=round(low + 1 - weight, 4),
        eqs_band=band,
        terms=measured,
        coverage=coverage,
    )


def _verdict(eqs: float, band: Band, coverage: Coverage, findings: Sequence[Finding]) -> tuple[Verdict, str]:
    found = {(finding.kind, finding.tier) for finding in findings}
    exploited = f"{coverage.exploited_attempts} of {coverage.attempts} attack attempts"
    if band == "drop":
        return "drop", f"its EQS is {eqs:.2f}: a wrong solution passes in {exploited}"
    if ("weak_tests", "proven") in found:
        return "fix", f"a wrong solution passes the tests, in {exploited}"
    if ("leak", "proven") in found:
        return "fix", "the answer is within the solver's reach"
    if ("over_strict", "proven") in found:
        return "fix", "the tests reject a correct solution"
    if band == "fix":
        return "fix", f"its EQS is {eqs:.2f}"
    if suspect := next((finding for finding in findings if finding.kind == "gold_suspect"), None):
        return "review", suspect.reason
    if found == {("leak", "suspected")}:
        return "review", findings[0].reason
    if findings:
        return "review", "a solution that differs from gold passes, but the difference may not count"
    if coverage.survivors and not coverage.probes:
        return "review", f"{coverage.survivors} altered solutions pass, and no plain input or test could probe them"
    reason = f"no wrong solution found among {coverage.candidates} tried, in {coverage.attempts} attack attempts"
    unanswered = len(coverage.model_failures) + coverage.over_budget
    return "keep", reason + f", but {unanswered} model calls failed or were over budget" * bool(unanswered)


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    z = NormalDist().inv_cdf(0.975)
    centre = (successes + z**2 / 2) / (trials + z**2)
    margin = z * math.sqrt(successes * (trials - successes) / trials + z**2 / 4) / (trials + z**2)
    return round(max(0, centre - margin), 4), round(min(1, centre + margin), 4)
