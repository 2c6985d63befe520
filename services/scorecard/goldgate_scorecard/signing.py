"""Signed checkpoints: the log's length and running hash."""

import asyncio
import os
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from goldgate_contracts.checkpoints import EMPTY_HEAD, CheckpointSigned, as_record, chained, signed_text
from goldgate_infra.log import Log


class Signer:
    def __init__(self, log: Log, key_file: Path) -> None:
        self._log, self._key = log, _key_in(key_file)
        self._length, self._head = 0, EMPTY_HEAD
        self._turn = asyncio.Lock()

    async def sign(self) -> CheckpointSigned:
        """It goes on from its own last checkpoint, so a history that was rewritten since no longer verifies."""
        async with self._turn:
            async for _, entry in self._log.scan(CheckpointSigned, after=self._length):
                if entry.event == self._signed(entry.event.length, entry.event.head):
                    self._length, self._head = max((self._length, self._head), (entry.event.length, entry.event.head))
            length = await self._log.length()
            while self._length < length:  # A server of a cluster may be a little behind.
                async for sequence, subject, body in self._log.messages(after=self._length):
                    self._length, self._head = sequence, chained(self._head, as_record(subject, body))
                    if sequence >= length:
                        break
            return self._signed(self._length, self._head)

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
