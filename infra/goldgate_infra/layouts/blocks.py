"""The layout of an input: blocks of lines, whose counts are terms of the fields before them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from goldgate_infra.layouts.terms import Term, Unstated


@dataclass(frozen=True)
class Run:
    """Several values of one field, which end a line."""

    field: int
    width: Term


@dataclass(frozen=True)
class Table:
    """Lines that each hold the same fields. With a count of 1 it is a single line."""

    count: Term
    fields: tuple[int, ...]
    run: Run | None = None


@dataclass(frozen=True)
class Tagged:
    """Lines whose first word says which fields follow it, as in a list of queries."""

    count: Term
    tag: int
    variants: tuple[tuple[str, tuple[int, ...]], ...]


@dataclass(frozen=True)
class Text:
    """Lines that are each one value, spaces included."""

    count: Term
    field: int


@dataclass(frozen=True)
class Cases:
    """A repeated group of blocks that has counts of its own: test cases, or lists that each start with a length."""

    count: Term
    body: "Layout"


Block = Table | Tagged | Text | Cases
Layout = tuple[Block, ...]


class Place(NamedTuple):
    """Where a field stands in a layout."""

    block: Block
    within: tuple[Cases, ...]
    rows: Term
    width: Term = 1
    tag: str = ""
    is_unstated: bool = False

    @property
    def is_single(self) -> bool:
        """Whether the field has one value in its scope."""
        return self.rows == 1 and self.width == 1

    def sees(self, other: "Place") -> bool:
        return self.within[: len(other.within)] == other.within

    def lines_up_with(self, other: "Place") -> bool:
        """Whether the two fields always have equally many values, so that they can be compared one by one."""
        if self.tag or other.tag:
            return self.block == other.block and self.tag == other.tag
        return (self.within, {self.rows, self.width}) == (other.within, {other.rows, other.width})


def places_of(layout: Layout) -> dict[int, Place]:
    return dict(sorted(_places(layout, ()), key=lambda item: item[0]))


def _places(layout: Layout, within: tuple[Cases, ...]) -> Iterator[tuple[int, Place]]:
    for block in layout:
        place = Place(block, within, block.count)
        if isinstance(block.count, Unstated):
            yield block.count.field, Place(block, within, 1, is_unstated=True)
        match block:
            case Cases():
                yield from _places(block.body, (*within, block))
            case Text():
                yield block.field, place
            case Tagged():
                yield block.tag, place
                yield from ((field, place._replace(tag=tag)) for tag, fields in block.variants for field in fields)
            case Table(run=run):
                yield from ((field, place) for field in block.fields)
                if run and isinstance(run.width, Unstated):
                    yield run.width.field, Place(block, within, 1, is_unstated=True)
                if run:
                    yield run.field, place._replace(width=run.width)


def counts_of(layout: Layout) -> Iterator[Term]:
    """Yield every count of lines, of cases and of values on a line."""
    for block in layout:
        yield block.count
        if isinstance(block, Cases):
            yield from counts_of(block.body)
        elif isinstance(block, Table) and block.run:
            yield block.run.width


def has_unstated_count(layout: Layout) -> bool:
    return any(isinstance(count, Unstated) for count in counts_of(layout))
