"""`export`."""

from argparse import Namespace

from goldgate.log.connection import connect_to_existing
from goldgate.log.history import History
from goldgate.operations import exporting
from goldgate.presentation.terminal.screen import Screen, counted


async def export(options: Namespace, screen: Screen) -> int:
    async with connect_to_existing(options.data_dir) as connection:
        history = History(connection)
        audit = await history.audit(options.audit)
        without = options.without_dropped, options.without_unrepaired
        chosen = await exporting.choose(history, audit, options.only, *without)
        exporting.write(options.file, audit.event, chosen)
        screen.line(
            f"Wrote {counted(len(chosen.listings), 'task')} to {options.file}, {len(chosen.changed)} of them repaired."
        )
        for names, what, left_out in zip(
            (chosen.dropped, chosen.unrepaired), ("dropped", "unrepaired"), without, strict=True
        ):
            if names:
                fate = "left out" if left_out else f"in it all the same (--without-{what} leaves them out)"
                screen.line(f"  {counted(len(names), f'{what} task')}: {fate}.")
        if chosen.hardened:
            grader, refused = await exporting.write_grader(history, options.file, audit.key, chosen.hardened)
            screen.line(f"Wrote the hardened grader, which needs only Python:  python {grader} SAMPLES.jsonl")
            for name, reason in refused.items():
                screen.line(f"  {name}: {reason}")
    return 0
