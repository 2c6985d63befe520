"""What a model would cost an audit, before anything runs."""

from collections.abc import Iterable
from typing import NamedTuple

from goldgate_contracts import jobs
from goldgate_contracts.models import JUDGE_SAMPLES, MAX_EXCERPT_LENGTH, ModelSettings, prompt_tokens
from goldgate_contracts.tasks import Task

_JUDGED_FOR_F1, _REVIEWED_BY_RULES = 4, 4


class Cost(NamedTuple):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


def estimate(tasks: Iterable[Task], models: ModelSettings | None) -> tuple[Cost, Cost]:
    """With one round and one survivor, and with every round and every candidate a survivor."""
    if not models:
        return Cost(), Cost()
    prompts = [prompt_tokens(_length(task)) for task in tasks]

    def cost(rounds: int, survivors: int, reviews: int) -> Cost:
        opinions = JUDGE_SAMPLES * (_JUDGED_FOR_F1 + bool(rounds) + survivors + reviews)
        each = rounds + survivors + opinions
        replies = rounds * jobs.AttackWithModel.reply_tokens + survivors * jobs.WriteWitness.reply_tokens
        replies += opinions * jobs.Question.reply_tokens
        return Cost(each * len(prompts), each * sum(prompts), replies * len(prompts))

    first = min(models.rounds, 1)
    return cost(first, first, 0), cost(models.rounds, models.rounds * models.candidates, _REVIEWED_BY_RULES)


def _length(task: Task) -> int:
    """A repository's source is not known yet, so it counts as half of what a prompt may hold."""
    return len(task.statement) + 2 * len(task.gold.source) + MAX_EXCERPT_LENGTH // 2 * (task.kind == "repository")
