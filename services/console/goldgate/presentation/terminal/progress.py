"""Progress, on standard error: a bar in a terminal, and otherwise a line now and then."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from goldgate.presentation.terminal.screen import counted

_LOG_EVERY_SECONDS = 10


@contextmanager
def progress(doing: str, total: int, notable: str) -> Iterator[Callable[[bool], None]]:
    """Call what it yields for each task, with whether the task is `notable`."""
    console = Console(stderr=True)
    columns = doing, BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
    done = noted = 0
    logged = time.monotonic()
    with Progress(
        *columns, console=console, transient=True, refresh_per_second=2, disable=not console.is_terminal
    ) as bar:
        row = bar.add_task("", total=total)

        def advance(is_notable: bool) -> None:
            nonlocal done, noted, logged
            done, noted = done + 1, noted + is_notable
            bar.update(row, completed=done, description=f"{noted} {notable}")
            if not console.is_terminal and time.monotonic() - logged > _LOG_EVERY_SECONDS:
                logged = time.monotonic()
                console.print(f"{done} of {total} tasks, {noted} {notable}")

        if not console.is_terminal:
            console.print(f"{doing} {counted(total, 'task')}")
        yield advance
