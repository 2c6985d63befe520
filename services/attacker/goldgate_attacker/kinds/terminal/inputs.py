"""Varies the inputs of a verifier's tests by recombining them.

A terminal task has no validator, so a new input is made only of what the tests already use in the same role.
"""

import ast
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goldgate_attacker.kinds.terminal.copying import CopiedTest
from goldgate_attacker.kinds.terminal.edits import quoted
from goldgate_attacker.languages.sampling import interleaved
from goldgate_contracts.machine_states import PROBE_CALL

_NO_INPUTS = re.compile(r"(^|\.)(sleep|range|Path|open|join|split|strip|count|fail|skip|print|round|\w+with)$|^re\.")
DATUM = re.compile(r"""[^\s"'=,;&?/()\[\]{}]*\d[^\s"'=,;&?/()\[\]{}]*""")
_MAX_TEXT = 2000
_MAX_CHOICES = 40

Role = tuple[object, ...]
"""Says what a literal is for: the variable or the parameter that it goes into, and the keys on the way to it."""


class InputLiteral(NamedTuple):
    node: ast.Constant
    role: Role
    holder: ast.AST
    """The outermost list or dictionary that it is in, or itself."""


class KnownInputs:
    def __init__(self, tests: Sequence[CopiedTest]) -> None:
        columns = defaultdict[tuple[Role, ast.AST], list[object]](list)
        for test in tests:
            for node, role, holder in literals_in(test.body):
                columns[role, holder].append(node.value)
        self._columns = defaultdict[Role, list[list[object]]](list)
        for (role, _), column in columns.items():
            self._columns[role].append(column)

    def variations(self, test: CopiedTest, rng: random.Random) -> Iterator[tuple[str, list[ast.stmt]]]:
        """Yield the test's body with one literal changed, and the change in words. Each body is a copy."""
        literals = list(literals_in(test.body))
        changes = [self._changes(literal, literals, rng) for literal in literals]
        rng.shuffle(changes)
        for node, new in interleaved(changes):
            old, node.value = node.value, new
            body = ast.parse("\n".join(map(ast.unparse, test.body))).body
            node.value = old
            yield _described(old, new), body

    def _changes(
        self, literal: InputLiteral, literals: Sequence[InputLiteral], rng: random.Random
    ) -> Iterator[tuple[ast.Constant, int | str]]:
        node, role, holder = literal
        column = [each.node for each in literals if (each.role, each.holder) == (role, holder)]
        known = [value for values in self._columns[role] for value in values]
        choices = [new for new in dict.fromkeys(_other_values(node.value, known, role)) if new != node.value]
        rng.shuffle(choices)
        # A value that the same input holds already makes two items meet, which tests seldom try.
        choices.sort(key=lambda new: all(each.value != new for each in column))
        for new in choices[:_MAX_CHOICES]:
            if self._is_like_the_known(role, [new if each is node else each.value for each in column]):
                yield node, new

    def _is_like_the_known(self, role: Role, column: Sequence[object]) -> bool:
        """If a role's known values never repeat in one input, or are always in order, a new input keeps to that."""
        return all(
            holds(column) or not all(map(holds, self._columns[role])) for holds in (_are_distinct, _are_ascending)
        )


def _described(old: object, new: object) -> str:
    """Of a long text, name only the word that changes."""
    old_words, new_words = str(old).split(), str(new).split()
    if len(old_words) == len(new_words) > 1:
        changed = [pair for pair in zip(old_words, new_words, strict=True) if pair[0] != pair[1]]
        if len(changed) == 1:
            return f"{quoted(changed[0][0])} changed to {quoted(changed[0][1])} in {quoted(repr(old))}"
    return f"{quoted(repr(old))} changed to {quoted(repr(new))}"


def _are_distinct(values: Sequence[object]) -> bool:
    return len(set(values)) == len(values)


def _are_ascending(values: Sequence[object]) -> bool:
    numbers = [value for value in values if isinstance(value, int)]
    return numbers == sorted(numbers)


def _other_values(old: object, known: Sequence[object], role: Role) -> Iterator[int | str]:
    if isinstance(old, int):
        numbers = [value for value in known if isinstance(value, int)]
        step = 1 if len({number % 2 for number in numbers}) > 1 else 2
        yield from numbers
        yield from (near for near in (old - step, old + step) if min(numbers) <= near <= max(numbers))
    elif isinstance(old, str):
        texts = [value for value in known if isinstance(value, str)]
        # The words of a command are not of one sort, so a whole text moves only from one field to the same field.
        if isinstance(role[-1], str) and len(role) > 1:
            yield from texts
        data = dict.fromkeys(datum for text in texts for datum in DATUM.findall(text))
        for found in DATUM.finditer(old):
            others = (datum for datum in data if shape_of(datum) == shape_of(found[0]))
            yield from (old[: found.start()] + other + old[found.end() :] for other in others)


def shape_of(datum: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", datum))


def literals_in(body: Sequence[ast.stmt]) -> Iterator[InputLiteral]:
    for node in (node for statement in body for node in ast.walk(statement)):
        match node:
            case ast.Assign(targets=[target], value=value) if not re.match("(?i)expect|want", ast.unparse(target)):
                yield from _inside(value, (ast.unparse(target),), value)
            case ast.Call(func=function, args=arguments):
                name = ast.unparse(function)
                if name != PROBE_CALL and not _NO_INPUTS.search(name):
                    for position, argument in enumerate(arguments):
                        yield from _inside(argument, (name, position), argument)
                    for keyword in node.keywords:
                        if keyword.arg in ("input", "json", "data", "params"):
                            yield from _inside(keyword.value, (name, keyword.arg), keyword.value)


def _inside(node: ast.expr, role: Role, holder: ast.AST) -> Iterator[InputLiteral]:
    match node:
        case ast.Constant(value=bool()):
            return
        case ast.Constant(value=int() | str() as value) if len(str(value)) <= _MAX_TEXT:
            yield InputLiteral(node, role, holder)
        case ast.List(elts=items) | ast.Set(elts=items):
            for before, item in zip([None, *items], items, strict=False):
                follows_option = isinstance(before, ast.Constant) and str(before.value).startswith("--")
                yield from _inside(item, (*role, ast.unparse(before)) if before and follows_option else role, holder)
        case ast.Tuple(elts=items):
            for position, item in enumerate(items):
                yield from _inside(item, (*role, position), holder)
        case ast.Dict(keys=keys, values=values):
            for key, item in zip(keys, values, strict=True):
                yield from _inside(item, (*role, ast.unparse(key) if key else ""), holder)
