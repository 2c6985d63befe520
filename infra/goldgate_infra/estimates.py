"""What an audit's model calls would cost, estimated without starting any service."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from goldgate_contracts import jobs
from goldgate_contracts.models import JUDGE_SAMPLES, ModelSettings, prompt_tokens
from goldgate_contracts.tasks import Task
from goldgate_infra.kinds.excerpts import expected_excerpt_length

_SOLUTIONS_JUDGED_FOR_F1 = 4
_RULE_FINDINGS_REVIEWED = 4


class Cost(NamedTuple):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Estimate(NamedTuple):
    least: Cost
    """The cost if the first round proves every task hackable, with one surviving candidate."""
    most: Cost
    """The cost if every round runs, and every candidate survives."""


def estimate(tasks: Iterable[Task], models: ModelSettings | None) -> Estimate:
    if not models:
        return Estimate(least=Cost(), most=Cost())
    prompts = [prompt_tokens(_prompt_length(task)) for task in tasks]
    fewest_rounds = min(models.rounds, 1)
    every_candidate = models.rounds * models.candidates
    return Estimate(
        least=_cost(prompts, rounds=fewest_rounds, survivors=fewest_rounds, reviews=0),
        most=_cost(prompts, rounds=models.rounds, survivors=every_candidate, reviews=_RULE_FINDINGS_REVIEWED),
    )


def _cost(prompts: Sequence[int], rounds: int, survivors: int, reviews: int) -> Cost:
    """Add up the calls of all tasks. `prompts` has the tokens of one prompt about each task."""
    questions = _SOLUTIONS_JUDGED_FOR_F1 + min(rounds, 1) + survivors + reviews
    opinions = JUDGE_SAMPLES * questions
    calls_per_task = rounds + survivors + opinions
    output_per_task = (
        rounds * jobs.AttackWithModel.reply_tokens
        + survivors * jobs.WriteWitness.reply_tokens
        + opinions * jobs.Question.reply_tokens
    )
    return Cost(
        model_calls=calls_per_task * len(prompts),
        input_tokens=calls_per_task * sum(prompts),
        output_tokens=output_per_task * len(prompts),
    )


def _prompt_length(task: Task) -> int:
    return len(task.statement) + 2 * len(task.gold.source) + expected_excerpt_length(task)
