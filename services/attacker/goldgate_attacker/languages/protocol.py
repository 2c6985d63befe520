"""What a programming language gives the attacker: mutants of a source file, and rewrites that keep its behaviour.

Only text and line numbers cross this boundary, so a language may use any parser.
"""

from collections.abc import Container, Hashable, Iterable
from typing import NamedTuple, Protocol

from goldgate_contracts.evidence import Swap


class Region(NamedTuple):
    """The part of a source that may be changed. Lines are numbered from 1.

    A piece of code is in the region if it touches `lines` and does not touch `excluded_lines`. A block, such as a
    loop, counts as its first line, so a mutant may remove a block that ends further down.
    """

    lines: Container[int]
    excluded_lines: Container[int] = ()
    keep_messages: bool = False
    """Whether to leave the wording of errors, warnings and logs alone."""
    entry_point: str | None = None
    """The function that the tests call. If it is given, some mutants make that function mishandle an argument."""
    is_program: bool = False
    """Whether the source reads standard input and prints an answer. Its code outside functions then matters too."""

    def holds(self, span: range) -> bool:
        return any(line in self.lines for line in span) and not any(line in self.excluded_lines for line in span)


class Variant(NamedTuple):
    """A whole source file after one mutation or one rewrite."""

    family: str
    """The sort of change. The score counts all the mutants of one family as one attempt."""
    change: str
    """What was changed, in a few words for the report."""
    text: str


class Mutation(Hashable, Protocol):
    """One small change that has not been made yet. Two mutations that are equal give the same mutant.

    A source has many more mutations than an audit runs, so the costly work waits until one is chosen.
    """

    @property
    def family(self) -> str: ...

    def mutant(self) -> Variant | None:
        """Make the change. Return None if the result does not parse, or is the same as the source."""

    def swap(self, path: str) -> Swap | None:
        """Describe the change as the replacement of one statement, or return None if it cannot be described so.

        With a swap, the sandbox-gate can screen many mutants in one process. Without one, the mutant runs on its own.
        """


class ParsedSource(Protocol):
    """One source file that parses. Each method gives the same results, in the same order, on every call."""

    def mutations(self, region: Region) -> Iterable[Mutation]:
        """Return the small changes in the region that are likely to make the code wrong."""

    def tie_breaks(self, region: Region) -> Iterable[Mutation]:
        """Return the changes that only choose differently between equally good items. They may well be correct."""

    def rewrites(self) -> Iterable[Variant]:
        """Return the whole source written in other ways that behave the same."""

    def local_rewrites(self, region: Region) -> Iterable[Variant]:
        """Return rewrites that behave the same and change only the region, which holds the lines that a patch adds."""


class MutableLanguage(Protocol):
    def recognises(self, path: str) -> bool:
        """Return whether the file at this path is written in the language."""

    def parse(self, text: str, in_project: bool = False) -> ParsedSource | None:
        """Return None for text that is not valid in the language.

        `in_project` says that it is one file among others, which may use any of its definitions.
        """
