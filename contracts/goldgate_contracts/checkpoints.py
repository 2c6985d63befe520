"""The log's running hash, and the scorecard's signature on it. docs/log.md has the format."""

import base64
import hashlib
import json
from contextlib import suppress
from typing import Any, Literal

from goldgate_contracts.base import Digest, Event, Record

EMPTY_HEAD = "0" * 64


class Checkpoint(Record):
    length: int
    head: Digest
    """The running hash of the log's first `length` events."""
    public_key: str
    signature: str
    """An Ed25519 signature. It and the public key are in hexadecimal."""


class CheckpointRequested(Event):
    author = "console"
    type: Literal["checkpoint-requested"] = "checkpoint-requested"


class CheckpointSigned(Checkpoint, Event):
    """A new checkpoint. It has the same key as the request or the audit that it follows."""

    author = "scorecard"
    type: Literal["checkpoint-signed"] = "checkpoint-signed"


def signed_text(length: int, head: str) -> bytes:
    return f"goldgate checkpoint\n{length}\n{head}\n".encode()


def as_record(subject: str, body: bytes) -> dict[str, Any]:
    """Return a message in the form that is hashed and exported: its CloudEvent, or else its subject and bytes."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        event = json.loads(body)
        if f"{event['type']}.{event['id']}" == subject and not event.keys() & {"raw", "sequence", "chain"}:
            return dict(event)
    return {"subject": subject, "raw": base64.b64encode(body).decode()}


def as_message(record: dict[str, Any]) -> tuple[str, bytes]:
    if "raw" in record:
        return record["subject"], base64.b64decode(record["raw"])
    return f"{record['type']}.{record['id']}", json.dumps(record, separators=(",", ":")).encode()


def chained(head: str, record: dict[str, Any]) -> str:
    """Return the running hash after one more record. It covers a blob too, since the event holds the blob's hash."""
    return hashlib.sha256(f"{head}\n{json.dumps(record, sort_keys=True, separators=(',', ':'))}".encode()).hexdigest()
