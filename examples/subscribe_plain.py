"""Prints task verdicts with nats-py alone:  python subscribe_plain.py URL READER_PASSWORD"""

import asyncio
import json
import sys

import nats
from nats.js.errors import NotFoundError


async def main(url: str, password: str) -> None:
    log = (await nats.connect(url, user="reader", password=password)).jetstream(prefix="LOG")
    position = 0  # Store it, and a restart misses nothing.
    while True:
        try:
            message = await log.get_msg(
                "GOLDGATE", position + 1, "goldgate.v1.scorer.task-verdict.*", direct=True, next=True
            )
        except NotFoundError:
            await asyncio.sleep(0.5)
            continue
        position, verdict = message.seq, json.loads(message.data)["data"]
        print(verdict["task_id"], verdict["verdict"], flush=True)


asyncio.run(main(*sys.argv[1:]))
