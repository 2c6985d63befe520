"""The HTTP route for rewards."""

from typing import Annotated, Any

from fastapi import Request
from pydantic import BaseModel, Field

from goldgate.formats.context import LoadContext
from goldgate.formats.fields import Id
from goldgate.operations import uploads
from goldgate.operations.rewards.grading import Grader, RewardPolicy
from goldgate.web.dependencies import AppHistory, Body, Key, new_api_router
from goldgate_contracts.kinds.program import ProgramGraderName
from goldgate_contracts.rewards import MAX_SECONDS, Reason, RewardTerms
from goldgate_contracts.tasks import SandboxName
from goldgate_infra.errors import GoldgateError

router = new_api_router()


class NewCompletion(Body):
    task_id: Id
    completion: str | list[dict[str, Any]] | None
    """A model's reply, as text or as chat messages."""


class NewRewards(Body):
    tasks: list[dict[str, Any]] | None = None
    """Rows in any format that `audit` reads."""
    task_set: Key | None = None
    """What an earlier answer gave for the same rows, so that they need not be sent again."""
    completions: list[NewCompletion] = []
    partial: bool = False
    """Whether a solution that fails earns the share of the tests that it passes."""
    seconds: Annotated[float, Field(gt=0, le=MAX_SECONDS)] | None = None
    keep_samples: bool = False
    grader: ProgramGraderName | None = Field(default=None, description="This applies to `tasks` alone.")
    sandbox: SandboxName | None = None


class GivenReward(BaseModel):
    id: str
    reward: float
    reason: Reason
    detail: str


class Rewards(BaseModel):
    task_set: str
    rewards: list[GivenReward]


@router.post("/rewards")
async def give_rewards(body: NewRewards, request: Request, history: AppHistory) -> Rewards:
    """Grade the completions, with the repairs that the owner has applied, and answer in their order."""
    if (body.tasks is None) == (body.task_set is None):
        raise GoldgateError("Give either tasks or a task_set.")
    state = request.app.state
    grader = state.grader = state.grader or Grader(history.connection)
    if body.task_set:
        tasks = await grader.task_set(body.task_set)
    else:
        tasks = await grader.submit(uploads.load_rows_once(body.tasks or (), LoadContext(grader=body.grader)))
    task_ids = [each.task_id for each in body.completions]
    terms = RewardTerms(partial=body.partial, seconds=body.seconds, sandbox=body.sandbox)
    policy = RewardPolicy(terms, keep_samples=body.keep_samples)
    grades = await grader.grade(tasks, task_ids, [each.completion or "" for each in body.completions], policy)
    given = [GivenReward(id=task_id, **dict(grade)) for task_id, grade in zip(task_ids, grades, strict=True)]
    return Rewards(task_set=tasks.key, rewards=given)
