"""An input that is too large to write out, and the short text in which it travels between services."""

from typing import Any, NamedTuple, Self

from goldgate_contracts.values import OpaqueError, parse, render

MAX_ITEMS = 100_000
_PREFIX = "large "


class Series(NamedTuple):
    """A long list of integers, or a long string. Its item at `i` is `start + i * step // stretch % span`."""

    length: int
    start: int
    step: int
    stretch: int
    span: int
    alphabet: str = ""
    """If there is one, the series is a string, and each integer is a position in it."""

    @property
    def value(self) -> list[int] | str:
        numbers = [self.start + i * self.step // self.stretch % self.span for i in range(self.length)]
        return "".join(self.alphabet[number] for number in numbers) if self.alphabet else numbers

    @property
    def source(self) -> str:
        if self.span == 1:
            return f"{self.alphabet[self.start] if self.alphabet else [self.start]!r} * {self.length}"
        if not self.alphabet and self.step == self.stretch and self.span >= self.length:
            return f"list(range({self.start}, {self.start + self.length}))"
        number = f"{self.start} + i * {self.step} // {self.stretch} % {self.span}"
        number = number.removeprefix("0 + ").replace(" // 1 ", " ")
        loop = f"for i in range({self.length})"
        return f"''.join({self.alphabet!r}[{number}] {loop})" if self.alphabet else f"[{number} {loop}]"

    @property
    def is_well_formed(self) -> bool:
        """Its source runs next to gold, so it must be made of numbers and a string, and nothing else."""
        if {*map(type, self[:-1])} != {int} or type(self.alphabet) is not str:
            return False
        fits_alphabet = not self.alphabet or 0 <= self.start <= len(self.alphabet) - self.span
        return 0 < self.length <= MAX_ITEMS and self.stretch > 0 and self.span > 0 and fits_alphabet


class LargeInput(NamedTuple):
    arguments: tuple[Any, ...]
    """Each is a plain value or a `Series`."""

    @property
    def values(self) -> tuple[Any, ...]:
        return tuple(each.value if isinstance(each, Series) else each for each in self.arguments)

    @property
    def source(self) -> str:
        """The tuple of the arguments, as a short expression."""
        parts = [each.source if isinstance(each, Series) else render(each) for each in self.arguments]
        return f"({', '.join(parts)}{',' if len(parts) == 1 else ''})"

    @property
    def text(self) -> str:
        return _PREFIX + render([(isinstance(each, Series), each) for each in self.arguments])

    @classmethod
    def from_text(cls, text: str) -> Self | None:
        """Return None for any other text, such as the arguments of a plain call."""
        if not text.startswith(_PREFIX):
            return None
        try:
            pairs: Any = parse(text.removeprefix(_PREFIX))
            arguments = tuple(Series(*each) if is_series else each for is_series, each in pairs)
        except (OpaqueError, TypeError, ValueError):
            return None
        return cls(arguments) if all(each.is_well_formed for each in arguments if isinstance(each, Series)) else None
