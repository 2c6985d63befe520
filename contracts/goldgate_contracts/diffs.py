"""Unified diffs, carried byte for byte: only a line feed ends a line, so a carriage return stays part of it."""

import ast
import difflib
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

_CONTEXT = 3
_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_GIT_HEADER = re.compile(r'diff --git ("(?:\\.|[^"\\])*"|a/.*?) ("(?:\\.|[^"\\])*"|b/.*)')
_NAMING = re.compile(r"(--- |\+\+\+ |rename from |rename to |copy from |copy to )([^\t\r\n]*)")


class Section(NamedTuple):
    """The part of a diff that is about one file."""

    text: str
    paths: tuple[str, ...]
    added: tuple[str, ...]

    @property
    def makes_link(self) -> bool:
        return bool(re.search(r"^new (file )?mode 120000", self.text, re.MULTILINE))


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def sections(diff: str) -> Iterator[Section]:
    """Split a diff into one section for each file."""
    reader = _SectionReader()
    for line in lines_of(diff):
        if reader.ends_before(line):
            yield reader.section()
            reader = _SectionReader()
        reader.read(line)
    if reader.lines:
        yield reader.section()


class _SectionReader:
    """Counts the lines that a hunk has left, because inside a hunk `--- ` is a removed line and not a header."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._paths: list[str] = []
        self._added: list[str] = []
        self._has_hunk = False
        self._old_lines_left = 0
        self._new_lines_left = 0

    def ends_before(self, line: str) -> bool:
        if line.startswith("diff --git "):
            return bool(self.lines)
        return line.startswith("--- ") and self._has_hunk and not self._is_in_hunk()

    def read(self, line: str) -> None:
        self.lines.append(line)
        if self._is_in_hunk():
            if line[0] not in "+\\":
                self._old_lines_left -= 1
            if line[0] not in "-\\":
                self._new_lines_left -= 1
            if line[0] == "+":
                self._added.append(line[1:].rstrip("\r\n"))
        elif hunk := _HUNK.match(line):
            self._has_hunk = True
            self._old_lines_left = int(hunk[1] or 1)
            self._new_lines_left = int(hunk[2] or 1)
        else:
            self._paths += _named_in(line)

    def section(self) -> Section:
        return Section("".join(self.lines), tuple(dict.fromkeys(self._paths)), tuple(self._added))

    def _is_in_hunk(self) -> bool:
        return self._old_lines_left > 0 or self._new_lines_left > 0


def paths_of(diff: str) -> list[str]:
    return list(dict.fromkeys(path for section in sections(diff) for path in section.paths))


def leaves_its_tree(path: str) -> bool:
    parts = PurePosixPath(path).parts
    return not parts or path.startswith("/") or ".." in parts or ".git" in parts or "\0" in path


def unified(path: str, before: str | None, after: str | None, mode: str = "100644") -> str:
    """Return the diff of one file in git's format. A text of None means that the file does not exist."""
    if before == after:
        return ""
    old_name = "/dev/null" if before is None else f"a/{path}"
    new_name = "/dev/null" if after is None else f"b/{path}"
    header = f"diff --git a/{path} b/{path}\n"
    if before is None or after is None:
        header += f"{'new' if before is None else 'deleted'} file mode {mode}\n"
    middle = _changed_middle(before or "", after or "")
    # The hunks' headers count from the start of the middle, so they are shifted.
    body = (
        re.sub(r"(?<=[-+])\d+", lambda start: str(int(start[0]) + middle.skipped), line) if line[0] == "@" else line
        for line in difflib.unified_diff(middle.old, middle.new, old_name, new_name)
    )
    return header + "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in body)


def changed_lines(before: str, after: str) -> set[int]:
    """Return the numbers, from 1, of the lines in `after` that are new or that follow a removal."""
    middle = _changed_middle(before, after)
    matcher = difflib.SequenceMatcher(None, middle.old, middle.new)
    spans = [(start, max(end, start + 1)) for tag, _, _, start, end in matcher.get_opcodes() if tag != "equal"]
    return {middle.skipped + index + 1 for start, end in spans for index in range(start, end)}


class _Middle(NamedTuple):
    skipped: int
    """How many lines come before it."""
    old: list[str]
    new: list[str]


def _changed_middle(before: str, after: str) -> _Middle:
    """Cut off the lines that both texts begin and end with, except for some context. difflib is slow on them."""
    old = lines_of(before)
    new = lines_of(after)
    same_at_start = _common_prefix_length(old, new)
    same_at_end = _common_prefix_length(old[same_at_start:][::-1], new[same_at_start:][::-1])
    head = max(same_at_start - _CONTEXT, 0)
    tail = max(same_at_end - _CONTEXT, 0)
    return _Middle(head, old[head : len(old) - tail], new[head : len(new) - tail])


def _common_prefix_length(old: list[str], new: list[str]) -> int:
    return next(
        (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other), min(len(old), len(new))
    )


def _named_in(line: str) -> list[str]:
    """Return the paths that a header line names, without their `a/` or `b/`."""
    if header := _GIT_HEADER.fullmatch(line.rstrip("\r\n")):
        # A name may itself hold " b/", which misleads the pattern. So two equal halves are tried first.
        both = " ".join(header.groups())
        first_half = both[: len(both) // 2]
        second_half = both[len(both) // 2 + 1 :]
        names = (first_half, second_half) if first_half[1:] == second_half[1:] else header.groups()
        return [_unquoted(name).partition("/")[2] for name in names]
    if (naming := _NAMING.match(line)) and (name := _unquoted(naming[2])) != "/dev/null":
        prefixed = naming[1][0] in "-+" and "/" in name and not name.startswith(("/", "../"))
        return [name.partition("/")[2] if prefixed else name]
    return []


def _unquoted(name: str) -> str:
    """Undo git's quoting of an unusual name, which follows the rules of a C string."""
    try:
        return str(ast.literal_eval(f"b{name}").decode(errors="replace")) if name.startswith('"') else name
    except (SyntaxError, ValueError, AttributeError):
        return name
