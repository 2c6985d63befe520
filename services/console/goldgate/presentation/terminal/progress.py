"""Shows progress on standard error, as a bar in a terminal and otherwise as a line now and then."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from goldgate.presentation.wording import counted

_LOG_EVERY_SECONDS = 10


@contextmanager
def progress(activity: str, total: int, flag: str, noun: str = "task") -> Iterator[Callable[[bool], None]]:
    """Yield a function to call for each finished task, with whether `flag` (such as "hackable") applies to it."""
    console = Console(stderr=True)
    columns = activity, BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
    done = flagged = 0
    last_line_at = time.monotonic()
    with Progress(
        *columns, console=console, transient=True, refresh_per_second=2, disable=not console.is_terminal
    ) as bar:
        row = bar.add_task("", total=total)

        def advance(is_flagged: bool) -> None:
            nonlocal done, flagged, last_line_at
            done += 1
            if is_flagged:
                flagged += 1
            bar.update(row, completed=done, description=f"{flagged} {flag}")
            if not console.is_terminal and time.monotonic() - last_line_at > _LOG_EVERY_SECONDS:
                last_line_at = time.monotonic()
                console.print(f"{done} of {total} {noun}s, {flagged} {flag}")

        if not console.is_terminal:
            console.print(f"{activity} {counted(total, noun)}")
        yield advance
