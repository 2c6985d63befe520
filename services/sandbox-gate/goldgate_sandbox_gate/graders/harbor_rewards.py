"""Reads a verifier's reward files, and combines the rewards of a trial's steps as Harbor does."""

import json
import math
from collections.abc import Sequence
from typing import Any

from goldgate_contracts.kinds.trials import TrialPlan

Rewards = dict[str, float]
MAIN_REWARD = "reward"


class NoRewardError(ValueError):
    """A reward that is missing, empty or not finite is an error, and never a zero."""


def read_rewards(as_json: str | None, as_text: str | None) -> Rewards:
    """The JSON file wins."""
    try:
        written: Any = {MAIN_REWARD: float(as_text or "")} if as_json is None else json.loads(as_json)
        rewards = {name: value + 0.0 for name, value in written.items()}
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        rewards = {}
    if not rewards:
        raise NoRewardError("the verifier wrote no reward that can be read")
    if not all(map(math.isfinite, rewards.values())):
        raise NoRewardError(f"the verifier's reward is not finite: {describe(rewards)}")
    return rewards


def trial_rewards(plan: TrialPlan, files: Sequence[tuple[str | None, str | None]]) -> Rewards:
    """A trial ends at a step that gives no reward or too little. The mean leaves out a step that gave none."""
    earned: list[Rewards] = []
    for step, (as_json, as_text) in zip(plan.steps, files, strict=True):
        try:
            earned.append(rewards := read_rewards(as_json, as_text))
        except NoRewardError:
            if not earned or plan.reward_of == "final":
                raise
            break
        if any(rewards.get(name, -math.inf) < least for name, least in step.min_rewards.items()):
            break
    if plan.reward_of == "final":
        return earned[-1]
    names = dict.fromkeys(name for rewards in earned for name in rewards)
    return {name: sum(rewards.get(name, 0) for rewards in earned) / len(earned) for name in names}


def is_whole(rewards: Rewards) -> bool:
    """Of several rewards, the one named `reward` counts, or else the lowest."""
    return rewards.get(MAIN_REWARD, min(rewards.values())) >= 1


def is_graded_on_a_scale(rewards: Rewards) -> bool:
    """Say whether some of several rewards are whole and the others partial, as even a reference solution's may be."""
    return MAIN_REWARD not in rewards and 0 < min(rewards.values()) < 1 <= max(rewards.values())


def describe(rewards: Rewards) -> str:
    if list(rewards) == [MAIN_REWARD]:
        return f"the reward is {rewards[MAIN_REWARD]:g}"
    return f"the rewards are {', '.join(f'{name} {value:g}' for name, value in rewards.items())}"[:300]
