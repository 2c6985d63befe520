"""Prints what `grade` gave."""

from collections.abc import Sequence
from statistics import fmean
from typing import get_args

from goldgate.presentation.terminal.screen import Screen
from goldgate.presentation.wording import counted
from goldgate_contracts.rewards import Grade, Reason
from goldgate_contracts.text import shortened

_EXAMPLE_LENGTH = 100


def print_grades(screen: Screen, task_ids: Sequence[str], grades: Sequence[Grade]) -> None:
    """Print how often each reason was given, with the first example of each failure."""
    mean = fmean(grade.reward for grade in grades)
    rollouts, tasks = counted(len(grades), "rollout"), counted(len(set(task_ids)), "task")
    screen.line((f"Graded {rollouts} of {tasks}. The mean reward is {mean:.3f}.", "bold"))
    for reason in get_args(Reason):
        given = [(task_id, grade) for task_id, grade in zip(task_ids, grades, strict=True) if grade.reason == reason]
        if given:
            task_id, first = given[0]
            example = f", first on {task_id}: {shortened(first.detail, _EXAMPLE_LENGTH)}" if first.detail else ""
            screen.line(f"  {len(given):>7,}  {reason}", (example, "dim"))
