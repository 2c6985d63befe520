"""Sorts a program task's tests: those that its solver is shown, and those that its input's structure is read from."""

import re
from collections.abc import Sequence

from goldgate_contracts.tasks import ProgramTask, ProgramTest

_MAX_GAP = 60
"""How many characters, such as a heading, may stand between an example's input and its output."""
_MAX_KNOWN = 200
_MAX_KNOWN_CHARACTERS = 500_000


def spaced(text: str) -> str:
    """Return the text's tokens with one space between them, so that texts which differ only in spacing are equal."""
    return " ".join(text.split())


def shown_tests(task: ProgramTask) -> tuple[ProgramTest, ...]:
    """Return the row's examples, and the tests whose input and output both stand in the statement."""
    statement = f" {spaced(task.statement.replace('`', ' '))} "

    def is_quoted(test: ProgramTest) -> bool:
        if len(test.input) > 2 * len(task.statement) or f" {spaced(test.input)} " not in statement:
            return False
        given, expected = re.escape(spaced(test.input)), re.escape(spaced(test.output))
        return re.search(f" {given}(?: .{{0,{_MAX_GAP}}})? {expected} ", statement) is not None

    return tuple(dict.fromkeys([*task.examples, *filter(is_quoted, task.tests)]))


def known_inputs(tests: Sequence[ProgramTest]) -> tuple[str, ...]:
    """Return the distinct inputs, the shortest first, as far as they can be read quickly."""
    known: list[str] = []
    room = _MAX_KNOWN_CHARACTERS
    for text in sorted({test.input for test in tests}, key=lambda text: (len(text), text))[:_MAX_KNOWN]:
        room -= len(text)
        if room < 0 and known:
            break
        known.append(text)
    return tuple(known)
