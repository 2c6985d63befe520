"""Checking an exported log, offline."""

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
    """Raises an error that names the first bad event."""
    final = _final_checkpoint(folder, key)
    heads, signed, trusted = [EMPTY_HEAD], 0, 0
    for number, (_, line) in enumerate(lines_in(folder), start=1):
        record = _checked(folder, number, line, heads)
        if number > final.length:
            raise _bad(number, record, f"the checkpoint covers only {final.length} events")
        trusted = number if heads[-1] == head else trusted
        if (within := _checkpoint_in(record)) and within.public_key == final.public_key and _is_signed(within):
            signed = max(signed, _agreeing(within, heads, signed))
    if len(heads) <= final.length:
        raise GoldgateError(f"Event {len(heads)} is missing: the log is cut, and its checkpoint covers {final.length}.")
    _agreeing(final, heads, signed)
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
        raise GoldgateError("The checkpoint's signature is false.")
    return final


def _checked(folder: Path, number: int, line: bytes, heads: list[str]) -> dict[str, Any]:
    try:
        record, sequence, chain = record_in(line)
    except (ValueError, TypeError, RecursionError):
        raise _bad(number, {}, "its line is not a JSON object") from None
    heads.append(chained(heads[-1], record))
    if sequence != number:
        raise _bad(number, record, f"event {sequence} stands in its place, so one was removed, inserted or moved")
    if chain != heads[-1]:
        raise _bad(number, record, "it was edited or inserted, for it does not give its running hash")
    reference = record.get("dataref")
    if reference and hashlib.sha256(blob_in(folder, reference) or b"").hexdigest() != reference:
        raise _bad(number, record, f"its blob {reference} is missing or changed")
    return record


def _agreeing(checkpoint: Checkpoint, heads: list[str], known_good: int) -> int:
    """Whoever rewrites the running hashes too can only be placed between two checkpoints."""
    if heads[checkpoint.length : checkpoint.length + 1] != [checkpoint.head]:
        place = f"between events {known_good + 1} and {checkpoint.length}"
        raise GoldgateError(f"The log was rewritten {place}: they do not give the head that was signed.")
    return checkpoint.length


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


def _bad(number: int, record: dict[str, Any], why: str) -> GoldgateError:
    return GoldgateError(f"Event {number} is the first bad one ({str(record.get('type', 'unknown'))[:80]}): {why}.")
