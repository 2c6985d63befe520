"""The one step that makes accounts, streams and consumers. No service can do any of this."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import nats
from nats.js.api import AckPolicy, ConsumerConfig, DeliverPolicy, DiscardPolicy, StreamConfig
from nats.js.errors import NotFoundError

from goldgate_contracts.access import ACCOUNTS, BLOB_STREAM, EVENT_STREAM, Account
from goldgate_contracts.base import BLOBS, EVENTS

ADMIN = "admin"
USERS = (ADMIN, *ACCOUNTS)
API_PREFIX = "LOG"
"""The account that holds the streams, and the prefix under which the others reach their part of its API."""
ACK_WAIT_SECONDS = 12


def accounts_config(passwords: Mapping[str, str]) -> str:
    """The `accounts` block of a server's configuration.

    Permissions within one account would not do: a server stores its reply wherever the reply subject says.
    """
    exports: dict[str, dict[str, Any]] = {}
    accounts: dict[str, Any] = {}
    for name, account in ACCOUNTS.items():
        imports = []
        for subject in _services(name, account):
            export = exports.setdefault(subject, {"service": subject, "accounts": []})
            export["accounts"].append(name)
            if ".MSG.NEXT." in subject:
                export["response_type"] = "stream"
            local_name = subject.replace("$JS.API", API_PREFIX)
            imports.append({"service": {"account": API_PREFIX, "subject": subject}, "to": local_name})
        accounts[name] = {"users": [{"user": name, "password": passwords[name]}], "imports": imports}
    accounts[API_PREFIX] = {
        "jetstream": "enabled",
        "users": [{"user": ADMIN, "password": passwords[ADMIN]}],
        "exports": list(exports.values()),
    }
    return f"accounts: {json.dumps(accounts, indent=1)}\n"


def _services(name: str, account: Account) -> Iterator[str]:
    yield f"{EVENTS}.{name}.>"
    yield f"{BLOBS}.{name}.>"
    for topic in account.reads:
        yield f"$JS.API.DIRECT.GET.{EVENT_STREAM}.{EVENTS}.{topic}.*"
        yield f"$JS.API.DIRECT.GET.{BLOB_STREAM}.{BLOBS}.{topic}.*.*"
    if account.scans:
        yield f"$JS.API.DIRECT.GET.{EVENT_STREAM}"
        yield f"$JS.API.STREAM.INFO.{EVENT_STREAM}"
    for queue in account.queues:
        yield f"$JS.API.CONSUMER.INFO.{EVENT_STREAM}.{queue.name}"
        yield f"$JS.API.CONSUMER.MSG.NEXT.{EVENT_STREAM}.{queue.name}"
        yield f"$JS.ACK.{EVENT_STREAM}.{queue.name}.>"


async def provision(url: str, admin_password: str) -> None:
    """Make the streams if they are absent, and start every queue empty.

    So an audit that its owner interrupted does not run on behind a later command. Its finished steps stay in the log.
    """
    async with await nats.connect(url, user=ADMIN, password=admin_password) as connection:
        jetstream = connection.jetstream()
        for stream, prefix in (EVENT_STREAM, EVENTS), (BLOB_STREAM, BLOBS):
            await jetstream.add_stream(_write_once(stream, prefix))
        for account in ACCOUNTS.values():
            for queue in account.queues:
                with suppress(NotFoundError):
                    await jetstream.delete_consumer(EVENT_STREAM, queue.name)
                config = ConsumerConfig(
                    durable_name=queue.name,
                    filter_subject=f"{EVENTS}.{queue.topic}.*",
                    deliver_policy=DeliverPolicy.NEW,
                    ack_policy=AckPolicy.EXPLICIT,
                    ack_wait=ACK_WAIT_SECONDS,
                    headers_only=queue.notices,
                )
                await jetstream.add_consumer(EVENT_STREAM, config)


def _write_once(name: str, prefix: str) -> StreamConfig:
    return StreamConfig(
        name=name,
        subjects=[f"{prefix}.>"],
        max_msgs_per_subject=1,
        discard=DiscardPolicy.NEW,
        discard_new_per_subject=True,
        deny_delete=True,
        deny_purge=True,
        allow_direct=True,
    )
