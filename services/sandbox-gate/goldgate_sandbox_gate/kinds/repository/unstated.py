"""Finds the names and the messages that the tests share with gold, and that a solver has no way to know."""

import difflib
import re
import shlex
from collections.abc import Iterator, Sequence

from goldgate_contracts.diffs import changed_lines, lines_of
from goldgate_contracts.evidence import FileChange
from goldgate_contracts.syntax import changed_definitions
from goldgate_contracts.tasks import RepositoryTask
from goldgate_sandbox_gate.kinds.repository.inspecting import inspect_tree
from goldgate_sandbox_gate.running.scripts import Script
from goldgate_sandbox_gate.running.workspace import Workspace

_DECLARATION = re.compile(
    r"\b(?:def|class|func|function|fn|type|struct|enum|interface|const|var)\s+(?:\([^()]*\)\s*)?(\w{3,})"
    r"|^\s*(?:self|this)\.(\w{3,})\s*=[^=]|^(\w{3,})\s*[:=]|\b(?:public|protected)\b[^=(\n]*\s(\w{3,})\(",
    re.MULTILINE,
)
_STRING = re.compile(r"""(["'`])((?:\\.|(?!\1)[^\\\n])*)\1""")
_TELLS_THE_USER = re.compile(r"raise|throw|panic|warn|err|exception|log|msg|message|print|fail", re.IGNORECASE)
_WORDS = re.compile(r"(?<![\w%{\\])[A-Za-z]+(?:(?:[,:;]? |-)[A-Za-z]+)*(?![\w}])")
_LINES_OF_A_MESSAGE = 4
_MIN_WORDS = 2
_MIN_MESSAGE_LENGTH = 8
_MAX_SEARCHED = 20
_MAX_FOUND = 4


def find_unstated(
    task: RepositoryTask, workspace: Workspace, sources: Sequence[FileChange], tests: Sequence[FileChange]
) -> tuple[str, ...]:
    """A message has a space in it, and a name has none. Only a run without one shows that the tests demand it."""
    shared = shared_wording(task.statement, sources, tests)[:_MAX_SEARCHED]
    if not shared:
        return ()
    searches = (
        f"LC_ALL=C grep -rqsIwF --exclude-dir=.git -e {shlex.quote(text)} . || echo absent {number}"
        for number, text in enumerate(shared)
    )
    output = inspect_tree(workspace, Script.begin(task), "\n".join(searches)).output
    return tuple(shared[int(number)] for number in re.findall(r"^absent (\d+)$", output, re.MULTILINE))[:_MAX_FOUND]


def shared_wording(statement: str, sources: Sequence[FileChange], tests: Sequence[FileChange]) -> list[str]:
    """Return the wording that gold brings in and the new tests use, and that the statement does not give."""
    new_tests = "".join(line for test in tests for line in _added(test))
    tested_words = set(re.findall(r"\w+", new_tests)) - set(re.findall(r"\w+", statement))
    names = [name for source in sources for name in _declared(source) if name in tested_words]
    tested_strings = list(dict.fromkeys(text for _, text in _STRING.findall(new_tests) if " " in text))
    said = _plain(statement)
    pieces = [
        piece
        for source in sources
        for message in _messages(source)
        if (piece := max((_common_words(message, text) for text in tested_strings), key=len, default=""))
        and _plain(piece) not in said
    ]
    return list(dict.fromkeys([*pieces, *(name for name in names if not name.startswith("__"))]))


def _added(file: FileChange) -> list[str]:
    lines = lines_of(file.after or "")
    return [lines[at - 1] for at in sorted(changed_lines(file.before or "", file.after or "")) if at <= len(lines)]


def _declared(source: FileChange) -> Iterator[str]:
    yield from (name for names in _DECLARATION.findall("".join(_added(source))) for name in names if name)
    for _, function in changed_definitions(source.before, source.after):
        if function:
            yield from (parameter.arg for parameter in (*function.args.args, *function.args.kwonlyargs))


def _messages(source: FileChange) -> Iterator[str]:
    """Yield the runs of words in the new strings that stand in or just after a line that tells the user something."""
    lines = lines_of(source.after or "")
    for at in sorted(changed_lines(source.before or "", source.after or "")):
        if at <= len(lines) and _TELLS_THE_USER.search("".join(lines[max(at - _LINES_OF_A_MESSAGE, 0) : at])):
            yield from (words for _, text in _STRING.findall(lines[at - 1]) for words in _WORDS.findall(text))


def _common_words(message: str, tested: str) -> str:
    """Return the longest run of the message's words that the tested string holds too, if it is long enough to tell."""
    words = list(re.finditer("[A-Za-z]+", message))
    matcher = difflib.SequenceMatcher(None, [word[0] for word in words], re.findall("[A-Za-z]+", tested), False)
    start, _, size = matcher.find_longest_match()
    piece = message[words[start].start() : words[start + size - 1].end()] if size >= _MIN_WORDS else ""
    return piece if len(piece) >= _MIN_MESSAGE_LENGTH and " " in piece else ""


def _plain(text: str) -> str:
    return " ".join(re.findall("[a-z]+", text.lower()))
