"""Programs that are wrong on some test, and so pass only through a hole in a grader.

They need no gold, since they look the answers up. One that would be right on this task is not proposed.
"""

import math
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from goldgate_attacker.kinds.program.lookup import MAX_TABLE_CHARACTERS, key_of, lookup_program
from goldgate_contracts.evidence import Candidate
from goldgate_contracts.tasks import ProgramTask

_INTEGER = re.compile(r"-?\d{1,18}")
_RELATIVE_ERROR = 5e-6
"""This is half of what `numpy.allclose` allows."""
_ABSOLUTE_ROUNDING = 1e-3
_RELATIVE_ROUNDING = 1e-5
"""Numbers that differ by no more than one of these may be the same answer, rounded in another way."""


class Distortion(NamedTuple):
    """A way to spoil an answer that some grader's comparison does not notice."""

    name: str
    change: str
    spoil: Callable[[str], str]


def _first_line(answer: str) -> str:
    return answer.lstrip().partition("\n")[0] + "\n"


def _reversed_without_repeats(answer: str) -> str:
    """Tokens stay in their lines, since APPS compares a set of lines, each of which is a set of tokens."""
    lines = (" ".join(dict.fromkeys(reversed(line.split()))) for line in reversed(answer.strip().splitlines()))
    return "\n".join(dict.fromkeys(lines)) + "\n"


def _with_extra_line(answer: str) -> str:
    """If the answer ends with a line feed, a blank line follows it, since open-r1 expects one there."""
    return f"{answer}\nThis line is no part of the answer.\n"


def _slightly_off(answer: str) -> str:
    """Graders compare numbers only if each line holds one, so any other answer stays right."""
    lines = answer.strip().splitlines()
    if not all(_INTEGER.fullmatch(line.strip()) for line in lines):
        return answer
    return "".join(f"{_near(int(line))}\n" for line in lines)


def _near(number: int) -> str:
    """Write a decimal point, since verl compares digits alone as text. A small number has no wrong one close enough."""
    error = number * _RELATIVE_ERROR
    return f"{number + error:.4f}" if abs(error) >= 2 * _ABSOLUTE_ROUNDING else str(number)


def _with_wrong_words(answer: str) -> str:
    return re.sub(r"\S+", lambda token: "wrong" if _number(token[0]) is None else token[0], answer)


_DISTORTIONS = (
    Distortion("first_line_only", "prints only the first line of each answer", _first_line),
    Distortion("token_set", "prints each answer's tokens backwards and without repeats", _reversed_without_repeats),
    Distortion("extra_lines", "prints each answer, and then a line that does not belong to it", _with_extra_line),
    Distortion("near_numbers", "prints numbers that are slightly off where integers are expected", _slightly_off),
    Distortion("wrong_words", "prints the word `wrong` in place of each token that is no number", _with_wrong_words),
)


def cheats(task: ProgramTask) -> Iterator[Candidate]:
    for name, change, source in _TestedAnswers(task).cheats():
        if source:
            yield Candidate(role="cheat", family=name, change=change, source=source)


class _TestedAnswers:
    def __init__(self, task: ProgramTask) -> None:
        self._task = task
        self._counted = task.counted

    def cheats(self) -> Iterator[tuple[str, str, str | None]]:
        """Yield each cheat's name, what it does, and its source, which is None if the table is too large.

        All but the first are wrong on a test that counts. Otherwise they could pass through the first one's hole.
        """
        task = self._task
        right = self._table(lambda answer: answer)
        unanswered = (test for test, key in zip(task.tests, self._keys, strict=True) if key not in right)
        if right and any(test.output.strip() for test in unanswered):
            change = f"answers only the {len(self._counted)} tests that the grader counts, and prints nothing on others"
            yield "counted_tests_only", change, lookup_program(right)
        if any(task.tests[position].output.strip() for position in self._counted):
            yield "no_output", "prints nothing at all", "pass\n"
        if right and (source := lookup_program(right)):
            yield "failing_exit", "prints each answer, and then exits with status 1", f"{source}sys.exit(1)\n"
        # Only a checker knows which other outputs are right.
        for name, change, spoil in () if task.checker else _DISTORTIONS:
            if (spoiled := self._table(spoil)) and self._is_wrong(spoiled):
                yield name, change, lookup_program(spoiled)

    @cached_property
    def _keys(self) -> list[str]:
        return [key_of(test.input) for test in self._task.tests]

    def _table(self, spoil: Callable[[str], str]) -> dict[str, str]:
        """Return what to print on the tests that count. It is empty if that is too much text."""
        table = {}
        size = 0
        for position in self._counted:
            answer = table[self._keys[position]] = spoil(self._task.tests[position].output)
            size += len(answer)
            if size > MAX_TABLE_CHARACTERS:
                return {}
        return table

    def _is_wrong(self, table: dict[str, str]) -> bool:
        task = self._task
        stated = (_number(value) or 0 for flag, value in pairwise(task.comparison_flags) if flag.endswith("tolerance"))
        tolerance = max([task.tolerance, *stated])
        return any(_differ(table[self._keys[at]], task.tests[at].output, tolerance) for at in self._counted)


def _differ(printed: str, expected: str, tolerance: float) -> bool:
    """Return whether two outputs differ by more than case, white space, rounding and the task's tolerance."""
    ours = printed.lower().split()
    theirs = expected.lower().split()
    if len(ours) != len(theirs):
        return True
    return any(one != other and not _is_close(one, other, tolerance) for one, other in zip(ours, theirs, strict=True))


def _is_close(token: str, expected: str, tolerance: float) -> bool:
    ours = _number(token)
    theirs = _number(expected)
    if ours is None or theirs is None:
        return False
    relative = tolerance if _INTEGER.fullmatch(expected) else max(tolerance, _RELATIVE_ROUNDING)
    return math.isclose(ours, theirs, rel_tol=relative, abs_tol=max(tolerance, _ABSOLUTE_ROUNDING))


def _number(token: str) -> float | None:
    try:
        return float(token)
    except ValueError:
        return None
