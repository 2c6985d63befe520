"""Signs checkpoints. Each holds the log's length and its running hash, so a later rewrite of history shows."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from goldgate_contracts.checkpoints import EMPTY_HEAD, CheckpointSigned, as_record, chained, signed_text
from goldgate_contracts.envelope import MalformedEventError
from goldgate_infra.bus import Bus
from goldgate_infra.errors import GoldgateError


class Signer:
    def __init__(self, bus: Bus, key_file: Path) -> None:
        self._bus = bus
        self._key = _load_or_create_key(key_file)
        self._length = 0
        self._head = EMPTY_HEAD
        self._lock = asyncio.Lock()

    async def sign(self) -> CheckpointSigned:
        await self.follow()
        return self._signed(self._length, self._head)

    async def follow(self) -> None:
        """Hash the new events. Doing so all along keeps the checkpoint after a long audit quick."""
        async with self._lock:
            if not self._length:
                await self._resume()
            length = await self._bus.length()
            while self._length < length:  # A server of a cluster may be a little behind.
                async for sequence, subject, body in self._bus.messages(after=self._length):
                    self._head = chained(self._head, as_record(subject, body))
                    self._length = sequence
                    if sequence >= length:
                        break

    async def _resume(self) -> None:
        """Go on from this key's last checkpoint, so that a history rewritten since then fails to verify."""
        if message := await self._bus.last_message(CheckpointSigned.subject("*")):
            with suppress(MalformedEventError):
                last = (await self._bus.open(message.subject, message.body)).event
                if isinstance(last, CheckpointSigned) and last == self._signed(last.length, last.head):
                    self._length = last.length
                    self._head = last.head

    def _signed(self, length: int, head: str) -> CheckpointSigned:
        public_key = self._key.public_key().public_bytes_raw()
        signature = self._key.sign(signed_text(length, head))
        return CheckpointSigned(length=length, head=head, public_key=public_key.hex(), signature=signature.hex())


def _load_or_create_key(file: Path) -> Ed25519PrivateKey:
    if not file.exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The key gets its name only once it is whole, so a crash cannot leave half of one.
        draft = file.with_suffix(".new")
        draft.touch(mode=0o600)
        draft.write_text(os.urandom(32).hex())
        draft.replace(file)
    try:
        return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(file.read_text()))
    except (OSError, ValueError):
        raise GoldgateError(
            f"{file} holds no signing key that can be read. Put the key back, or delete the file for a new one."
        ) from None
