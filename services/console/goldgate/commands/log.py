"""`watch`, and `log show`, `export`, `verify`, `replay` and `restore`."""

import asyncio
import json
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from goldgate.log import archiving, verifying
from goldgate.log.connection import Connection, connect, connect_to_existing, is_local
from goldgate.log.history import History
from goldgate.presentation.story import story
from goldgate.presentation.terminal.screen import VERDICT_STYLES, Screen, counted
from goldgate_contracts.audits import TaskVerdict
from goldgate_infra.address import Address
from goldgate_infra.errors import GoldgateError
from goldgate_infra.exported import ExportedLog
from goldgate_infra.launcher import local_stack

_REPLAYERS = ("scorer", "curator", "scorecard")


async def watch(options: Namespace, screen: Screen) -> int:
    async with connect(options.data_dir) as connection:
        position = 0 if options.from_start else await connection.bus.length()
        print("Watching for task verdicts. Ctrl-C stops it.", file=sys.stderr)
        while True:
            async for position, (verdict, *_) in connection.bus.scan(TaskVerdict, after=position):  # noqa: B007, B020
                if options.as_json:
                    print(json.dumps(verdict.model_dump(mode="json")), flush=True)
                else:
                    word = f"{verdict.verdict:<13}", VERDICT_STYLES[verdict.verdict]
                    screen.line(word, (verdict.task_id, "bold"), f"  {verdict.reason}")
            await asyncio.sleep(0.3)


async def show(options: Namespace, screen: Screen) -> int:
    async with connect_to_existing(options.data_dir) as connection:
        history = History(connection)
        steps = await story(history, (await history.look_up(options.id)).task_id)
    for step in steps:
        screen.line(
            (f"{step.time:%Y-%m-%d %H:%M:%S} {step.subject[-64:][:8]} ", "dim"), (f"{step.who:<13}", "bold"), step.what
        )
    return 0


async def export(options: Namespace, screen: Screen) -> int:
    async with connect_to_existing(options.data_dir) as connection:
        await archiving.export(connection, options.folder)
    checkpoint = verifying.verify(options.folder).checkpoint
    screen.line(f"Wrote {counted(checkpoint.length, 'event')} to {options.folder}. Keep one of these somewhere else:")
    screen.line(f"  head  {checkpoint.head}")
    screen.line(f"  key   {checkpoint.public_key}")
    return 0


async def verify(options: Namespace, screen: Screen) -> int:
    checkpoint, trusted = verifying.verify(
        options.folder, *(text and text.lower() for text in (options.key, options.head))
    )
    screen.line((f"All {counted(checkpoint.length, 'event')} and their blobs match the signed checkpoint.", "green"))
    if trusted == checkpoint.length:
        screen.line(f"The trusted {'key' if options.key else 'head'} vouches for them all.")
    else:
        vouched = (
            f"The trusted head vouches for the first {trusted:,}." if trusted else "Nothing trusted vouches for them."
        )
        screen.line((f"{vouched} Anyone could have signed the rest: check the key with --key.", "yellow"))
        screen.line(f"  It is signed by {checkpoint.public_key}")
    return 0


async def replay(options: Namespace, screen: Screen) -> int:
    """Each service replays its own part, in a process of its own."""
    verifying.verify(options.folder)
    with tempfile.TemporaryDirectory() as scratch:
        await History(Connection(ExportedLog(options.folder, "console"), Path(scratch), None)).catch_up()
    checks: list[tuple[str, str | None]] = [("projection", None)]
    for service in _REPLAYERS:
        argv = [sys.executable, "-P", "-m", f"goldgate_{service}.replay", options.folder.absolute()]
        finished = subprocess.run(argv, capture_output=True, text=True)
        checks += map(json.loads, finished.stdout.splitlines())
        if finished.returncode:
            checks.append((service, f"the {service} could not replay it: {finished.stderr.strip().splitlines()[-1:]}"))
    screen.line(
        "Rebuilt or recomputed: ",
        ", ".join(f"{what} ({n:,})" for what, n in Counter(what for what, _ in checks).items()),
    )
    for difference in (differences := [difference for _, difference in checks if difference]):
        screen.line(("  differs: ", "red"), difference)
    screen.line((f"{counted(len(differences), 'difference')} from the log.", "red" if differences else "green"))
    return int(bool(differences))


async def restore(options: Namespace, screen: Screen) -> int:
    checkpoint = verifying.verify(options.folder).checkpoint
    with ExitStack() as cleanup:
        if is_local() and (options.data_dir / "log").exists():
            raise GoldgateError(f"{options.data_dir} has a log. An export restores only into a new data folder.")
        stack = cleanup.enter_context(local_stack(options.data_dir, bare=True)) if is_local() else None
        await archiving.restore(
            options.folder, Address(*stack.address("admin")) if stack else Address.from_environment()
        )
    screen.line(f"Restored {counted(checkpoint.length, 'event')}, up to the head {checkpoint.head}.")
    return 0
