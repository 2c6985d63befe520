"""Prints how a commit was read, and the task that came of it."""

import shlex
from collections.abc import Sequence

from goldgate.formats.commits.drafting import Draft
from goldgate.formats.commits.task_folder import MadeTasks
from goldgate.presentation.terminal.screen import Screen
from goldgate.presentation.wording import counted
from goldgate_contracts.making import TaskMade
from goldgate_contracts.text import shortened

_NAMED = 5
_LABEL_WIDTH = 14


def print_draft(screen: Screen, draft: Draft, runs: int) -> None:
    screen.line((draft.id, "bold"), "  ", shortened(draft.row["problem_statement"].partition("\n")[0], 80))
    _row(screen, "Fix", _some(draft.split.fix))
    _row(screen, "Tests", _some(draft.split.tests))
    for name, value, origin in draft.setup.settings:
        _row(screen, name, shortened(value, 400))
        screen.line((f"  {'':{_LABEL_WIDTH}}from {origin}", "dim"))
    screen.line()
    screen.line(
        f"Building the environment, then running the tests {counted(runs, 'time')} with the fix and without it."
    )


def print_made(screen: Screen, draft: Draft, made: TaskMade, tasks: MadeTasks, sandbox: str | None) -> None:
    screen.line()
    _row(screen, "Ran in", made.environment)
    _row(screen, "FAIL_TO_PASS", f"{len(made.task.fail_to_pass):,}: {_some(made.task.fail_to_pass)}")
    _row(screen, "PASS_TO_PASS", f"{len(made.task.pass_to_pass):,}")
    for tests, why in (
        (made.flaky, "flaky"),
        (made.broken_by_fix, "broken by the fix"),
        (made.always_failing, "failing with or without the fix"),
        (made.skipped, "skipped or expected to fail"),
    ):
        if tests:
            _row(screen, "Left out", f"{len(tests):,} {why}: {_some(tests)}")
    for remark in *made.remarks, *draft.remarks:
        screen.line()
        screen.paragraph(remark)
    screen.line()
    screen.line(f"Wrote {tasks.rows_file} and {tasks.environments_file}.")
    rows, environments = (_as_argument(str(path)) for path in (tasks.rows_file, tasks.environments_file))
    command = screen.command(f"audit --sandbox {sandbox}" if sandbox else "audit", rows)
    screen.suggest("Audit it: ", f"{command} --environments {shlex.quote(environments)}")


def _row(screen: Screen, label: str, text: str) -> None:
    screen.line((f"  {label:{_LABEL_WIDTH}}", "bold"), text)


def _some(names: Sequence[str]) -> str:
    more = f", and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(shortened(name, 120) for name in names[:_NAMED]) + more


def _as_argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path
