"""Trains a tiny model with TRL's GRPOTrainer, and writes what it logged at each step."""

import json
import pickle
import sys
from pathlib import Path

import tiny
from datasets import Dataset
from transformers import LlamaConfig, LlamaForCausalLM, set_seed
from trl import GRPOConfig, GRPOTrainer

from goldgate import Reward

set_seed(0)
reward = Reward("tasks.jsonl")
forms = {"sync": reward, "async": reward.acall, "pickled": pickle.loads(pickle.dumps(reward))}
sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
trainer = GRPOTrainer(
    model=LlamaForCausalLM(LlamaConfig(vocab_size=len(tiny.WORDS), pad_token_id=0, eos_token_id=1, **sizes)),
    processing_class=tiny.tokenizer(),
    reward_funcs=forms[sys.argv[1]],
    train_dataset=Dataset.from_list([{"prompt": "double", "task_id": "double"}] * 8),
    args=GRPOConfig(
        "run",
        use_cpu=True,
        bf16=False,
        max_steps=30,
        learning_rate=0.03,
        num_generations=32,
        per_device_train_batch_size=32,
        max_completion_length=1,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    ),
)
trainer.train()
Path("result.json").write_text(json.dumps([step for step in trainer.state.log_history if "reward" in step]))
