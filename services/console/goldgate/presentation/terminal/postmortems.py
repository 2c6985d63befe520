"""Shows why a task's gold failed."""

from collections.abc import Sequence

from goldgate.presentation.terminal.screen import Screen
from goldgate.presentation.wording import counted
from goldgate_contracts.evidence import Postmortem
from goldgate_contracts.reports import TaskReport

_TASKS_IN_A_SUMMARY, _LINES_IN_A_SUMMARY = 3, 10


def print_postmortem(screen: Screen, title: str, postmortem: Postmortem, max_lines: int = 0) -> None:
    screen.heading(title)
    screen.block("\n".join(postmortem.log.split("\n")[-max_lines:]) or "Nothing was printed.")
    if postmortem.shell:
        screen.suggest("  For a shell there: ", postmortem.shell)


def print_postmortems(screen: Screen, reports: Sequence[TaskReport]) -> None:
    failed = [(report.id, report.postmortem) for report in reports if report.postmortem]
    for task_id, postmortem in failed[:_TASKS_IN_A_SUMMARY]:
        print_postmortem(screen, f"The end of gold's log in {task_id}", postmortem, _LINES_IN_A_SUMMARY)
    if rest := failed[_TASKS_IN_A_SUMMARY:]:
        screen.line()
        screen.suggest(f"For the log of {counted(len(rest), 'more task')}: ", screen.command("show", rest[0][0]))
