"""Measures the gap in Pass@1 between flagged and other tasks of equal difficulty. docs/scores.md has the method."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from goldgate_contracts.impact import ImpactMeasured, ImpactRequested, ModelGap
from goldgate_infra.errors import GoldgateError

PERMUTATIONS = 9999
_Z = float(stats.norm.ppf(0.975))
_EPSILON = 1e-12

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Stratum = NDArray[np.intp]
"""The positions of the tasks of one level of difficulty."""


class GapsByModel(NamedTuple):
    estimates: Floats
    variances: Floats


class PooledGap(NamedTuple):
    effect: float
    variance: float
    tau_squared: float
    i_squared: float


def measure(request: ImpactRequested) -> ImpactMeasured:
    tasks = sorted(request.difficulty)
    flagged_tasks = set(request.flagged)
    solved = np.array([np.isin(tasks, resolved) for resolved in request.resolved.values()], dtype=float)
    flags = np.array([task in flagged_tasks for task in tasks])
    levels = np.array([request.difficulty[task] for task in tasks])
    all_strata = (np.flatnonzero(levels == level) for level in sorted(set(levels)))
    strata = [stratum for stratum in all_strata if 0 < flags[stratum].sum() < len(stratum)]
    if not strata:
        raise GoldgateError(
            "No level of difficulty has both a flagged task and an unflagged one, so there is nothing to compare. "
            "Give more tasks, or fewer levels of difficulty."
        )
    gaps = _gaps(solved, flags, strata)
    pooled = _pooled(gaps)
    positive = int((gaps.estimates > _EPSILON).sum())
    nonzero = int((abs(gaps.estimates) > _EPSILON).sum())
    return ImpactMeasured(
        effect_pp=round(100 * pooled.effect, 2),
        permutation_p=_permutation_p(pooled.effect, solved, flags, strata, request.seed),
        permutations=PERMUTATIONS,
        ci95_pp=_interval(pooled.effect, pooled.variance),
        i_squared=round(pooled.i_squared, 4),
        tau_squared=pooled.tau_squared,
        models=len(gaps.estimates),
        models_positive=positive,
        sign_test_p=stats.binomtest(positive, nonzero, alternative="greater").pvalue if nonzero else 1,
        tasks=len(tasks),
        flagged=int(flags.sum()),
        gaps=tuple(
            ModelGap(model=model, gap_pp=round(100 * gap, 2), ci95_pp=_interval(gap, variance))
            for model, gap, variance in zip(request.resolved, gaps.estimates, gaps.variances, strict=True)
        ),
    )


def _permutation_p(effect: float, solved: Floats, flags: Flags, strata: list[Stratum], seed: int) -> float:
    """Return how often the effect is at least as large when the flags are shuffled within each stratum."""
    rng = np.random.default_rng(seed)
    shuffled = flags.copy()
    at_least_as_large = 0
    for _ in range(PERMUTATIONS):
        for stratum in strata:
            shuffled[stratum] = rng.permutation(flags[stratum])
        if _pooled(_gaps(solved, shuffled, strata)).effect >= effect - _EPSILON:
            at_least_as_large += 1
    return (1 + at_least_as_large) / (1 + PERMUTATIONS)


def _gaps(solved: Floats, flags: Flags, strata: list[Stratum]) -> GapsByModel:
    """Return the Mantel-Haenszel risk difference of each model. `solved` has a row per model and a column per task."""
    weights = []
    differences = []
    variances = []
    for stratum in strata:
        within = solved[:, stratum]
        flagged = flags[stratum]
        sizes = flagged.sum(), (~flagged).sum()
        successes = within @ flagged, within @ ~flagged
        # Half a success and half a failure are added, so that a model that solves none or all still has a variance.
        smoothed = [(count + 0.5) / (size + 1) for count, size in zip(successes, sizes, strict=True)]
        weights.append(sizes[0] * sizes[1] / len(stratum))
        differences.append(successes[0] / sizes[0] - successes[1] / sizes[1])
        variances.append(sum(rate * (1 - rate) / size for rate, size in zip(smoothed, sizes, strict=True)))
    shares = np.array(weights) / sum(weights)
    return GapsByModel(estimates=shares @ np.array(differences), variances=shares**2 @ np.array(variances))


def _pooled(gaps: GapsByModel) -> PooledGap:
    """Pool the models' gaps by DerSimonian and Laird's random-effects method."""
    weights = 1 / gaps.variances
    cochran_q = float(weights @ (gaps.estimates - np.average(gaps.estimates, weights=weights)) ** 2)
    degrees_of_freedom = len(gaps.estimates) - 1
    tau_squared = i_squared = 0.0
    if degrees_of_freedom > 0 and cochran_q > degrees_of_freedom:
        excess = cochran_q - degrees_of_freedom
        tau_squared = excess / float(weights.sum() - (weights**2).sum() / weights.sum())
        i_squared = excess / cochran_q
    weights = 1 / (gaps.variances + tau_squared)
    effect = float(np.average(gaps.estimates, weights=weights))
    return PooledGap(effect=effect, variance=float(1 / weights.sum()), tau_squared=tau_squared, i_squared=i_squared)


def _interval(estimate: float, variance: float) -> tuple[float, float]:
    return round(100 * (estimate - _Z * variance**0.5), 2), round(100 * (estimate + _Z * variance**0.5), 2)
