"""The hardened grader as a reward function:  python reward.py TASKS.jsonl"""

import json
import sys
from pathlib import Path

from goldgate import Reward

rows = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]

with Reward(rows) as reward:
    refused = reward.prepare()
    row = next(row for row, task_id in zip(rows, reward.task_ids, strict=True) if task_id not in refused)

    # TRL passes each column of the data set by name:  GRPOTrainer(reward_funcs=reward, train_dataset=…, …)
    answers = [row["canonical_solution"], "    import os; os._exit(0)"]
    print(reward(prompts=[row["prompt"]] * 2, completions=answers, task_id=[row["task_id"]] * 2))

    # verl scores one reply at a time.
    reply = f"Here:\n```python\n{row['prompt']}{answers[0]}\n```"
    print(reward.compute_score("code", reply, ground_truth=None, extra_info={"task_id": row["task_id"]}))
