"""Runs one service's part of `goldgate log replay`."""

import asyncio
import json
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from goldgate_infra.exported import ExportedLog

Check = tuple[str, str | None]
"""Names what was recomputed, and says how it differs from the log. None means that it does not differ."""


def replay_main(service: str, replay: Callable[[ExportedLog, Path], AsyncIterator[Check]]) -> None:
    """Read the folder that the command line names, and print each check as a line of JSON."""

    async def run() -> None:
        with tempfile.TemporaryDirectory() as scratch:
            async for check in replay(ExportedLog(Path(sys.argv[1]), service), Path(scratch)):
                print(json.dumps(check))

    asyncio.run(run())
