"""Ranks a task's fair inputs, so that the first few tests separate as many behaviours as they can."""

import random
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import NamedTuple

from goldgate_contracts.oracle import Oracle
from goldgate_contracts.repairs import Purpose
from goldgate_scorer.audit.reach import reach_of
from goldgate_scorer.kinds.protocol import FairInput
from goldgate_scorer.repair.covering import greedy_cover

MAX_ON_GOLD_ALONE = 20
"""Each test that only gold vouches for may pin a mistake of gold's, so few are added that reject no known solution."""
MAX_WITH_A_CAUTION = 30
"""Each of these may be invalid. They are a few more, because they must cover the sizes of an input as well."""

Behaviours = Callable[[FairInput], Collection[Hashable]]

_REJECTING: tuple[tuple[Purpose, Behaviours], ...] = (
    ("rollout", lambda fair: {solution for solution in fair.rejects if reach_of(solution) == "observed"}),
    ("mutant", lambda fair: {solution for solution in fair.rejects if solution.role == "wrong"}),
)
_EXPLORING: tuple[tuple[Purpose, Behaviours], ...] = (
    ("branch", lambda fair: fair.branches),
    ("boundary", lambda fair: fair.boundaries),
    ("variety", lambda fair: fair.patterns),
    ("branch", lambda fair: {fair.branches}),
)


class Choice(NamedTuple):
    fair: FairInput
    purpose: Purpose


def is_vouched_for(oracle: Oracle | None) -> bool:
    """Say whether anything but gold stands behind an expected answer."""
    return oracle is not None and (oracle.references > 0 or oracle.pool > 0 or oracle.checker)


def ranked(fair: Sequence[FairInput], limit: int, seed: int) -> list[Choice]:
    """Cover the real rollouts, then the mutants, gold's branches and the boundaries. Fill what is left with variety."""
    # Among equals, the best attested and most familiar input wins.
    fair = sorted(
        fair, key=lambda each: (not is_vouched_for(each.ruling.oracle), not each.is_familiar, each.ruling.rank)
    )
    chosen: dict[FairInput, Purpose] = {}
    for purpose, behaviours in _REJECTING:
        chosen |= dict.fromkeys(_cover(fair, behaviours, chosen, limit), purpose)

    # Where gold is wrong, it is nearly always on a sort of input that the task's own tests never show.
    safe = [each for each in fair if is_vouched_for(each.ruling.oracle) or each.is_familiar]
    rejecting = set(chosen)
    for purpose, behaviours in _EXPLORING:
        chosen |= dict.fromkeys(_cover(safe, behaviours, chosen, limit), purpose)
    for each in random.Random(seed).sample(safe, len(safe)):
        chosen.setdefault(each, "variety")

    exploring = [each for each in chosen if each not in rejecting]
    cautioned = [each for each in exploring if each.ruling.oracle and each.ruling.oracle.caution]
    unattested = [each for each in exploring if each not in cautioned and not is_vouched_for(each.ruling.oracle)]
    surplus = {*unattested[MAX_ON_GOLD_ALONE:], *cautioned[MAX_WITH_A_CAUTION:]}
    return [Choice(each, purpose) for each, purpose in chosen.items() if each not in surplus][:limit]


def _cover(
    fair: Sequence[FairInput], behaviours: Behaviours, chosen: Collection[FairInput], limit: int
) -> list[FairInput]:
    covered = {behaviour for each in chosen for behaviour in behaviours(each)}
    return greedy_cover({each: set(behaviours(each)) - covered for each in fair}, limit - len(chosen))
