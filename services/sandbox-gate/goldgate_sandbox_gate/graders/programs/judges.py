"""The graders that compare all tokens in order, as contest judges do."""

import functools
import re
from collections.abc import Sequence
from itertools import pairwise

from goldgate_sandbox_gate.graders.programs.grader import ProgramGrader, number, tokens_match

_TOKEN = re.compile(r"\S+")
_CODE_CONTESTS_TOLERANCE = 1e-5


class TokensGrader(ProgramGrader):
    """The plain row's grader. Its only leniency is what the row states, so hardening narrows nothing."""

    uses_stated_limit = True
    uses_checker = True

    def matches(self, output: str, expected: str) -> bool:
        return tokens_match(output, expected, self.is_same_answer)

    def is_same_answer(self, token: str, expected: str) -> bool:
        return bool(self.tolerance) and _is_within(token, expected, self.tolerance, self.tolerance)


class KattisGrader(TokensGrader):
    """Follows `default_validator.cc` of Kattis's problemtools."""

    @property
    def checker_arguments(self) -> Sequence[str]:
        return self.flags

    def matches(self, output: str, expected: str) -> bool:
        if "space_change_sensitive" in self.flags and _TOKEN.split(output) != _TOKEN.split(expected):
            return False
        return super().matches(output, expected)

    def is_same_answer(self, token: str, expected: str) -> bool:
        absolute, relative = self._tolerances
        if max(absolute, relative) >= 0 and number(expected) is not None:
            return _is_within(token, expected, absolute, relative)
        return "case_sensitive" not in self.flags and _ascii_lower(token) == _ascii_lower(expected)

    @functools.cached_property
    def _tolerances(self) -> tuple[float, float]:
        """The absolute and the relative one, each negative if it is not set."""
        absolute = relative = self.tolerance or -1
        stated = [(flag, value) for flag, word in pairwise(self.flags) if (value := number(word)) is not None]
        if stated:
            absolute = relative = -1
        for flag, value in stated:
            if flag in ("float_tolerance", "float_absolute_tolerance"):
                absolute = value
            if flag in ("float_tolerance", "float_relative_tolerance"):
                relative = value
        return absolute, relative


class CodeContestsGrader(ProgramGrader):
    """Follows `tester_sandboxer.cc`. It reads integers as doubles too, so it cannot tell long ones apart."""

    default_seconds = 10
    uses_stated_limit = True

    def matches(self, output: str, expected: str) -> bool:
        def is_same(token: str, expected: str) -> bool:
            found, wanted = number(token), number(expected)
            if found is None or wanted is None:
                return _ascii_lower(token) == _ascii_lower(expected)
            return abs(found - wanted) < _CODE_CONTESTS_TOLERANCE

        return tokens_match(output, expected, is_same)

    def is_same_answer(self, token: str, expected: str) -> bool:
        return _ascii_lower(token) == _ascii_lower(expected) or super().is_same_answer(token, expected)


def _is_within(token: str, expected: str, absolute: float, relative: float) -> bool:
    found, wanted = number(token), number(expected)
    if found is None or wanted is None:
        return False
    return abs(found - wanted) <= max(absolute, relative * abs(wanted))


def _ascii_lower(token: str) -> bytes:
    return token.encode(errors="replace").lower()
