"""Has verl load the reward from a file, as a run's configuration does, and score a batch with each reward manager."""

import asyncio
import json
from pathlib import Path

import numpy
import tiny
import torch
from omegaconf import OmegaConf
from verl import DataProto
from verl.experimental.reward_loop.reward_manager.naive import NaiveRewardManager as RewardLoopManager
from verl.trainer.ppo.reward import get_custom_reward_fn
from verl.workers.reward_manager import BatchRewardManager, NaiveRewardManager, PrimeRewardManager

REPLIES = tiny.RIGHT, tiny.WRONG, tiny.CHEAT, tiny.RIGHT
REWARD_FILE = """
from goldgate import Reward
reward = Reward("tasks.jsonl")
compute_score = reward.compute_score
compute_scores = reward.compute_scores
with_reason = reward.compute_score_with_reason
"""


def configuration(name):
    return OmegaConf.create({"reward": {"custom_reward_function": {"path": "reward.py", "name": name}}})


def batch():
    def column(value):
        return numpy.array([dict(value) for _ in REPLIES], dtype=object)

    tensors = {
        "prompts": torch.tensor([[tiny.WORDS.index("double")]] * len(REPLIES)),
        "responses": torch.tensor([[tiny.WORDS.index(reply)] for reply in REPLIES]),
        "attention_mask": torch.ones(len(REPLIES), 2, dtype=torch.long),
    }
    others = {
        "data_source": numpy.array(["code"] * len(REPLIES), dtype=object),
        "reward_model": column({"ground_truth": ""}),
        "extra_info": column({"task_id": "double"}),
    }
    return DataProto.from_dict(tensors, others)


def scores(manager, name):
    return manager(tiny.tokenizer(), 0, get_custom_reward_fn(configuration(name)))(batch()).sum(-1).tolist()


async def from_reward_loop():
    config = configuration("with_reason")
    manager = RewardLoopManager(config, tiny.tokenizer(), get_custom_reward_fn(config))
    return await asyncio.gather(*map(manager.run_single, batch().chunk(len(REPLIES))))


Path("reward.py").write_text(REWARD_FILE)
looped = asyncio.run(from_reward_loop())
result = {
    "naive": scores(NaiveRewardManager, "compute_score"),
    "prime": scores(PrimeRewardManager, "compute_score"),
    "batch": scores(BatchRewardManager, "compute_scores"),
    "reward loop": [each["reward_score"] for each in looped],
    "reasons": [each["reward_extra_info"]["reason"] for each in looped],
}
Path("result.json").write_text(json.dumps(result))
