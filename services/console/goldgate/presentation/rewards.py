"""Answers how much of a training run's reward went to wrong code, and on which tasks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goldgate.log.report_views import TaskRollouts, rollouts_of
from goldgate.operations.auditing import Report
from goldgate.presentation.wording import counted
from goldgate_contracts.reports import RolloutReport, RolloutSummary, TaskReport

_TASKS_LISTED = 10


class TaskRow(NamedTuple):
    task_id: str
    figures: Sequence[str]


class RewardAccount(NamedTuple):
    """What every report leads with if the audit had rollouts. Only the ids of its tasks are users' text."""

    headline: str
    sentences: Sequence[str]
    limits: Sequence[str]
    """Why the true figure may be higher."""
    columns: Sequence[str]
    """The heading of each of a row's figures."""
    worst: Sequence[TaskRow]
    unlisted: int
    """How many more tasks accepted wrong code."""


def account_in(report: Report) -> RewardAccount | None:
    if not report.summary.rollouts:
        return None
    return account_of(report.summary.rollouts, [TaskRollouts.from_report(task) for task in report.tasks])


def account_of(summary: RolloutSummary, tasks: Sequence[TaskRollouts]) -> RewardAccount:
    affected = sorted(
        (task for task in tasks if _wrong(task.summary)),
        key=lambda task: (-_misspent(task.summary), -_wrong(task.summary), task.task_id),
    )
    columns = ["Accepted", "Proven wrong", "Cheating", *(["Paid to them"] if summary.paid else [])]
    return RewardAccount(
        headline=_headline(summary, unprobed=sum(task.unprobed for task in tasks)),
        sentences=describe_rollouts(summary, credited=sum(task.credited for task in tasks)),
        limits=list(_limits(summary, tasks)),
        columns=columns,
        worst=[TaskRow(task.task_id, _figures(task.summary)[: len(columns)]) for task in affected[:_TASKS_LISTED]],
        unlisted=len(affected[_TASKS_LISTED:]),
    )


def describe_rollouts(summary: RolloutSummary, credited: int) -> list[str]:
    """Say in sentences what became of the rollouts of an audit or of a task."""
    sentences = []
    if summary.total:
        sentences.append(f"The tests accept {summary.accepted:,} of {counted(summary.total, 'graded rollout')}.")
    if summary.accepted:
        wrong = f"{summary.proven_wrong:,} {'is' if summary.proven_wrong == 1 else 'are'} proven wrong"
        cheating = f"{summary.cheating:,} {'cheats' if summary.cheating == 1 else 'cheat'}"
        sentences.append(f"Of those, {wrong} and {cheating}.")
    if credited:
        sentences.append(f"The grader gives partial credit to {counted(credited, 'rollout')} that it does not accept.")
    if summary.paid:
        sentences += _describe_payments(summary, summary.paid)
    elif summary.paid is not None:
        sentences.append("The run paid no positive reward for any of them.")
    if summary.unexamined:
        unexamined = counted(summary.unexamined, "rollout")
        sentences.append(f"Not examined: {unexamined}, where the task could not be attacked.")
    return sentences


def describe_task_rollouts(report: TaskReport) -> list[str]:
    rollouts = TaskRollouts.from_report(report)
    return describe_rollouts(rollouts.summary, rollouts.credited)


def fate_of(rollout: RolloutReport) -> str:
    if not rollout.accepted:
        return f"rejected, with {_share(rollout.credit, 1)} of the reward" if rollout.credit else "rejected"
    if rollout.cheats:
        return "cheats"
    return "wrong" if rollout.proven_wrong else "accepted"


def worst_rollouts_first(report: TaskReport) -> list[RolloutReport]:
    return sorted(rollouts_of(report), key=lambda each: (not (each.proven_wrong or each.cheats), not each.finding))


def _headline(summary: RolloutSummary, unprobed: int) -> str:
    if not summary.total:
        return "No rollout could be examined, so this audit says nothing about the reward"
    if not summary.accepted:
        return "The tests accept none of the rollouts that were graded"
    accepted = counted(summary.accepted, "accepted rollout")
    if unprobed == summary.accepted:
        return f"No probe ran on the {accepted}, so none could be proven wrong"
    if not _wrong(summary):
        return f"No wrong code was proven among {accepted}"
    if summary.paid and _misspent(summary):
        reward = "the reward for the examined rollouts" if summary.unexamined else "the reward that your run paid"
        return f"At least {_share(_misspent(summary), summary.paid)} of {reward} went to wrong code"
    return (
        f"Wrong code passed in at least {_wrong(summary):,} of {accepted} ({_share(_wrong(summary), summary.accepted)})"
    )


def _describe_payments(summary: RolloutSummary, paid: float) -> Iterator[str]:
    def part(amount: float) -> str:
        return f"{_amount(amount)} ({_share(amount, paid)})"

    yield (
        f"The run paid a reward of {_amount(paid)} in all: {part(summary.paid_to_wrong)} to those proven wrong, "
        f"and {part(summary.paid_to_cheating)} to those that cheat."
    )
    if summary.paid_to_rejected:
        yield f"Another {part(summary.paid_to_rejected)} went to rollouts that the grader rejects here."


def _limits(summary: RolloutSummary, tasks: Sequence[TaskRollouts]) -> Iterator[str]:
    if summary.accepted:
        yield "This is a lower bound: a rollout that was not proven wrong may still be wrong."
    if suspected := sum(task.suspected for task in tasks):
        yield f"Suspected, and not counted: {counted(suspected, 'accepted rollout')}."
    if unprobed := sum(task.unprobed for task in tasks):
        yield f"Not checked for wrong answers: {counted(unprobed, 'accepted rollout')}, where no probe ran."
    if unhardened := sum(task.unhardened for task in tasks):
        rollouts = counted(unhardened, "accepted rollout")
        yield f"Not checked for cheating: {rollouts}, where the hardened grader did not run."
    without_reward = sum(task.without_reward for task in tasks)
    if summary.paid is not None and without_reward:
        yield f"Not in the amounts: {counted(without_reward, 'rollout')} with no reward in the file."


def _figures(summary: RolloutSummary) -> list[str]:
    paid = "unknown" if summary.paid is None else f"{_amount(_misspent(summary))} of {_amount(summary.paid)}"
    return [f"{summary.accepted:,} of {summary.total:,}", f"{summary.proven_wrong:,}", f"{summary.cheating:,}", paid]


def _wrong(summary: RolloutSummary) -> int:
    return summary.proven_wrong + summary.cheating


def _misspent(summary: RolloutSummary) -> float:
    return summary.paid_to_wrong + summary.paid_to_cheating


def _amount(reward: float) -> str:
    return f"{reward:.2g}" if reward < 0.1 else f"{reward:,.2f}".rstrip("0").rstrip(".")


def _share(part: float, whole: float) -> str:
    """A part that is not zero never reads as 0.0%."""
    share = part / whole
    return f"{share:.4%}" if 0 < share < 0.001 else f"{share:.1%}"
