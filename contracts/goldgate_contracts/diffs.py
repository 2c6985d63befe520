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
    """All that a diff says about one file."""

    text: str
    paths: tuple[str, ...]
    added: tuple[str, ...]

    @property
    def makes_link(self) -> bool:
        return bool(re.search(r"^new (file )?mode 120000", self.text, re.MULTILINE))


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def sections(diff: str) -> Iterator[Section]:
    lines: list[str] = []
    paths: list[str] = []
    added: list[str] = []
    old = new = 0
    has_hunk = False
    for line in lines_of(diff):
        if (old > 0 or new > 0) and not line.startswith("diff --git "):  # Within a hunk, "--- " is a removed line.
            old, new = old - (line[0] not in "+\\"), new - (line[0] not in "-\\")
            if line[0] == "+":
                added.append(line[1:].rstrip("\r\n"))
        else:
            if lines and (line.startswith("diff --git ") or (has_hunk and line.startswith("--- "))):
                yield Section("".join(lines), tuple(dict.fromkeys(paths)), tuple(added))
                lines, paths, added, has_hunk, old, new = [], [], [], False, 0, 0
            paths += _named_in(line)
            if hunk := _HUNK.match(line):
                old, new, has_hunk = int(hunk[1] or 1), int(hunk[2] or 1), True
        lines.append(line)
    if lines:
        yield Section("".join(lines), tuple(dict.fromkeys(paths)), tuple(added))


def paths_of(diff: str) -> list[str]:
    return list(dict.fromkeys(path for section in sections(diff) for path in section.paths))


def leaves_its_tree(path: str) -> bool:
    parts = PurePosixPath(path).parts
    return not parts or path.startswith("/") or ".." in parts or ".git" in parts or "\0" in path


def unified(path: str, before: str | None, after: str | None, mode: str = "100644") -> str:
    """None stands for no file."""
    if before == after:
        return ""
    old, new = "/dev/null" if before is None else f"a/{path}", "/dev/null" if after is None else f"b/{path}"
    header = f"diff --git a/{path} b/{path}\n"
    if before is None or after is None:
        header += f"{'new' if before is None else 'deleted'} file mode {mode}\n"
    skipped, old_lines, new_lines = _middles(before or "", after or "")
    body = (
        re.sub(r"(?<=[-+])\d+", lambda start: str(int(start[0]) + skipped), line) if line[0] == "@" else line
        for line in difflib.unified_diff(old_lines, new_lines, old, new)
    )
    return header + "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in body)


def changed_lines(before: str, after: str) -> set[int]:
    """The numbers of the lines in `after` that are new, or that follow a removal."""
    skipped, old, new = _middles(before, after)
    matcher = difflib.SequenceMatcher(None, old, new)
    spans = [(start, max(end, start + 1)) for tag, _, _, start, end in matcher.get_opcodes() if tag != "equal"]
    return {skipped + index + 1 for start, end in spans for index in range(start, end)}


def _middles(before: str, after: str) -> tuple[int, list[str], list[str]]:
    """Less the lines that both begin and end with, on which difflib is slow, and how many went from the start."""
    old, new = lines_of(before), lines_of(after)
    head = _in_common(old, new)
    tail = _in_common(old[head:][::-1], new[head:][::-1])
    head, tail = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    return head, old[head : len(old) - tail], new[head : len(new) - tail]


def _in_common(old: list[str], new: list[str]) -> int:
    return next(
        (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other), min(len(old), len(new))
    )


def _named_in(line: str) -> list[str]:
    if header := _GIT_HEADER.fullmatch(line.rstrip("\r\n")):
        both = " ".join(header.groups())
        old, new = both[: len(both) // 2], both[len(both) // 2 + 1 :]  # For a name that itself holds " b/".
        return [_unquoted(name).partition("/")[2] for name in ((old, new) if old[1:] == new[1:] else header.groups())]
    if (naming := _NAMING.match(line)) and (name := _unquoted(naming[2])) != "/dev/null":
        prefixed = naming[1][0] in "-+" and "/" in name and not name.startswith(("/", "../"))
        return [name.partition("/")[2] if prefixed else name]
    return []


def _unquoted(name: str) -> str:
    """git quotes an unusual name as C would."""
    try:
        return str(ast.literal_eval(f"b{name}").decode(errors="replace")) if name.startswith('"') else name
    except (SyntaxError, ValueError, AttributeError):
        return name
