"""Printing that keeps users' text as text: no markup, and no character that could drive the terminal."""

import os
import re
import shlex
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from goldgate_contracts.diffs import Section, sections
from goldgate_contracts.tasks import SOLUTION_FILE

Part = str | tuple[str, str]
"""Text, or text and its style."""

VERDICT_STYLES = {"keep": "green", "review": "yellow", "fix": "red", "drop": "magenta", "unverifiable": "blue"}


def harmless(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text.expandtabs(4))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Screen(NamedTuple):
    console: Console
    options: tuple[str, ...] = ()
    """What a suggested command needs to find the same log."""

    def line(self, *parts: Part) -> None:
        styled = [(part, "") if isinstance(part, str) else part for part in parts]
        self.console.print(Text.assemble(*((harmless(text), style) for text, style in styled)), soft_wrap=True)

    def heading(self, text: str) -> None:
        self.line()
        self.line((text, "bold"))

    def paragraph(self, text: str) -> None:
        for line in textwrap.wrap(harmless(text), min(self.console.width, 120) - 2, break_on_hyphens=False):
            self.line("  ", line)

    def block(self, text: str, indent: str = "    ") -> None:
        for line in text.strip("\n").split("\n"):
            self.line(indent, line)

    def diff(self, diff: str, context: int, most: int | None = None) -> None:
        lines = [line for section in sections(diff) for line in _compact(section, context)]
        for line in lines[:most]:
            self.line("    ", (line, {"+": "red", "-": "green"}.get(line[0], "dim")))
        if most and len(lines) > most:
            self.line((f"    … {counted(len(lines) - most, 'more line')}", "dim"))

    def command(self, name: str, *arguments: str) -> str:
        """`name` may have options in it."""
        separator = ["--"] * any(argument.startswith("-") for argument in arguments)
        program = os.environ.get("GOLDGATE_COMMAND", "goldgate")
        return shlex.join([program, *name.split(), *self.options, *separator, *arguments])


def _compact(section: Section, context: int) -> Iterator[str]:
    """The changed lines and a few around them, less the indentation that they share."""
    if section.paths != (SOLUTION_FILE,):
        yield f"  {' → '.join(section.paths)}"
    lines = [
        line.expandtabs(4).rstrip()
        for line in re.sub(r"(?s)\A.*?(^@@|\Z)", r"\1", section.text, flags=re.M).split("\n")
    ]
    changed = {
        at + near for at, line in enumerate(lines) if line[:1] in ("+", "-") for near in range(-context, context + 1)
    }
    shown = [(at, line) for at, line in enumerate(lines) if at in changed and line[1:].strip() and line[0] in "+- "]
    margin = min((len(line) - 1 - len(line[1:].lstrip()) for _, line in shown), default=0)
    for (before, _), (at, line) in zip([*shown[:1], *shown], shown, strict=False):
        if any(skipped[1:].strip() for skipped in lines[before + 1 : at]):
            yield "  ⋮"
        yield f"{line[0]} {line[1 + margin :]}"
