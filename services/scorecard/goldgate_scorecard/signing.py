"""Signed checkpoints: the log's length and running hash."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from goldgate_contracts.checkpoints import EMPTY_HEAD, CheckpointSigned, as_record, chained, signed_text
from goldgate_contracts.envelope import MalformedEventError
from goldgate_infra.bus import Bus


class Signer:
    def __init__(self, bus: Bus, key_file: Path) -> None:
        self._bus, self._key = bus, _key_in(key_file)
        self._length, self._head = 0, EMPTY_HEAD
        self._turn = asyncio.Lock()

    async def sign(self) -> CheckpointSigned:
        await self.follow()
        return self._signed(self._length, self._head)

    async def follow(self) -> None:
        """Hashes what is new, so that the checkpoint after a long audit does not have it all to do."""
        async with self._turn:
            if not self._length:
                await self._resume()
            length = await self._bus.length()
            while self._length < length:  # A server of a cluster may be a little behind.
                async for sequence, subject, body in self._bus.messages(after=self._length):
                    self._length, self._head = sequence, chained(self._head, as_record(subject, body))
                    if sequence >= length:
                        break

    async def _resume(self) -> None:
        """From its own last checkpoint, so a history that was rewritten since no longer verifies."""
        if message := await self._bus.last_message(CheckpointSigned.subject("*")):
            with suppress(MalformedEventError):
                last = (await self._bus.open(message.subject, message.body)).event
                if isinstance(last, CheckpointSigned) and last == self._signed(last.length, last.head):
                    self._length, self._head = last.length, last.head

    def _signed(self, length: int, head: str) -> CheckpointSigned:
        public_key, signature = self._key.public_key().public_bytes_raw(), self._key.sign(signed_text(length, head))
        return CheckpointSigned(length=length, head=head, public_key=public_key.hex(), signature=signature.hex())


def _key_in(file: Path) -> Ed25519PrivateKey:
    if not file.exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (draft := file.with_suffix(".new")).touch(mode=0o600)
        draft.write_text(os.urandom(32).hex())
        draft.replace(file)
    return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(file.read_text()))
