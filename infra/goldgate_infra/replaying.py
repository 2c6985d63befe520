"""A service's part of `goldgate log replay`."""

import asyncio
import json
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from goldgate_infra.exported import ExportedLog

Check = tuple[str, str | None]
"""What was recomputed, and how it differs from the log, if it does."""


def replay_main(service: str, replay: Callable[[ExportedLog, Path], AsyncIterator[Check]]) -> None:
    """Reads the folder that the command line names, and prints each check as a line of JSON."""

    async def run() -> None:
        with tempfile.TemporaryDirectory() as scratch:
            async for check in replay(ExportedLog(Path(sys.argv[1]), service), Path(scratch)):
                print(json.dumps(check))

    asyncio.run(run())
