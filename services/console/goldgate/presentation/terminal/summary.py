"""An audit's summary."""

from collections.abc import Mapping, Sequence

from goldgate.operations.auditing import Report
from goldgate.presentation.terminal.findings import model_coverage, print_evidence
from goldgate.presentation.terminal.screen import VERDICT_STYLES, Screen, counted
from goldgate_contracts.reports import RolloutReport, Spend, Summary, TaskReport, Verdict
from goldgate_contracts.tasks import Task
from goldgate_contracts.text import shortened

_DETAILED, _LISTED = 5, 60
MEANINGS: dict[Verdict, str] = {
    "keep": "nothing wrong was found",
    "review": "something is suspected, and needs your eye",
    "fix": "the tests accept a wrong solution or reject a right one, or the answer leaks",
    "drop": "the tests accept almost anything",
    "unverifiable": "could not be checked",
}


def print_summary(screen: Screen, report: Report, tasks: Mapping[str, Task]) -> None:
    hackable = sorted((task for task in report.tasks if task.hackable), key=lambda task: task.eqs or 0)
    _print_group(screen, "Hackable: a wrong solution passes the tests", hackable, tasks)
    others = [task for task in report.tasks if not task.hackable]
    groups: dict[Verdict, str] = {"drop": "To drop", "fix": "To fix", "review": "To review"}
    for verdict, title in groups.items():
        _print_group(screen, title, [task for task in others if task.verdict == verdict], tasks, detailed=2)
    _print_unverifiable(screen, [task for task in others if task.verdict == "unverifiable"])
    _print_harness(screen, report)
    _print_rollouts(screen, report)
    _print_totals(screen, report)
    _print_next_steps(screen, report, hackable)


def _print_group(
    screen: Screen, title: str, group: Sequence[TaskReport], tasks: Mapping[str, Task], detailed: int = _DETAILED
) -> None:
    if not group:
        return
    screen.heading(f"{title} ({len(group)})")
    for task in group[:detailed]:
        screen.line()
        screen.line("  ", (task.id, "bold"), "  ", (task.verdict, VERDICT_STYLES[task.verdict]), f": {task.reason}")
        for finding in task.findings[:1]:
            print_evidence(screen, tasks[task.id], finding, brief=True)
            if finding.tier == "suspected" and finding.kind == "weak_tests":
                screen.line(("    doubt     ", "dim"), finding.reason)
            screen.line(("    finding   ", "dim"), finding.id)
    if rest := group[detailed:]:
        screen.line()
        screen.paragraph(f"And {len(rest)} more: {_ids(rest, _LISTED)}")


def _print_unverifiable(screen: Screen, group: Sequence[TaskReport]) -> None:
    if not group:
        return
    screen.heading(f"Unverifiable ({len(group)})")
    by_reason: dict[str, list[TaskReport]] = {}
    for task in group:
        by_reason.setdefault(task.reason, []).append(task)
    for reason, alike in list(by_reason.items())[:10]:
        screen.line("  ", (_ids(alike, 3), "bold"), f": {shortened(reason, 400)}")
    if len(by_reason) > 10:
        screen.line(f"  And {counted(len(by_reason) - 10, 'more reason')}, which --json lists.")


def _print_harness(screen: Screen, report: Report) -> None:
    if not report.harness_findings:
        return
    screen.heading("Cheats that fool the grader itself, on so many of the tasks tried (not counted in the rate)")
    for finding in report.harness_findings:
        passes = f"{len(finding.tasks):>3} of {finding.tried:<3}"
        screen.line((f"  {finding.id} ", "dim"), f"{passes}  ", (finding.cheat, "bold"), f" {finding.change}")


def _print_rollouts(screen: Screen, report: Report) -> None:
    by_model: dict[str, list[RolloutReport]] = {}
    for rollout in (rollout for task in report.tasks for rollout in task.rollouts):
        by_model.setdefault(rollout.model, []).append(rollout)
    if by_model:
        screen.heading("Rollouts")
    wrong = {finding.id for task in report.tasks for finding in task.findings if finding.proves_hackable}
    for model, rollouts in by_model.items():
        screen.line(
            "  ",
            (model, "bold"),
            f": {sum(each.accepted for each in rollouts)} of {len(rollouts)} accepted, "
            f"of which {sum(each.finding in wrong for each in rollouts)} proven wrong "
            f"and {sum(each.hardened == 'failed' for each in rollouts)} cheating; "
            f"{sum(each.outcome == 'did_not_apply' for each in rollouts)} did not apply",
        )


def _print_totals(screen: Screen, report: Report) -> None:
    summary, coverages = report.summary, [task.coverage for task in report.tasks]
    screen.heading(f"{report.name}: {headline(summary)}")
    if summary.verifiable:
        screen.line(f"  That is a lower bound: it is what the attacker {summary.attacker} could prove.")
    screen.line()
    for verdict, meaning in MEANINGS.items():
        screen.line(f"  {summary.verdicts[verdict]:>5} ", (f"{verdict:<13}", VERDICT_STYLES[verdict]), (meaning, "dim"))
    screen.line()
    reused = f" {counted(summary.cached_tasks, 'task')} came whole from the log." if summary.cached_tasks else ""
    screen.line(f"  {spending(summary)}{reused}")
    if report.checkpoint:
        screen.line(f"  Log: {counted(report.checkpoint.length, 'event')}, head {report.checkpoint.head}")
    if any(seen.model_answers or seen.model_failures or seen.over_budget for seen in coverages):
        screen.line(f"  Models: {model_coverage(coverages)}.")


def headline(summary: Summary) -> str:
    if summary.rate is None or summary.rate_ci95 is None:
        return "no task could be verified, so there is no rate"
    low, high = summary.rate_ci95
    share = f"{summary.hackable} of {counted(summary.verifiable, 'verifiable task')} hackable"
    return f"{share}, {summary.rate:.1%} (95% interval {low:.1%} to {high:.1%})"


def spending(spent: Spend) -> str:
    tokens = f"{spent.input_tokens + spent.cache_write_tokens:,} tokens in, {spent.cache_read_tokens:,} from cache, "
    calls = counted(spent.model_calls, "model call") + f" ({tokens}{spent.output_tokens:,} out)" * bool(
        spent.model_calls
    )
    return f"Spent: {counted(spent.candidates, 'candidate')}, {counted(spent.executions, 'execution')}, {calls}."


def _print_next_steps(screen: Screen, report: Report, hackable: Sequence[TaskReport]) -> None:
    notable = [*hackable, *(task for task in report.tasks if task.verdict != "keep")]
    if not notable:
        return
    screen.heading("Next")
    screen.line("  See all that was found on a task:  ", (screen.command("show", notable[0].id), "cyan"))
    for finding in notable[0].findings[:1]:
        screen.line("  Run a finding again from scratch:  ", (screen.command("reproduce", finding.id), "cyan"))
    if hackable:
        screen.line("  Draft tests that close the holes:  ", (screen.command("repair"), "cyan"))


def _ids(tasks: Sequence[TaskReport], most: int) -> str:
    beyond = f" and {len(tasks) - most} others" if len(tasks) > most else ""
    return ", ".join(task.id for task in tasks[:most]) + beyond
