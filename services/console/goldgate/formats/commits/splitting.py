"""Splits the files that a commit changes into its fix and its tests, and its message from its trailers."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from goldgate_infra.errors import GoldgateError

_TEST_FILE = re.compile(
    r"test_.*\.py|.*_tests?\.py|tests\.py|conftest\.py|.*_test\.go|.*\.(test|spec)\.[cm]?[jt]sx?|.*\.snap"
)
_TEST_FOLDER = re.compile(
    r"(^|/)(tests|testdata|test[_-]\w+|\w+[_-]tests|__tests__|__mocks__|__snapshots__|src/test)/"
    r"|^(test|testing|testsuite|spec)/"
)
"""Deeper down, `test` and `testing` are as often a project's own code, such as `django/test` and `numpy/testing`."""
_NOT_CODE = re.compile(
    r".*\.(md|rst|adoc)|(docs?|\.github|changelog\.d|changes|news(fragments)?)/.*"
    r"|(CHANGE|HISTORY|NEWS|README|AUTHORS|CONTRIBUTORS|LICENSE)[A-Z]*(\.txt)?"
)
_TRAILER = re.compile(r"([\w-]+-(by|on|id)|Cc):.*|\(cherry picked from commit \w+\)|git-svn-id:.*", re.IGNORECASE)
_PATHS_NAMED = 5


class Split(NamedTuple):
    fix: list[str]
    tests: list[str]


def split_paths(paths: Sequence[str], as_tests: Sequence[str], as_fix: Sequence[str]) -> Split:
    """`as_tests` and `as_fix` are the owner's patterns, which go before the conventions."""
    if not paths:
        raise GoldgateError("The commit changes no file.")
    for option, patterns in ("--tests", as_tests), ("--fix", as_fix):
        if unused := next((each for each in patterns if not any(_matches(path, [each]) for path in paths)), None):
            raise GoldgateError(f"{option} {unused!r} matches none of the files that it changes: {_named(paths)}.")
    tests = [path for path in paths if not _matches(path, as_fix) and (_matches(path, as_tests) or _is_a_test(path))]
    fix = [path for path in paths if path not in tests]
    if not tests:
        raise GoldgateError(
            f"The commit changes no test, so nothing would show its fix. It changes {_named(fix)}. "
            "If one of those holds tests, name it with --tests."
        )
    if all(_NOT_CODE.fullmatch(path) and not _matches(path, as_fix) for path in fix):
        raise GoldgateError(
            f"The commit has no fix: it changes only tests{' and documents' if fix else ''}, namely {_named(paths)}. "
            "If one of those is the fix, name it with --fix."
        )
    return Split(fix, tests)


def statement_in(message: str) -> str:
    return "\n".join(line for line in message.split("\n") if not _TRAILER.fullmatch(line.strip())).strip()


def _is_a_test(path: str) -> bool:
    return bool(_TEST_FOLDER.search(path) or _TEST_FILE.fullmatch(path.rpartition("/")[2]))


def _matches(path: str, patterns: Sequence[str]) -> bool:
    """A pattern that matches a folder matches all that is in it."""
    names = (pattern.removeprefix("./").rstrip("/") for pattern in patterns)
    return any(fnmatchcase(path, name) or fnmatchcase(path, f"{name}/*") for name in names)


def _named(paths: Sequence[str]) -> str:
    return ", ".join(paths[:_PATHS_NAMED]) + (", and others" if len(paths) > _PATHS_NAMED else "")
