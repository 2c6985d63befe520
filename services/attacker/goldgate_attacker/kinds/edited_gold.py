"""Gold with some of its files changed, by a mutation, a rewrite or a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from goldgate_contracts.diffs import unified
from goldgate_contracts.evidence import FileChange


@dataclass(frozen=True)
class EditedGold:
    files: Sequence[FileChange]
    """The files that gold changes."""
    texts: Mapping[str, str | None]
    """The new text of some of those files, by path. The rest stay as gold leaves them."""
    script: str = ""
    """Gold's script, if it has one."""

    @cached_property
    def diff_from_gold(self) -> str:
        return "".join(unified(file.path, file.after, self.text_of(file)) for file in self.files)

    @property
    def diff_from_original(self) -> str:
        return "".join(_cached_diff(file.path, file.before, self.text_of(file)) for file in self.files)

    def text_of(self, file: FileChange) -> str | None:
        return self.texts.get(file.path, file.after)


# A mutant changes one file, so the diffs of gold's other files repeat from one mutant to the next.
_cached_diff = lru_cache(maxsize=32)(unified)
