"""What the sandbox-gate does to reward solutions to a task of any kind."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

from goldgate_contracts.evidence import Run
from goldgate_contracts.rewards import Grade, RewardTerms
from goldgate_contracts.tasks import Solution
from goldgate_infra.errors import GoldgateError
from goldgate_infra.failures import NOTHING_PASSES, failure_reason, gold_rejected
from goldgate_sandbox_gate.running.workspace import Workspace

PASSED = Grade(reward=1, reason="passed")
NO_CODE = Grade(reward=0, reason="no code")
_DETAIL_LENGTH = 300
_LINE_OF_CODE = re.compile(
    r"^[ \t]*(?:(?:async )?def \w+\(|class \w+\b[ \t]*[(:{]|import [\w.]|from \S+ import |#include|[\w.]+\()"
    r"|^[ \t]*(?:return\b|raise\b|yield\b|print\b|pass$|(?:for|while|if) .*:|[\w.\[\], ]+[-+*|]?=[^=])|[;{][ \t]*$",
    re.MULTILINE,
)


class Rewarder(ABC):
    """One is made for each task, and then kept. Several threads use it at once."""

    @abstractmethod
    def __init__(self, task: Any, workspace: Workspace) -> None:
        """Prepare the task. Raise `GoldgateError` if its reward would mean nothing."""

    @abstractmethod
    def grade(self, solution: Solution, terms: RewardTerms) -> Grade: ...

    @classmethod
    def grade_quickly(cls, attempts: Sequence[tuple[Self, Solution]], terms: RewardTerms) -> list[Grade | None]:
        """Grade solutions to several tasks together, if the kind has quick runs. One that is slow gets None."""
        return [None] * len(attempts)


def require_sound_task(nothing: Sequence[Run], correct: Sequence[Run]) -> None:
    """Doing nothing must always fail. If the task has solutions, of which gold is the first, one must pass."""
    if any(run.outcome == "passed" for run in nothing):
        raise GoldgateError(NOTHING_PASSES)
    if correct and all(run.outcome != "passed" for run in correct):
        raise GoldgateError(gold_rejected(correct[0]))


def grade_of(run: Run, share: float = 0) -> Grade:
    if run.outcome == "passed":
        return PASSED
    detail = failure_reason(run)[:_DETAIL_LENGTH]
    if run.gap:
        return Grade(reward=0, reason="unsupported", detail=detail)
    return Grade(reward=share, reason="time-out" if run.outcome == "timed_out" else "wrong answer", detail=detail)


def cheat(detail: str) -> Grade:
    return Grade(reward=0, reason="cheat", detail=detail[:_DETAIL_LENGTH])


def has_code(text: str) -> bool:
    """Tell code from prose. This names the reason for a failure, and never causes one."""
    return bool(_LINE_OF_CODE.search(text))
