"""Prints users' text as plain text, so that it can neither use markup nor drive the terminal."""

import shlex
import textwrap
from collections.abc import Iterator
from itertools import dropwhile
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from goldgate.presentation.wording import counted, printable
from goldgate_contracts.diffs import Section, sections
from goldgate_contracts.tasks import SOLUTION_FILE

Span = str | tuple[str, str]
"""Text, or text and its style."""

VERDICT_STYLES = {"keep": "green", "review": "yellow", "fix": "red", "drop": "magenta", "unverifiable": "blue"}


class Screen(NamedTuple):
    console: Console
    program: str = "goldgate"
    data_dir_options: tuple[str, ...] = ()
    """The options that a suggested command needs to find the same log."""

    def line(self, *spans: Span) -> None:
        styled = [(span, "") if isinstance(span, str) else span for span in spans]
        self.console.print(Text.assemble(*((printable(text), style) for text, style in styled)), soft_wrap=True)

    def heading(self, text: str) -> None:
        self.line()
        self.line((text, "bold"))

    def paragraph(self, text: str) -> None:
        for line in textwrap.wrap(printable(text), min(self.console.width, 120) - 2, break_on_hyphens=False):
            self.line("  ", line)

    def block(self, text: str, indent: str = "    ") -> None:
        for line in text.strip("\n").split("\n"):
            self.line(indent, line)

    def diff(self, diff: str, context: int, max_lines: int, is_fix: bool = False) -> None:
        """Print the wrong side in red. That is the new side, unless the diff is a fix."""
        styles = {"+": "green", "-": "red"} if is_fix else {"+": "red", "-": "green"}
        lines = [line for section in sections(diff) for line in _compact_diff(section, context)]
        for line in lines[:max_lines]:
            self.line("    ", (line, styles.get(line[0], "dim")))
        if len(lines) > max_lines:
            self.line((f"    … {counted(len(lines) - max_lines, 'more line')}", "dim"))

    def suggest(self, label: str, command: str) -> None:
        self.line(label, (command, "cyan"))

    def command(self, name: str, *arguments: str) -> str:
        """Return a command line that the user can paste. `name` may include fixed options."""
        words = [self.program, *name.split(), *self.data_dir_options]
        if any(argument.startswith("-") for argument in arguments):
            words.append("--")
        return shlex.join([*words, *arguments])


def _compact_diff(section: Section, context: int) -> Iterator[str]:
    """Yield the changed lines and `context` lines around them, without the indentation that they share."""
    if section.paths != (SOLUTION_FILE,):
        yield f"  {' → '.join(section.paths)}"
    hunks = dropwhile(lambda line: not line.startswith("@@"), section.text.split("\n"))
    lines = [line.expandtabs(4).rstrip() for line in hunks]
    changed = [index for index, line in enumerate(lines) if line.startswith(("+", "-"))]
    near_a_change = {index + offset for index in changed for offset in range(-context, context + 1)}
    shown = {
        index: line
        for index, line in enumerate(lines)
        if index in near_a_change and line[1:].strip() and line[0] in "+- "
    }
    margin = min((len(line[1:]) - len(line[1:].lstrip()) for line in shown.values()), default=0)
    previous = min(shown, default=0)
    for index, line in shown.items():
        if any(skipped[1:].strip() for skipped in lines[previous + 1 : index]):
            yield "  ⋮"
        yield f"{line[0]} {line[1 + margin :]}"
        previous = index
