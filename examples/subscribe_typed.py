"""Prints each hackable task's witness, with the contracts package:  python subscribe_typed.py URL READER_PASSWORD"""

import asyncio
import sys

from goldgate_contracts.subscribing import task_verdicts


async def main(url: str, password: str) -> None:
    async for _position, verdict in task_verdicts(url, password):
        if verdict.hackable:
            print(verdict.task_id, verdict.witnesses[0].input, flush=True)


asyncio.run(main(*sys.argv[1:]))
