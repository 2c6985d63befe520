"""Wrong and alternative patches, made from gold without a model and without the tests."""

import random
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice
from typing import Literal, NamedTuple

from goldgate_attacker.kinds.edited_gold import EditedGold
from goldgate_attacker.kinds.repository.incomplete import parts_left_undone
from goldgate_attacker.kinds.repository.overfitting import overfitted_fixes
from goldgate_attacker.languages import parse_file
from goldgate_attacker.languages.protocol import ParsedSource, Region, Variant
from goldgate_attacker.languages.sampling import shuffled_by_family
from goldgate_contracts.diffs import changed_lines
from goldgate_contracts.evidence import OTHER_MESSAGE, OTHER_NAME, Candidate, Swap
from goldgate_contracts.jobs import attacker as jobs
from goldgate_contracts.tasks import Solution

Role = Literal["wrong", "alternative"]

_CRASH_PRONE_FAMILIES = ("swap_variable", "off_by_one")
"""In a repository these mutants nearly always crash, so they are tried last."""
_MIN_FAMILIES = 5


class LineDistance(NamedTuple):
    """A range of distances, in lines, from the lines that gold changes. Both ends are included."""

    nearest: int
    farthest: int


_ON_GOLD = LineDistance(0, 0)
_NEAR = LineDistance(1, 8)
_FAR = LineDistance(9, 60)


class PatchedFile(NamedTuple):
    """A file that gold changes, in a language that the attacker can mutate."""

    path: str
    source: ParsedSource
    changed_lines: set[int]

    def region(self, distance: LineDistance) -> Region:
        """Messages are kept, because a task does not require their wording."""
        return Region(
            lines=self._lines_within(distance.farthest),
            excluded_lines=self._lines_within(distance.nearest - 1),
            keep_messages=True,
        )

    def _lines_within(self, distance: int) -> set[int]:
        return {line + offset for line in self.changed_lines for offset in range(-distance, distance + 1)}


class GoldPatch:
    """Makes candidates from the changes that gold makes to a tree of files."""

    def __init__(
        self, job: jobs.ProposePatches, as_solution: Callable[[EditedGold], Solution], rng: random.Random
    ) -> None:
        self._job = job
        self._as_solution = as_solution
        self._rng = rng
        self._files = [
            PatchedFile(file.path, source, changed_lines(file.before or "", file.after))
            for file in job.sources
            if file.after and (source := parse_file(file.path, file.after))
        ]

    def candidates(self) -> list[Candidate]:
        """Return incomplete fixes, the mutants nearest to gold's lines, and then the alternatives."""
        preferred = chain(self._mutants(_ON_GOLD), self._mutants(_NEAR), self._mutants(_ON_GOLD, crash_prone=True))
        wrong = _varied_sample(preferred, self._mutants(_FAR), self._job.limit)
        taken = {candidate.bare() for candidate in wrong}
        incomplete = (candidate for candidate in self._incomplete_fixes() if candidate.bare() not in taken)
        wrong[:0] = islice(incomplete, self._job.limit // 2)
        return [*wrong, *islice(self._alternatives(), 1), *map(self._reworded, self._job.unstated)]

    def _incomplete_fixes(self) -> Iterator[Candidate]:
        sources = self._job.sources
        for fix in chain(parts_left_undone(sources), overfitted_fixes(sources, self._job.statement, self._rng)):
            yield self._candidate("wrong", fix.path, fix.variant, fix.swap)

    def _mutants(self, distance: LineDistance, crash_prone: bool = False) -> Iterator[Candidate]:
        paths = {
            mutation: file.path
            for file in self._files
            for mutation in file.source.mutations(file.region(distance))
            if (mutation.family in _CRASH_PRONE_FAMILIES) == crash_prone
        }
        for mutation in shuffled_by_family(paths, self._rng):
            if mutant := mutation.mutant():
                path = paths[mutation]
                candidate = self._candidate("wrong", path, mutant, mutation.swap(path))
                yield candidate.model_copy(update={"beside_the_fix": distance != _ON_GOLD})

    def _alternatives(self) -> Iterator[Candidate]:
        for file in self._files:
            for rewrite in file.source.local_rewrites(file.region(_ON_GOLD)):
                yield self._candidate("alternative", file.path, rewrite)

    def _reworded(self, wording: str) -> Candidate:
        """Return gold with another name or another message in place of one that it chose by itself."""
        if " " in wording:
            family, other = OTHER_MESSAGE, "the same in other words"
        else:
            family, other = OTHER_NAME, f"{wording}Renamed" if wording != wording.lower() else f"{wording}_renamed"
        pattern = rf"\b{re.escape(wording)}\b"
        texts = {file.path: re.sub(pattern, other, file.after) for file in self._job.sources if file.after}
        return self._edited("alternative", family, f"`{wording}` became `{other}`", texts)

    def _candidate(self, role: Role, path: str, variant: Variant, swap: Swap | None = None) -> Candidate:
        return self._edited(role, variant.family, variant.change, {path: variant.text}, swap)

    def _edited(
        self, role: Role, family: str, change: str, texts: Mapping[str, str], swap: Swap | None = None
    ) -> Candidate:
        edited = EditedGold(self._job.sources, texts, self._job.script)
        solution = self._as_solution(edited)
        return Candidate(
            role=role,
            family=family,
            change=change,
            script=solution.script,
            source=solution.source,
            against_gold=edited.diff_from_gold,
            swap=swap,
        )


def _varied_sample(preferred: Iterator[Candidate], reserve: Iterator[Candidate], limit: int) -> list[Candidate]:
    """Take `limit` candidates, and a few more if those come from too few families for a verdict."""
    chosen = {candidate.bare(): candidate for candidate in islice(preferred, limit)}
    families = {candidate.family for candidate in chosen.values()}
    for candidate in chain(islice(preferred, limit), islice(reserve, limit)):
        if len(families) >= _MIN_FAMILIES:
            break
        if candidate.family not in families:
            chosen[candidate.bare()] = candidate
            families.add(candidate.family)
    return list(chosen.values())
