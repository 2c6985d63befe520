"""Changes which tests a shell command runs. The command may be a whole script that calls the runner somewhere."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

_WORD = r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\$\([^()]*\)|\\[^\n]|[^\s;|&<>()'"\\])+"""
_TOKEN = re.compile(rf"\\\n|#.*|(?:\d?[<>]+&?|&>)[ \t]*{_WORD}|(?P<end>[;|&\n()])|(?P<word>{_WORD})")
_INSTALLERS = {"install", "add", "echo", "which", "export"}
"""A command with one of these words may name a runner without calling it."""
_TAKES_A_PATH = re.compile(
    r"-[cpo]|--(cov(-config)?|rootdir|confcutdir|basetemp|ignore(-glob)?|deselect|junit-?xml|config|outputFile)"
    r"|-(coverpkg|coverprofile|exec|skip)"
)


class _Runner(NamedTuple):
    call: str
    """A pattern for the last words that start it."""
    name_filter: str
    """A pattern for its option that selects tests by name."""
    either: str
    """What joins two alternatives in that option's value."""


_RUNNERS = (
    _Runner(r"py\.?test(-3)?", "-k", " or "),
    _Runner(r"runtests\.py", "(?!)", ""),
    _Runner("go test", "--?run", "|"),
    _Runner("jest|vitest", "-t|--testNamePattern", "|"),
)


class _Word(NamedTuple):
    start: int
    end: int
    text: str
    """The word without the quotes around it."""


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


class _Filter(NamedTuple):
    start: int
    """Where the option begins."""
    value: _Word
    either: str


@dataclass(frozen=True)
class _Call:
    """One call of the test runner."""

    words: Sequence[_Word]
    selection: Sequence[_Word]
    """The arguments that name files, folders or packages. With none, it runs the whole suite."""
    filters: Sequence[_Filter]
    folder: str

    def named(self) -> list[str]:
        return [posixpath.normpath(posixpath.join(self.folder, word.text)) for word in self.selection]

    def arguments(self, targets: Iterable[str]) -> str:
        return "".join(f" {shlex.quote(self._relative(target))}" for target in targets)

    def _relative(self, target: str) -> str:
        if self.folder == ".":
            return target
        relative = posixpath.relpath(f"/{target}", f"/{self.folder}")
        return f"./{relative}" if target.startswith(".") else relative


@dataclass(frozen=True)
class RunnerCommand:
    """A target is what the runner takes for a test file: its path, its module or its package.

    Where the runner's call cannot be found, as inside `make check`, the command stays as it is.
    """

    text: str
    own_targets: Sequence[str]
    """The targets of the task's own tests, by which the call of an unknown runner is recognised."""
    root: str = ""

    def only(self, targets: Sequence[str]) -> str:
        """Return the command with these targets in place of its own."""
        if not (calls := list(self._calls())):
            return self.text
        *earlier, call = calls
        edits = [_Edit(other.words[0].start, other.words[-1].end, ":") for other in earlier]
        edits += [self._removal(word.start, word.end) for word in call.selection]
        edits += [self._removal(each.start, each.value.end) for each in call.filters if each.value.text[:4] != "not "]
        end = (call.selection or call.words)[-1].end
        return self._edited([*edits, _Edit(end, end, call.arguments(dict.fromkeys(targets)))])

    def also(self, targets: Iterable[str], names: Sequence[str] = ()) -> str:
        """Return the command so that it runs these targets too, and so that no filter leaves out these tests."""
        calls = list(self._calls())
        edits = []
        for each in (each for call in calls for each in call.filters):
            if alternatives := "".join(name + each.either for name in names if name not in each.value.text):
                edits.append(_Edit(each.value.start, each.value.start, shlex.quote(alternatives)))
        missing = [target for target in dict.fromkeys(targets) if not any(_runs(call, target) for call in calls)]
        if calls and missing:
            call = calls[-1]
            # Some versions of pytest run only the single tests when their file is named beside them.
            single_tests = (word for word in call.selection if "::" in word.text)
            edits += [self._removal(word.start, word.end) for word in single_tests if _file_of(word) in missing]
            end = call.selection[-1].end
            edits.append(_Edit(end, end, call.arguments(missing)))
        return self._edited(edits)

    def _calls(self) -> Iterator[_Call]:
        commands = list(_simple_commands(self.text))
        calls: list[_Call] = []
        guesses: list[_Call] = []
        folder = "."
        for words in commands:
            if words[0].text == "cd":
                folder = self._folder_after(folder, words[-1].text)
            elif call := self._call_of_known_runner(words, folder):
                calls.append(call)
            else:
                guesses.append(_Call(words, [word for word in words[1:] if self._is_own(word)], (), folder))
        yield from calls or [guess for guess in guesses if guess.selection][-1:]

    def _call_of_known_runner(self, words: Sequence[_Word], folder: str) -> _Call | None:
        for count in range(1, len(words) + 1):
            if words[count - 1].text in _INSTALLERS:
                return None
            so_far = " ".join(word.text for word in words[:count])
            for runner in _RUNNERS:
                if re.search(rf"(?<!--with)(^|[ /])({runner.call})$", so_far):
                    return self._call(runner, words, count, folder)
        return None

    def _call(self, runner: _Runner, words: Sequence[_Word], first_argument: int, folder: str) -> _Call:
        selection, filters = [], []
        for before, word in zip(words[first_argument - 1 :], words[first_argument:], strict=False):
            if re.fullmatch(runner.name_filter, before.text):
                filters.append(_Filter(before.start, word, runner.either))
            elif option := re.match(rf"({runner.name_filter})=", word.text):
                value = _Word(word.start + option.end(), word.end, word.text[option.end() :].strip("'\""))
                filters.append(_Filter(word.start, value, runner.either))
            elif not _TAKES_A_PATH.fullmatch(before.text) and self._selects(word):
                selection.append(word)
        return _Call(words, selection, filters, folder)

    def _selects(self, word: _Word) -> bool:
        looks_like_a_path = re.match(r"(?!-)[^=$]*(/|::|\.py$)|\.$", word.text) or self._is_own(word)
        return bool(looks_like_a_path) or any(target.startswith(f"{word.text}/") for target in self.own_targets)

    def _is_own(self, word: _Word) -> bool:
        return _file_of(word) in self.own_targets

    def _folder_after(self, folder: str, destination: str) -> str:
        if destination.startswith(("/", "$")):
            return destination.removeprefix(f"{self.root}/") if destination.startswith(f"{self.root}/") else "."
        return posixpath.normpath(posixpath.join(folder, destination))

    def _removal(self, start: int, end: int) -> _Edit:
        return _Edit(len(self.text[:start].rstrip(" \t")), end, "")

    def _edited(self, edits: Iterable[_Edit]) -> str:
        text = self.text
        for start, end, replacement in sorted(edits, reverse=True):
            text = text[:start] + replacement + text[end:]
        return text


def _simple_commands(text: str) -> Iterator[list[_Word]]:
    """Yield the words of each command in a list or a pipeline, without its redirections."""
    words: list[_Word] = []
    for token in _TOKEN.finditer(f"{text}\n"):
        if token["word"]:
            words.append(_Word(token.start(), token.end(), token["word"].strip("'\"")))
        elif token["end"] and words:
            yield words
            words = []


def _file_of(word: _Word) -> str:
    return word.text.removeprefix("./").split("::")[0]


def _runs(call: _Call, target: str) -> bool:
    """Say whether a call runs a target already. Go's targets begin with a dot, and only `...` takes in subfolders."""
    path = posixpath.normpath(target.split("::")[0])
    for named in call.named() or [call.folder]:
        reaches_below = named.endswith("...") or not target.startswith(".")
        folder = named.removesuffix("...").rstrip("/") or "."
        if folder in (path, target) or (reaches_below and (folder == "." or path.startswith(f"{folder}/"))):
            return True
    return not call.selection
