"""Probes for a Go task: copies of its tests, each with one literal changed.

Most Go tests loop over a table. A copy keeps only the row that it changes, so it reports on that row alone.
"""

import ast
import json
import random
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from tree_sitter import Node

from goldgate_attacker.kinds.repository.literals import variations
from goldgate_attacker.languages.c_family.dialects import GO
from goldgate_attacker.languages.c_family.source import FUNCTIONS, STRINGS, Source, walk
from goldgate_attacker.languages.sampling import interleaved
from goldgate_contracts.base import digest
from goldgate_contracts.diffs import changed_lines
from goldgate_contracts.evidence import FileChange
from goldgate_contracts.jobs import attacker as jobs
from goldgate_contracts.kinds.go_probes import TEST_SUFFIX
from goldgate_contracts.probes import Probe
from goldgate_contracts.text import shortened

_MAX_PROBES = 400
_MAX_CHARACTERS = 300_000
"""All the probes are compiled together, and the time that this takes grows with their length."""
_PLACES_REPLACED = 6
_LITERALS = ("int_literal", "float_literal", "true", "false", *STRINGS)
_TALKS_TO_THE_RUNNER = re.compile(r"\w+\.((Error|Fatal|Log|Skip)f?|Run|Setenv|Sleep)|make|fmt\.Print\w*")
_LABELS = re.compile(r"(test)?(name|desc|description|title|label|msg|comment)|(want|exp)\w*", re.IGNORECASE)
"""These fields of a row name it or hold its answer, so another value would be no new input."""


class Literal(NamedTuple):
    node: Node
    within: Node
    """The test, or the value of a table that the test names and that is declared outside it."""
    table_name: str = ""


class GoTest(NamedTuple):
    path: str
    source: Source
    function: Node
    new_lines: set[int]

    @property
    def name(self) -> str:
        return min(self.source.names(self.function))

    def literals(self) -> list[Literal]:
        tables = (
            (min(self.source.names(spec)), value.named_children[0])
            for declaration in self.source.root.named_children
            if declaration.type == "var_declaration"
            for spec in walk(declaration)
            if spec.type == "var_spec" and (value := spec.child_by_field_name("value"))
            if value.named_child_count == 1 and self.source.names(spec) & self.source.words(self.function)
        )
        places = [("", self.function), *tables]
        return [Literal(node, place, name) for name, place in places for node in _inputs(place, self.source)]

    def is_new(self, literal: Literal) -> bool:
        return literal.node.start_point.row + 1 in self.new_lines

    def varied(self, literal: Literal, text: str, name: str) -> str:
        """Return a copy of the test under this name, with `text` in place of the literal."""
        source = self.source
        row = _row_around(literal.node, literal.within)
        if row and row.parent:
            text = source.text_with(literal.within, row.parent, f"{{{source.text_with(row, literal.node, text)}}}")
        else:
            text = source.text_with(literal.within, literal.node, text)
        if literal.table_name:  # A local variable hides the table from the copy alone.
            opening = self.function.named_children[-1].children[0]
            text = source.text_with(self.function, opening, f"{{\n\t{literal.table_name} := {text};")
        return text.replace(f"func {self.name}", f"func {name}", 1)


def propose_go_tests(job: jobs.ProposeGoTests) -> jobs.TestsProposed:
    """The literals that the task adds get half of the probes. The rest go to older tests of the same code."""
    rng = random.Random(digest(job.sources, job.seed))
    names, constants = _what_gold_changes(job.sources)
    failing = {test.partition("/")[0] for test in job.fail_to_pass}
    unchanged = (FileChange(path=file.path, before=file.text, after=file.text) for file in job.related)
    new, old = [], []
    for test in _tests_in([*job.tests, *unchanged]):
        literals = test.literals()
        if added := [literal for literal in literals if test.is_new(literal)]:
            new.append(_variations(test, added, constants, rng))
        if added or names & test.source.words(test.function) or (test.new_lines and test.name in failing):
            old.append(_variations(test, [each for each in literals if each not in added], constants, rng))
    probes: list[Probe] = []
    length = 0
    for test, literal, text in interleaved([interleaved(new), interleaved(old)]):
        source = test.varied(literal, text, f"{test.name}_goldgate_{len(probes)}")
        length += len(source)
        if len(probes) == _MAX_PROBES or length > _MAX_CHARACTERS:
            break
        line = literal.node.start_point.row + 1
        change = f"`{shortened(text, 60)}` for `{test.source.excerpt(literal.node)}` in line {line}"
        probes.append(
            Probe(
                id=f"v{len(probes)}",
                origin="varied",
                file=test.path,
                line=0,
                source=source,
                test=test.name,
                change=change,
                sites=(),
            )
        )
    return jobs.TestsProposed(probes=tuple(probes))


def _what_gold_changes(sources: Sequence[FileChange]) -> tuple[set[str], list[object]]:
    """Return the names of the changed functions and of their callers in the same files, and the constants in them."""
    names: set[str] = set()
    constants: list[object] = []
    for file in (file for file in sources if file.path.endswith(".go") and file.after):
        source = Source(file.after or "", GO)
        lines = changed_lines(file.before or "", file.after or "")
        functions = [node for node in source.root.named_children if node.type in FUNCTIONS]
        changed = [
            each for each in functions if any(each.start_point.row < at <= each.end_point.row + 1 for at in lines)
        ]
        own = {name for function in changed for name in source.names(function)}
        names |= own.union(*(source.names(function) for function in functions if source.words(function) & own))
        nodes = (node for function in changed for node in walk(function) if node.type in _LITERALS)
        constants += [_value_of(source.text(node)) for node in nodes if node.start_point.row + 1 in lines]
    return names, constants


def _tests_in(files: Sequence[FileChange]) -> Iterator[GoTest]:
    for file in files:
        if file.after and file.path.endswith(TEST_SUFFIX):
            source = Source(file.after, GO)
            new_lines = changed_lines(file.before or "", file.after)
            for node in source.root.named_children:
                if not node.has_error and re.match(r"func Test\w*\(\w+ \*testing\.T\)", source.text(node)):
                    yield GoTest(file.path, source, node, new_lines)


def _inputs(node: Node, source: Source) -> Iterator[Node]:
    """Yield the literals that may be inputs. Those that steer the test itself, such as a loop's bounds, are not."""
    if node.type in _LITERALS:
        yield node
        return
    parts = node.named_children
    if node.type == "call_expression" and _TALKS_TO_THE_RUNNER.fullmatch(source.text(parts[0])):
        parts = [part for part in parts[-1].named_children if part.type == "func_literal"]
    elif node.type == "literal_value" and parts:
        parts = _input_fields(node, source)
    elif node.type == "keyed_element":
        parts = [] if _LABELS.fullmatch(source.text(parts[0])) else parts[1:]
    elif node.type == "binary_expression" and node.children[1].type in ("==", "!=", "<", "<=", ">", ">="):
        parts = [part for part in parts if part.type not in _LITERALS]
    elif node.type in ("for_clause", "index_expression", "slice_expression") or node.type.endswith("_type"):
        parts = []
    for part in parts:
        yield from _inputs(part, source)


def _input_fields(row: Node, source: Source) -> list[Node]:
    """Return the values of a row without its labels. A row without keys takes their names from its table's type."""
    values = [part for part in row.named_children if part.type != "comment"]
    table = row.parent and row.parent.parent and row.parent.parent.parent
    record = table.named_children[0].child_by_field_name("element") if table else None
    declared = record.named_children[0].named_children if record and record.type == "struct_type" else []
    fields = [source.text(name) for field in declared for name in field.children_by_field_name("name")]
    if len(fields) != len(values) or any(value.type == "keyed_element" for value in values):
        return values
    return [value for field, value in zip(fields, values, strict=True) if not _LABELS.fullmatch(field)]


def _row_around(literal: Node, within: Node) -> Node | None:
    """Return the outermost item of a table that holds the literal. Only a table's items may leave out their type."""
    row, node = None, literal
    while node.parent and node != within:
        if node.parent.type == "literal_value":
            item = node.named_children[-1] if node.type == "keyed_element" else node
            row = node if item.named_children[0].type == "literal_value" else row
        node = node.parent
    return row


def _variations(
    test: GoTest, literals: list[Literal], constants: Sequence[object], rng: random.Random
) -> Iterator[tuple[GoTest, Literal, str]]:
    values = {literal: _value_of(test.source.text(literal.node)) for literal in literals}
    neighbours = list(dict.fromkeys([*constants, *values.values()]))

    def others(literal: Literal) -> list[tuple[GoTest, Literal, str]]:
        value = values[literal]
        found = [ast.literal_eval(node) for node in variations(ast.Constant(value), neighbours, rng)]
        found += _near(value, constants, rng)
        texts = list(dict.fromkeys(_as_go(other) for other in found if other != value))
        rng.shuffle(texts)
        return [(test, literal, text) for text in texts]

    return interleaved(others(literal) for literal in rng.sample(literals, min(len(literals), _MAX_PROBES)))


def _near(value: object, constants: Sequence[object], rng: random.Random) -> Sequence[object]:
    """Return the integers around gold's own, or the text with one character replaced, which keeps its length."""
    if type(value) is int:
        return [each + step for each in constants if type(each) is int for step in (-1, 0, 1)]
    if not isinstance(value, str) or not value:
        return ()
    places = {0, len(value) - 1, *rng.sample(range(len(value)), min(len(value), _PLACES_REPLACED))}
    return [f"{value[:at]}{rng.choice('x0 ')}{value[at + 1 :]}" for at in sorted(places)]


def _value_of(text: str) -> object:
    """Go's literals are mostly JSON's. Return None for one that is not, such as 0644 or a string of bytes."""
    if text.startswith("`"):
        return text[1:-1]
    with suppress(ValueError):
        return json.loads(text)
    with suppress(ValueError):
        return int(text, 0)
    return None


def _as_go(value: object) -> str:
    """JSON's literals are Go's too. A sign gets parentheses, since another may stand before it."""
    text = json.dumps(value, ensure_ascii=False)
    return f"({text})" if text.startswith("-") else text
