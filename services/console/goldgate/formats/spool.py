"""A mapping that keeps its values in a temporary file, so that a data set need not fit in memory."""

import io
import pickle
import tempfile
import weakref
from collections.abc import Iterator, MutableMapping
from typing import TypeVar, cast

from goldgate_infra.errors import GoldgateError

V = TypeVar("V")
_BYTES_IN_MEMORY = 16 * 2**20


class Spool(MutableMapping[str, V]):
    """Each look-up makes a new copy of the value. The file has no name, so only this process can write to it."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._offsets: dict[str, int] = {}
        weakref.finalize(self, self._file.close)

    def __setitem__(self, key: str, value: V) -> None:
        try:
            offset = self._file.seek(0, io.SEEK_END)
            pickle.dump(value, self._file)
            self._file.flush()
        except OSError as error:
            raise GoldgateError(
                f"Cannot write a temporary file: {error.strerror}. Set TMPDIR to a folder with room for the tasks."
            ) from None
        self._offsets[key] = offset

    def __getitem__(self, key: str) -> V:
        self._file.seek(self._offsets[key])
        return cast(V, pickle.load(self._file))

    def __delitem__(self, key: str) -> None:
        del self._offsets[key]

    def __contains__(self, key: object) -> bool:
        return key in self._offsets

    def __iter__(self) -> Iterator[str]:
        return iter(self._offsets)

    def __len__(self) -> int:
        return len(self._offsets)
