"""Names the language of a program, from the way that a data set spells it or from its source."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from goldgate.formats.fields import Text, number_as_text
from goldgate_contracts.kinds.program import SUFFIXES
from goldgate_contracts.syntax import parse_module
from goldgate_contracts.tasks import Solution

_SPELLINGS = {
    "python2": r"(python|pypy|py) ?2",
    "python": r"python|pypy|py ?3?$",
    "cpp": r"c\+\+|cpp|cxx|cc$|g\+\+|clang\+\+",
    "csharp": r"c#|c-?sharp|cs$",
    "c": r"(c ?\d*|gcc|clang)( |\(|$)",
    "javascript": r"javascript|js$|node",
    "java": r"java|(open)?jdk",
}
_VENDOR = re.compile(r"(gnu|ms|mono|visual|\.net( core)?) ")
CODE_CONTESTS_NUMBERS = "unknown", "python2", "cpp", "python", "java"
"""CodeContests stores a language as its position here."""
_SIGNS = {
    "cpp": re.compile(r"^[ \t]*(# ?include ?<(bits/|\w+>)|using namespace \w+;)", re.MULTILINE),
    "c": re.compile(r"^[ \t]*# ?include ?<", re.MULTILINE),
    "java": re.compile(r"\bvoid\s+main\s*\(\s*(final\s+)?String\b|^import java\.", re.MULTILINE),
}
_ONLY_IN_PYTHON_2 = re.compile(r"\b(raw_input|xrange)\(")


def language_named(spelling: str) -> str:
    """Turn "GNU C++17" into "cpp", and "PyPy 3" into "python". An unknown language keeps its first word."""
    name = spelling.strip().lower()
    if vendor := _VENDOR.match(name):
        name = name[vendor.end() :]
    if name in map(str, range(len(CODE_CONTESTS_NUMBERS))):
        return CODE_CONTESTS_NUMBERS[int(name)]
    known = (language for language, pattern in _SPELLINGS.items() if re.match(pattern, name))
    return next(known, name.partition(" ")[0])


def language_of(source: str) -> str:
    """Tell the language of a program that comes with no name for it."""
    language = next((language for language, sign in _SIGNS.items() if sign.search(source)), "python")
    return "cpp" if language == "c" and "std::" in source else language


def can_run(solution: Solution) -> bool:
    """Data sets hold Python 2 under the name of Python, and goldgate runs only Python 3."""
    if solution.language != "python":
        return solution.language in SUFFIXES
    old_names = set(_ONLY_IN_PYTHON_2.findall(solution.source))
    lacks_a_name = any(not re.search(rf"\b{name} *=|def {name}\b", solution.source) for name in old_names)
    return not lacks_a_name and parse_module(solution.source) is not None


Language = Annotated[Text, BeforeValidator(number_as_text), AfterValidator(language_named)]
