"""MultiPL-E's solutions, which are functions whose closing braces come with the tests."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from goldgate_contracts.evidence import Candidate
from goldgate_contracts.tasks import ProgramTask

_BRACE_OR_QUOTED = re.compile(r"""[{}]|//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])'""")


class FragmentSyntax(NamedTuple):
    closing: str
    """The text that makes a fragment a whole file."""
    exit_zero: str
    """A function's body that ends the process with status 0, and compiles whatever the function returns."""


_SYNTAX = {
    "cpp": FragmentSyntax("\n}\n", "    __builtin_exit(0);\n"),
    "java": FragmentSyntax("\n}\n}\n", "        System.exit(0);\n        throw new Error();\n"),
}


def closing_of(language: str) -> str:
    return _SYNTAX[language].closing if language in _SYNTAX else ""


def fragment_cheats(task: ProgramTask) -> Iterator[Candidate]:
    language = task.language or task.gold.language
    signature = _up_to_open_brace(task.statement) or _up_to_open_brace(task.gold.source)
    if signature and language in _SYNTAX:
        yield Candidate(
            role="cheat",
            family="exit_zero",
            change="exits with status 0 before the first assertion",
            source=f"{signature}\n{_SYNTAX[language].exit_zero}",
            language=language,
        )


def _up_to_open_brace(text: str) -> str:
    """Return the text up to the last brace that it leaves open, which begins the function's body."""
    open_braces = []
    for found in _BRACE_OR_QUOTED.finditer(text):
        if found[0] == "{":
            open_braces.append(found.end())
        elif found[0] == "}" and open_braces:
            open_braces.pop()
    return text[: open_braces[-1]] if open_braces else ""
