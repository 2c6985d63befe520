"""Printing that keeps users' text as text: no markup, and no character that could drive the terminal."""

import difflib
import os
import shlex
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

Part = str | tuple[str, str]
"""Text, or text and its style."""

VERDICT_STYLES = {"keep": "green", "review": "yellow", "fix": "red", "drop": "magenta", "unverifiable": "blue"}


def harmless(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text.expandtabs(4))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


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

    def diff(self, before: str, after: str, context: int, most: int | None = None) -> None:
        lines = list(_diff(before, after, context))
        for line in lines[:most]:
            self.line("    ", (line, {"+": "red", "-": "green"}.get(line[0], "dim")))
        if most and len(lines) > most:
            self.line((f"    … {counted(len(lines) - most, 'more line')}", "dim"))

    def command(self, name: str, argument: str) -> str:
        separator = ["--"] if argument.startswith("-") else []
        return shlex.join([os.environ.get("GOLDGATE_COMMAND", "goldgate"), name, *self.options, *separator, argument])


def _diff(before: str, after: str, context: int) -> Iterator[str]:
    lines = list(difflib.unified_diff(before.split("\n"), after.split("\n"), n=context, lineterm=""))[3:]
    code = [line[1:].expandtabs(4) for line in lines if not line.startswith("@@") and line[1:].strip()]
    margin = min((len(line) - len(line.lstrip()) for line in code), default=0)
    for line in lines:
        if line.startswith("@@"):
            yield "  ⋮"
        elif line[1:].strip():
            yield f"{line[0]} {line[1:].expandtabs(4)[margin:].rstrip()}"
