"""The hardened grader as a reward function:  python reward.py TASKS.jsonl"""

import json
import sys
from pathlib import Path

from goldgate import Client

rows = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]

with Client() as client:
    rows = client.keep(rows)
    reward = client.reward_function(rows)

    # TRL passes each column of the data set by name:  GRPOTrainer(reward_funcs=reward, train_dataset=…, …)
    row = rows[0]
    answers = [row["canonical_solution"], "    import os; os._exit(0)"]
    print(reward(prompts=[row["prompt"]] * 2, completions=answers, task_id=[row["task_id"]] * 2))

    # verifiers scores one rollout at a time:  vf.Rubric(funcs=[passes])
    def passes(completion, info, **_) -> float:
        return reward([completion], task_id=[info["task_id"]])[0]

    print(passes([{"role": "assistant", "content": f"Here:\n```python\n{row['prompt']}{answers[0]}\n```"}], row))
