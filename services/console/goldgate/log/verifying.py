"""Checks an exported log without any server."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from goldgate_contracts.checkpoints import EMPTY_HEAD, Checkpoint, CheckpointSigned, chained, signed_text
from goldgate_infra.errors import GoldgateError
from goldgate_infra.exported import CHECKPOINT_FILE, blob_in, lines_in, record_in


class Verified(NamedTuple):
    checkpoint: Checkpoint
    trusted: int
    """How many events, from the first, the trusted key or head vouches for."""


def verify(folder: Path, key: str | None = None, head: str | None = None) -> Verified:
    """Check every event against the running hash and the signed checkpoints. An error names the first bad event."""
    final = _final_checkpoint(folder, key)
    heads = [EMPTY_HEAD]  # The running hash after 0, 1, 2... events.
    signed_up_to = 0
    trusted = 0
    for number, (_, line) in enumerate(lines_in(folder), start=1):
        record, new_head = _check_event(folder, number, line, previous_head=heads[-1])
        heads.append(new_head)
        if number > final.length:
            raise _bad_event(number, record, f"the checkpoint covers only {final.length} events")
        if new_head == head:
            trusted = number
        checkpoint = _checkpoint_in(record)
        if checkpoint and checkpoint.public_key == final.public_key and _is_signed(checkpoint):
            _check_head(checkpoint, heads, signed_up_to)
            signed_up_to = max(signed_up_to, checkpoint.length)
    if len(heads) <= final.length:
        raise GoldgateError(f"Event {len(heads)} is missing: the log is cut, and its checkpoint covers {final.length}.")
    _check_head(final, heads, signed_up_to)
    if head and not trusted:
        raise GoldgateError(f"No event has the trusted head {head}: this is another log, or it was rewritten or cut.")
    return Verified(final, final.length if key else trusted)


def _final_checkpoint(folder: Path, key: str | None) -> Checkpoint:
    try:
        final = Checkpoint.model_validate_json((folder / CHECKPOINT_FILE).read_bytes())
    except (OSError, ValueError):
        raise GoldgateError(f"{folder} has no {CHECKPOINT_FILE} that can be read.") from None
    if key and final.public_key != key:
        raise GoldgateError(f"The checkpoint is not signed by the trusted key, but by {final.public_key[:64]}.")
    if not _is_signed(final):
        raise GoldgateError("The checkpoint's signature is invalid, so the export was altered or damaged.")
    return final


def _check_event(folder: Path, number: int, line: bytes, previous_head: str) -> tuple[dict[str, Any], str]:
    """Return the event on a line, and the running hash after it."""
    try:
        record, claimed_sequence, claimed_head = record_in(line)
    except (ValueError, TypeError, RecursionError):
        raise _bad_event(number, {}, "its line is not a JSON object") from None
    head = chained(previous_head, record)
    if claimed_sequence != number:
        problem = f"event {claimed_sequence} stands in its place, so one was removed, inserted or moved"
        raise _bad_event(number, record, problem)
    if claimed_head != head:
        raise _bad_event(number, record, "it does not match its running hash, so it was edited or inserted")
    blob_hash = record.get("dataref")
    if blob_hash and hashlib.sha256(blob_in(folder, blob_hash) or b"").hexdigest() != blob_hash:
        raise _bad_event(number, record, f"its blob {blob_hash} is missing or changed")
    return record, head


def _check_head(checkpoint: Checkpoint, heads: list[str], signed_up_to: int) -> None:
    """Catch a forger who recomputed the running hashes. The forgery can only be placed between two checkpoints."""
    if heads[checkpoint.length : checkpoint.length + 1] != [checkpoint.head]:
        place = f"between events {signed_up_to + 1} and {checkpoint.length}"
        raise GoldgateError(f"The log was rewritten {place}: they do not give the head that was signed.")


def _checkpoint_in(record: dict[str, Any]) -> Checkpoint | None:
    with suppress(ValueError):
        if f"{record.get('type')}." == CheckpointSigned.subject(""):
            return Checkpoint.model_validate(record.get("data"))
    return None


def _is_signed(checkpoint: Checkpoint) -> bool:
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(checkpoint.public_key))
        key.verify(bytes.fromhex(checkpoint.signature), signed_text(checkpoint.length, checkpoint.head))
    except (InvalidSignature, ValueError):
        return False
    return True


def _bad_event(number: int, record: dict[str, Any], problem: str) -> GoldgateError:
    return GoldgateError(f"Event {number} is the first bad one ({str(record.get('type', 'unknown'))[:80]}): {problem}.")
