"""Asking models. A call that gives no answer is counted, and never decides anything."""

from collections import Counter
from typing import Any, TypeVar, cast

from goldgate_contracts import jobs
from goldgate_contracts.base import Event
from goldgate_contracts.models import JUDGE_SAMPLES, CallOutcome, ModelSettings
from goldgate_scorer.workers.budget import OverBudgetError
from goldgate_scorer.workers.client import Ask, WorkFailedError

R = TypeVar("R", bound=Event)


class Consultant:
    def __init__(self, ask: Ask, settings: ModelSettings) -> None:
        self._ask, self.settings = ask, settings
        self._answers = self._over_budget = 0
        self._failures: list[CallOutcome] = []
        self.last_failure = ""

    @property
    def coverage(self) -> dict[str, Any]:
        return {"model_answers": self._answers, "model_failures": self._failures, "over_budget": self._over_budget}

    async def ask(self, job: jobs.Job[R]) -> R | None:
        try:
            answer = await self._ask(job)
        except OverBudgetError:
            self._over_budget, self.last_failure = self._over_budget + 1, "the token budget is spent"
        except WorkFailedError as error:
            self._failures.append(error.call.outcome if error.call else "unavailable")
            self.last_failure = str(error)
        else:
            self._answers += 1
            return answer
        return None

    async def judge(self, kind: type[jobs.Question], **material: object) -> jobs.OpinionGiven | None:
        """The first opinion of the majority, if there is one. In turn, so that later samples find the prompt cached."""
        questions = (
            kind.model_validate(material | {"model": self.settings.judge_model, "sample": sample})
            for sample in range(JUDGE_SAMPLES)
        )
        answers = [await self.ask(cast(jobs.Job[jobs.OpinionGiven], question)) for question in questions]
        votes = Counter(answer.conclusion for answer in answers if answer)
        return next((answer for answer in answers if answer and votes[answer.conclusion] > JUDGE_SAMPLES / 2), None)
