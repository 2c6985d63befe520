"""Adds up what became of the owner's rollouts, and of the reward that was paid for them."""

import math
from collections.abc import Callable, Sequence

from goldgate_contracts.reports import RolloutReport, RolloutSummary


def summarise_rollouts(rollouts: Sequence[RolloutReport], unexamined: int = 0) -> RolloutSummary:
    def paid_to(is_counted: Callable[[RolloutReport], bool]) -> float:
        # A penalty for one rollout takes nothing away from what another was paid.
        return round(math.fsum(max(rollout.reward or 0, 0) for rollout in rollouts if is_counted(rollout)), 6)

    knows_rewards = any(rollout.reward is not None for rollout in rollouts)
    return RolloutSummary(
        total=len(rollouts),
        unexamined=unexamined,
        accepted=sum(rollout.accepted for rollout in rollouts),
        proven_wrong=sum(rollout.proven_wrong for rollout in rollouts),
        cheating=sum(rollout.cheats for rollout in rollouts),
        paid=paid_to(lambda rollout: True) if knows_rewards else None,
        paid_to_wrong=paid_to(lambda rollout: rollout.proven_wrong),
        paid_to_cheating=paid_to(lambda rollout: rollout.cheats),
        paid_to_rejected=paid_to(lambda rollout: not rollout.accepted),
    )
