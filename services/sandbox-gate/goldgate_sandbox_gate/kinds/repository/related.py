"""Finds the test files that are likeliest to reach a change, from the names and the paths that they share with it."""

import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from goldgate_contracts.evidence import FileChange
from goldgate_contracts.syntax import changed_definitions
from goldgate_sandbox_gate.graders.tree import TreeGrader
from goldgate_sandbox_gate.kinds.repository.inspecting import inspect_tree
from goldgate_sandbox_gate.running.scripts import Script
from goldgate_sandbox_gate.running.workspace import Workspace

_MAX_NAMES_SEARCHED = 40
_SKIPPED_FOLDERS = (".git", "node_modules", "vendor", "site-packages", "target")
_TEST_FILE = re.compile(
    r"(^|/)(test[^/]*\.py|[^/]*_tests?\.py|[^/]*_test\.go|[^/]*Tests?\.java|tests/[^/]*\.rs"
    r"|([^/]*\.(test|spec)|__tests__/[^/]*)\.[cm]?[jt]sx?)$"
)
_DEFINES_A_TEST = r"def test|^func Test|@Test|void test|#\[(\w+::)?test\]|\b(it|test)(\.\w+)?\("
# These are the weights of the clues. Each is divided among the files that share it.
_NAMES_THE_CHANGE = 2.0
_RESEMBLES_ITS_PATH = 1.0
_RESEMBLES_A_CALLER = 1.0


class TreeIndex(NamedTuple):
    tests: Collection[str]
    """The test files, but for the task's own."""
    mentions: Mapping[str, Collection[str]]
    """The files that hold each name that was searched for."""

    def related_to(self, changes: Sequence[FileChange]) -> list[str]:
        """Return every test file, the likeliest first. Rare clues count the most."""
        scores = dict.fromkeys(self.tests, 0.0)

        def count(paths: Collection[str], weight: float) -> None:
            tests = [path for path in paths if path in scores]
            for path in tests:
                scores[path] += weight / len(tests) ** 0.5

        by_word = defaultdict[str, list[str]](list)
        for path in self.tests:
            for word in _words(path):
                by_word[word].append(path)
        own_words = {word for change in changes for word in _words(change.path)}
        for word in sorted(own_words):
            count(by_word[word], _RESEMBLES_ITS_PATH)
        for folder in sorted({PurePosixPath(change.path).parent for change in changes}):
            count([path for path in self.tests if PurePosixPath(path).parent == folder], _RESEMBLES_ITS_PATH)
        for name in _changed_names(changes):
            holders = self.mentions.get(name, ())
            count(holders, _NAMES_THE_CHANGE)
            callers = [path for path in holders if not is_test_file(path)]
            for word in sorted({word for path in callers for word in _words(path)} - own_words):
                count(by_word[word], _RESEMBLES_A_CALLER / len(callers))
        return sorted(scores, key=lambda path: (-scores[path], path))


def index_tree(grader: TreeGrader, workspace: Workspace, changes: Sequence[FileChange]) -> TreeIndex:
    """Only files in the languages of the changes are searched."""
    suffixes = sorted({PurePosixPath(change.path).suffix for change in changes} - {""})
    if not suffixes:
        return TreeIndex((), {})
    options = [*(f"--include=*{suffix}" for suffix in suffixes), *(f"--exclude-dir={at}" for at in _SKIPPED_FOLDERS)]
    grep = f"LC_ALL=C grep -rs {shlex.join(options)}"
    # A line of output is a path, with a colon and the name that it holds if it is from the second search.
    searches = [f"{grep} -lE {shlex.quote(_DEFINES_A_TEST)} ."]
    if names := _changed_names(changes)[:_MAX_NAMES_SEARCHED]:
        searches.append(f"{grep} -owF {' '.join(f'-e {shlex.quote(name)}' for name in names)} . | sort -u")
    output = inspect_tree(workspace, Script.begin(grader.task), "; ".join(searches)).output
    mentions = defaultdict[str, list[str]](list)
    for path, name in re.findall(r"^\./([^:\n]+):?(.*)$", output, re.MULTILINE):
        mentions[name].append(path)
    tests = set(filter(is_test_file, mentions.pop("", []))) - set(grader.test_paths())
    return TreeIndex(sorted(tests), mentions)


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def _changed_names(changes: Sequence[FileChange]) -> list[str]:
    names = (
        name
        for change in changes
        for owner, function in changed_definitions(change.before, change.after)
        for name in (owner, function.name if function else "")
    )
    return [name for name in dict.fromkeys(names) if len(name) > 3 and not name.startswith("__")]


def _words(path: str) -> set[str]:
    without_suffix = path.removesuffix(PurePosixPath(path).suffix)
    return {word.removesuffix("s") for word in re.findall(r"[a-z]{3,}", without_suffix.lower())} - {"test"}
