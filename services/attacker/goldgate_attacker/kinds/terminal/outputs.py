"""Mutants of the files that gold leaves as its answer: emptied, cut short, with a value changed, or hollow."""

import json
import random
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from goldgate_attacker.kinds.terminal.altering import FILE
from goldgate_attacker.kinds.terminal.edits import TextEdit, quoted, variants_of
from goldgate_attacker.kinds.terminal.patterns import is_pattern, pattern_edits
from goldgate_attacker.languages.protocol import Variant
from goldgate_contracts.diffs import changed_lines, lines_of
from goldgate_contracts.machine_states import WrittenFile

_NUMBER = re.compile(r"(?<![\w.])\d{1,30}(?!\w)")
_WORD = re.compile(r"""(?<![\w\\])[^\W\d]\w*+(?!["']?\s*[:=])""")
"""A word before a colon or an equals sign is a key, which belongs to the shape."""
_OPERATOR = re.compile(r"(?<=[\d)] )[-+*/](?= [\d(])|(?<=[\d)])[+*](?=[\d(])")
_OPPOSITES = {"true": "false", "True": "False", "yes": "no", "on": "off"}
_OPPOSITES |= {value: key for key, value in _OPPOSITES.items()}
_MAX_LINES_EDITED = 200
_MAX_OF_A_FAMILY = 4
_MAX_OF_A_PATTERNS_FAMILY = 10


def damages(size: int) -> Iterator[tuple[str, str, str]]:
    """Yield the family, the description and the command of each change to a file that is large or is not text."""
    if size:
        yield "emptied", "it is empty", f": > {FILE}"
    if size > 1:
        yield "cut_short", "its second half is missing", f"truncate -s {size // 2} {FILE}"
        yield "wrong_content", "its second half is zeros", f"truncate -s {size // 2} {FILE}; truncate -s {size} {FILE}"


def mutants(file: WrittenFile, rng: random.Random) -> Iterator[Variant]:
    text = file.after or ""
    if not text.strip():
        return
    emptied = [TextEdit("emptied", 0, len(text), "", "it is empty")]
    if is_pattern(text):
        edits, limit = chain(emptied, pattern_edits(text)), _MAX_OF_A_PATTERNS_FAMILY
    else:
        edits, limit = chain(emptied, _whole_edits(file, text), _line_edits(file, text, rng)), _MAX_OF_A_FAMILY
    families: list[str] = []
    for variant in variants_of(text, edits, rng):
        if families.count(variant.family) < limit:
            families.append(variant.family)
            yield variant


def _whole_edits(file: WrittenFile, text: str) -> Iterator[TextEdit]:
    def whole(family: str, change: str, new: str) -> TextEdit:
        return TextEdit(family, 0, len(text), new, change)

    lines = lines_of(text)
    half = "".join(lines[: len(lines) // 2]) or text[: len(text.rstrip()) // 2]
    yield whole("cut_short", "its second half is missing", half)
    if len(lines) > 2:
        yield whole("cut_short", "its last line is missing", "".join(lines[:-1]))
    if file.is_new:
        zeros = _NUMBER.sub("0", text)
        yield whole("wrong_content", "every number is 0", zeros)
        yield whole("wrong_content", "every value is a placeholder", _with_placeholders(zeros, _is_table(file)))
    with suppress(ValueError, RecursionError):
        indent = 2 if len(lines) > 1 else None
        for change, document in _with_an_item_missing(json.loads(text), "the top level"):
            yield whole("drop_item", change, json.dumps(document, indent=indent, ensure_ascii=False) + "\n")


def _line_edits(file: WrittenFile, text: str, rng: random.Random) -> Iterator[TextEdit]:
    """Only the lines that gold wrote are changed, and neither a comment nor the header of a table."""
    lines = lines_of(text)
    starts = [0]
    for line in lines:
        starts.append(starts[-1] + len(line))
    numbers = [
        number
        for number in sorted(changed_lines(file.before or "", text))
        if number <= len(lines) and re.match(r"\s*[^#\s]", lines[number - 1]) and (number > 1 or not _is_table(file))
    ]
    is_json = text.lstrip().startswith(("{", "[")) and file.path.endswith(".json")
    for number in rng.sample(numbers, min(len(numbers), _MAX_LINES_EDITED)):
        line, start = lines[number - 1], starts[number - 1]
        if len(lines) > 1 and not is_json:
            yield TextEdit("drop_item", start, start + len(line), "")
            yield TextEdit("extra_item", start, start, line.rstrip("\n") + "\n", f"{quoted(line)} is there twice")
        for family, found, new in _token_edits(line):
            change = f"{quoted(found[0])} became {quoted(new)} in line {number}"
            yield TextEdit(family, start + found.start(), start + found.end(), new, change)


def _token_edits(line: str) -> Iterator[tuple[str, re.Match[str], str]]:
    for number in _NUMBER.finditer(line):
        yield "change_value", number, str(int(number[0]) + 1).zfill(len(number[0]))
    for word in _WORD.finditer(line):
        yield "change_word", word, _OPPOSITES.get(word[0], "wrong")
    # A verifier that evaluates a formula may take more operators than the statement allows, such as `//` and `**`.
    for operator in _OPERATOR.finditer(line):
        yield "change_operator", operator, operator[0] * 2


def _with_placeholders(text: str, keeps_header: bool) -> str:
    header = lines_of(text)[0] if keeps_header else ""
    body = text.removeprefix(header)
    return header + _WORD.sub(lambda word: word[0] if word[0] in ("true", "false", "null") else "x", body)


def _with_an_item_missing(value: object, place: str, depth: int = 3) -> Iterator[tuple[str, object]]:
    """Yield a JSON value without the first or the last item of one of its lists or objects."""
    if not (depth and value and isinstance(value, list | dict)):
        return
    items = dict(enumerate(value)) if isinstance(value, list) else value

    def rebuilt(changed: dict[object, object]) -> object:
        return list(changed.values()) if isinstance(value, list) else changed

    keys = list(items)
    for key in dict.fromkeys([keys[0], keys[-1]]):
        yield f"the item `{key}` of {place} is missing", rebuilt({each: items[each] for each in keys if each != key})
        for change, inner in _with_an_item_missing(items[key], f"`{key}`", depth - 1):
            yield change, rebuilt(items | {key: inner})


def _is_table(file: WrittenFile) -> bool:
    return file.path.endswith((".csv", ".tsv"))
