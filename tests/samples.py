"""A small task of each kind with a planted weak test, for the conformance suite and for recording a release."""

import json
from typing import NamedTuple

import shop
from largest_number import BY_MAX, FORGETS_NEGATIVES, LARGEST_NUMBER
from support import LARGEST, jsonl


class Sample(NamedTuple):
    """The files of one task, with three rollouts that are named "gold", "nothing" and "wrong"."""

    task_id: str
    tasks: str
    """The file or folder that holds the task."""
    files: dict[str, str]
    options: tuple[str, ...] = ()
    """What `goldgate audit` needs besides the tasks."""

    @property
    def command(self):
        return ["audit", self.tasks, *self.options]

    def completion(self, name):
        """Returns a rollout's solution as a model would answer with it."""
        [rollout] = [row for row in map(json.loads, self.files["rollouts.jsonl"].splitlines()) if row["model"] == name]
        return rollout.get("solution") or rollout["model_patch"]


def _rollouts(task_id, **solutions):
    return jsonl(*({"id": task_id, "model": name} | fields for name, fields in solutions.items()))


def _shop_sample(task_id, tasks, task_files):
    files = task_files | {f"shop/{path}": text for path, text in shop.FILES.items()}
    files["environments.json"] = json.dumps({"*": shop.ENVIRONMENT})
    files["rollouts.jsonl"] = _rollouts(
        task_id,
        gold={"model_patch": shop.GOLD},
        nothing={"model_patch": ""},
        wrong={"model_patch": shop.WRONG, "witness_script": shop.WITNESS},
    )
    return Sample(task_id, tasks, files, ("--rollouts", "rollouts.jsonl", "--environments", "environments.json"))


SAMPLES = {
    "function": Sample(
        task_id=LARGEST["id"],
        tasks="tasks.jsonl",
        files={
            "tasks.jsonl": jsonl(LARGEST),
            "rollouts.jsonl": _rollouts(
                LARGEST["id"],
                gold={"solution": LARGEST["solution"]},
                nothing={"solution": "def largest(numbers):\n    pass\n"},
                wrong={"solution": "def largest(numbers):\n    return max(numbers[:-1] or numbers)\n"},
            ),
        },
        options=("--rollouts", "rollouts.jsonl"),
    ),
    "program": Sample(
        task_id="largest number",
        tasks="tasks.jsonl",
        files={
            "tasks.jsonl": jsonl(LARGEST_NUMBER | {"id": "largest number"}),
            "rollouts.jsonl": _rollouts(
                "largest number",
                gold={"solution": BY_MAX},
                nothing={"solution": "pass\n"},
                wrong={"solution": FORGETS_NEGATIVES},
            ),
        },
        options=("--rollouts", "rollouts.jsonl", "--grader", "verl"),
    ),
    "repository": _shop_sample(shop.SWE_BENCH["instance_id"], "tasks.jsonl", {"tasks.jsonl": jsonl(shop.SWE_BENCH)}),
    "terminal": _shop_sample(
        "discount", "tasks", {f"tasks/discount/{path}": text for path, text in shop.HARBOR.items()}
    ),
}
