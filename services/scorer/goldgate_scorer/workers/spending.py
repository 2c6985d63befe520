"""Counts the new work that a command caused."""

from collections.abc import Collection

from goldgate_contracts import jobs
from goldgate_contracts.base import Event
from goldgate_contracts.reports import Spend


def cost_of(answer: Event) -> Spend:
    """Return what one result or failure cost. A model call that failed was paid for too."""
    call = answer.call if isinstance(answer, jobs.Answered | jobs.Failed) else None
    return Spend(
        candidates=len(getattr(answer, "candidates", ())),
        executions=getattr(answer, "executions", 0),
        judgements=1 if answer.author == "judge" else 0,
        model_calls=1 if call else 0,
        input_tokens=call.input_tokens if call else 0,
        output_tokens=call.output_tokens if call else 0,
        cache_read_tokens=call.cache_read_tokens if call else 0,
        cache_write_tokens=call.cache_write_tokens if call else 0,
    )


def tokens_in(cost: Spend) -> int:
    return cost.input_tokens + cost.output_tokens + cost.cache_read_tokens + cost.cache_write_tokens


def total(costs: Collection[Spend]) -> Spend:
    return Spend(
        candidates=sum(cost.candidates for cost in costs),
        executions=sum(cost.executions for cost in costs),
        judgements=sum(cost.judgements for cost in costs),
        model_calls=sum(cost.model_calls for cost in costs),
        input_tokens=sum(cost.input_tokens for cost in costs),
        output_tokens=sum(cost.output_tokens for cost in costs),
        cache_read_tokens=sum(cost.cache_read_tokens for cost in costs),
        cache_write_tokens=sum(cost.cache_write_tokens for cost in costs),
    )
