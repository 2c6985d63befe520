"""The ways in which rows store a program's tests. Each test is handled as an entry: an object with all its fields.

Every entry has an `input` and an `output`.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import AfterValidator, PlainValidator

from goldgate.formats.fields import StoredList, stored_like, unstored

Entry = dict[str, Any]
Test = TypeVar("Test", bound=Hashable)


class UnsupportedError(Exception):
    """A row is in a known format, and goldgate cannot audit it. The message is a sentence that says why."""


class StoredTests(NamedTuple):
    """Tests that a row holds as a list of objects, or as an object of parallel lists."""

    entries: list[Entry]
    list_names: tuple[str, str] | None = None
    """The names of the parallel lists of inputs and of outputs. It is None for a list of objects."""
    function_name: str = ""
    problem: str = ""
    """A sentence that says why the tests cannot be audited."""

    def checked_entries(self) -> list[Entry]:
        if self.problem:
            raise UnsupportedError(self.problem)
        return self.entries

    def stored(self, original: Any, entries: Sequence[Entry]) -> Any:
        """Return the field's original value with these tests in it."""
        if not self.list_names:
            return stored_like(original, list(entries))
        columns = unstored(original)
        names = _parallel_lists(columns, self.list_names)
        lists = {name: [entry.get(key) for entry in entries] for key, name in names.items()}
        return stored_like(original, columns | lists)

    def stored_within(self, fields: dict[str, Any], outer: str, inner: str, entries: Sequence[Entry]) -> dict[str, Any]:
        """Return the field to replace, for tests that lie inside another object."""
        holder = unstored(fields[outer])
        return {outer: stored_like(fields[outer], holder | {inner: self.stored(holder[inner], entries)})}


def _checked(entries: list[Any]) -> list[Entry]:
    for number, entry in enumerate(entries, start=1):
        if not isinstance(entry, dict) or not entry.keys() >= {"input", "output"}:
            raise ValueError(f'should have an "input" and an "output" in item {number}')
    return entries


def stored_tests(stored: Any, list_names: tuple[str, str] = ("inputs", "outputs")) -> StoredTests:
    match unstored(stored):
        case StoredTests() as tests:
            return tests
        case list(entries):
            return StoredTests(_checked(entries), function_name=_function_name(next(iter(entries), {})))
        case dict(columns) if all(isinstance(columns.get(name), list) for name in list_names):
            names = _parallel_lists(columns, list_names)
            inputs, outputs = (len(columns[name]) for name in list_names)
            rows = zip(*(columns[name] for name in names.values()), strict=False)
            entries = [dict(zip(names, row, strict=True)) for row in rows]
            problem = f"It has {inputs:,} inputs and {outputs:,} outputs." if inputs > outputs else ""
            return StoredTests(entries, list_names, _function_name(columns), problem)
    raise ValueError(f'should be an object with the lists "{list_names[0]}" and "{list_names[1]}"')


def _parallel_lists(columns: dict[str, Any], list_names: tuple[str, str]) -> dict[str, str]:
    """Name the list that each field of an entry is in. Any list with an item for each test moves with the tests."""
    count = len(columns[list_names[0]])
    others = (name for name, value in columns.items() if count and isinstance(value, list) and len(value) == count)
    return {name: name for name in others if name not in list_names} | {"input": list_names[0], "output": list_names[1]}


def _function_name(holder: dict[str, Any]) -> str:
    match holder:
        case {"fn_name": str(name)} | {"metadata": {"func_name": str(name)}}:
            return name
    return ""


Entries = Annotated[list[Any], StoredList, AfterValidator(_checked)]
EitherShape = Annotated[StoredTests, PlainValidator(stored_tests)]


def rearranged(
    entries: Sequence[Entry], tests: Sequence[Test], repaired: Sequence[Test], new_entry: Callable[[Test], Entry]
) -> list[Entry]:
    """Return an entry for each repaired test. `entries` hold `tests`, and one whose test stays is kept as it is."""
    stored = defaultdict[Test, deque[Entry]](deque)
    for test, entry in zip(tests, entries, strict=True):
        stored[test].append(entry)
    return [stored[test].popleft() if stored[test] else new_entry(test) for test in repaired]


def still_shown(shown: Sequence[Entry], before: Sequence[Entry], after: Sequence[Entry]) -> list[Entry]:
    """A test that a repair has removed is no longer an example either."""
    return [entry for entry in shown if _is_among(entry, after) or not _is_among(entry, before)]


def public_and_hidden(public: Sequence[Entry], hidden: Sequence[Entry]) -> list[Entry]:
    """The public tests come first, unless the hidden ones hold them all again."""
    return [*hidden] if all(_is_among(entry, hidden) for entry in public) else [*public, *hidden]


def hidden_part(public: Sequence[Entry], entries: Sequence[Entry]) -> list[Entry]:
    """Undo `public_and_hidden`. No new test becomes public, even one that goes before the public ones."""
    rest = list(entries[len(public) :])
    return rest if public_and_hidden(public, rest) == list(entries) else list(entries)


def _is_among(entry: Entry, entries: Sequence[Entry]) -> bool:
    return any((entry["input"], entry["output"]) == (other["input"], other["output"]) for other in entries)
