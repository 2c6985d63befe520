"""Prints what became of the rollouts, and of the reward that was paid for them."""

from collections import defaultdict

from goldgate.log.report_views import rollouts_of
from goldgate.operations.auditing import Report
from goldgate.presentation.rewards import RewardAccount, describe_task_rollouts, fate_of, worst_rollouts_first
from goldgate.presentation.terminal.screen import Screen
from goldgate.presentation.wording import counted
from goldgate_contracts.reports import RolloutReport, TaskReport
from goldgate_contracts.text import shortened
from goldgate_infra.rollouts import summarise_rollouts

_ROLLOUTS_LISTED = 20
_REASON_LENGTH = 300


def print_account(screen: Screen, account: RewardAccount) -> None:
    screen.heading(account.headline)
    for sentence in account.sentences:
        screen.paragraph(sentence)
    for limit in account.limits:
        screen.line((f"  {limit}", "dim"))
    if not account.worst:
        return
    rows = [account.columns, *(row.figures for row in account.worst)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    heading, *lines = ("  ".join(map(str.rjust, row, widths)) for row in rows)
    screen.line()
    screen.line((f"  {heading}  Task", "dim"))
    for line, row in zip(lines, account.worst, strict=True):
        screen.line(f"  {line}  ", (row.task_id, "bold"))
    if account.unlisted:
        screen.line(f"  And {counted(account.unlisted, 'more task')}, which --json lists.")


def print_rollouts_by_model(screen: Screen, report: Report) -> None:
    by_model = defaultdict[str, list[RolloutReport]](list)
    for rollout in (rollout for task in report.tasks for rollout in rollouts_of(task)):
        by_model[rollout.model].append(rollout)
    if by_model:
        screen.heading("Rollouts by model")
    for model, rollouts in by_model.items():
        summary = summarise_rollouts(rollouts)
        screen.line(
            "  ",
            (model, "bold"),
            f": {summary.accepted} of {summary.total} accepted, "
            f"of which {summary.proven_wrong} proven wrong and {summary.cheating} cheating; "
            f"{sum(rollout.outcome == 'did_not_apply' for rollout in rollouts)} did not apply",
        )


def print_task_rollouts(screen: Screen, report: TaskReport) -> None:
    if not report.rollouts and not report.unexamined_rollouts:
        return
    screen.heading("Rollouts")
    for sentence in describe_task_rollouts(report):
        screen.paragraph(sentence)
    rollouts = worst_rollouts_first(report)
    for rollout in rollouts[:_ROLLOUTS_LISTED]:
        detail = f"finding {rollout.finding}" if rollout.finding else shortened(rollout.reason, _REASON_LENGTH)
        screen.line(f"  {fate_of(rollout)}  ", (rollout.model, "bold"), f"  {detail}".rstrip())
    if rest := rollouts[_ROLLOUTS_LISTED:]:
        screen.line(f"  And {len(rest):,} more, which `audit --json` lists.")
