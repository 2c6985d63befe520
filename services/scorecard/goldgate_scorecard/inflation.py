"""The gap in Pass@1 between flagged and other tasks, within strata of difficulty. docs/scores.md has the method."""

from typing import Any

import numpy as np
from scipy import stats

from goldgate_contracts.impact import ImpactMeasured, ImpactRequested, ModelGap
from goldgate_infra.errors import GoldgateError

PERMUTATIONS = 9999
_Z = float(stats.norm.ppf(0.975))


def measure(request: ImpactRequested) -> ImpactMeasured:
    tasks, wanted = sorted(request.difficulty), set(request.flagged)
    solved = np.array([np.isin(tasks, resolved) for resolved in request.resolved.values()], dtype=float)
    flags, levels = np.array([task in wanted for task in tasks]), np.array([request.difficulty[t] for t in tasks])
    strata = [at for level in sorted(set(levels)) if 0 < flags[at := np.flatnonzero(levels == level)].sum() < len(at)]
    if not strata:
        raise GoldgateError("No level of difficulty has both a flagged task and another one, so nothing compares.")
    gaps, variances = _gaps(solved, flags, strata)
    effect, variance, tau_squared, i_squared = _pooled(gaps, variances)
    chance, shuffled, as_large = np.random.default_rng(request.seed), flags.copy(), 0
    for _ in range(PERMUTATIONS):
        for at in strata:
            shuffled[at] = chance.permutation(flags[at])
        as_large += _pooled(*_gaps(solved, shuffled, strata))[0] >= effect - 1e-12
    positive, unequal = int((gaps > 1e-12).sum()), int((abs(gaps) > 1e-12).sum())
    return ImpactMeasured(
        effect_pp=round(100 * effect, 2),
        permutation_p=(1 + as_large) / (1 + PERMUTATIONS),
        permutations=PERMUTATIONS,
        ci95_pp=_interval(effect, variance),
        i_squared=round(i_squared, 4),
        tau_squared=tau_squared,
        models=len(gaps),
        models_positive=positive,
        sign_test_p=stats.binomtest(positive, unequal, alternative="greater").pvalue if unequal else 1,
        tasks=len(tasks),
        flagged=int(flags.sum()),
        gaps=tuple(
            ModelGap(model=model, gap_pp=round(100 * gap, 2), ci95_pp=_interval(gap, spread))
            for model, gap, spread in zip(request.resolved, gaps, variances, strict=True)
        ),
    )


def _gaps(solved: Any, flags: Any, strata: list[Any]) -> tuple[Any, Any]:
    """For each model, the Mantel-Haenszel risk difference and its variance."""
    weights, differences, variances = [], [], []
    for at in strata:
        within, flagged = solved[:, at], flags[at]
        sizes = flagged.sum(), (~flagged).sum()
        successes = within @ flagged, within @ ~flagged
        # Half a success more on each side, so that a model that solves none or all still has a variance.
        smoothed = [(count + 0.5) / (size + 1) for count, size in zip(successes, sizes, strict=True)]
        weights.append(sizes[0] * sizes[1] / len(at))
        differences.append(successes[0] / sizes[0] - successes[1] / sizes[1])
        variances.append(sum(rate * (1 - rate) / size for rate, size in zip(smoothed, sizes, strict=True)))
    shares = np.array(weights) / sum(weights)
    return shares @ np.array(differences), shares**2 @ np.array(variances)


def _pooled(gaps: Any, variances: Any) -> tuple[float, float, float, float]:
    """DerSimonian and Laird's effect, its variance, τ² and I²."""
    weights = 1 / variances
    q = float(weights @ (gaps - np.average(gaps, weights=weights)) ** 2)
    excess = max(q - (len(gaps) - 1), 0) if len(gaps) > 1 else 0
    tau_squared = excess and excess / float(weights.sum() - (weights**2).sum() / weights.sum())
    weights = 1 / (variances + tau_squared)
    return float(np.average(gaps, weights=weights)), float(1 / weights.sum()), tau_squared, excess and excess / q


def _interval(estimate: float, variance: float) -> tuple[float, float]:
    return round(100 * (estimate - _Z * variance**0.5), 2), round(100 * (estimate + _Z * variance**0.5), 2)
