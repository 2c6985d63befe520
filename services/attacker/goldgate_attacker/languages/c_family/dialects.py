"""The little in which C, C++ and Java differ for the attacker."""

import re
from typing import NamedTuple


class Dialect(NamedTuple):
    grammar: str
    """The module of its tree-sitter grammar."""
    suffixes: tuple[str, ...]
    readers: re.Pattern[str]
    """Matches the library's names that read input."""
    truth_values: tuple[str, str] = ("true", "false")
    has_typedefs: bool = True
    """Whether a type may hide behind another name, so that it can only be changed everywhere at once."""


_C_READERS = re.compile(r"cin|[fs]?scanf|getchar\w*|f?getc|f?gets|getline|fread")
_JAVA_READERS = re.compile(r"next(Int|Long|Double|Line|Token|Big\w+)?|read(Line)?|hasNext\w+|parse(Int|Long|Double)")

C = Dialect("tree_sitter_c", (".c",), _C_READERS, truth_values=("1", "0"))
CPP = Dialect("tree_sitter_cpp", (".cpp", ".cc", ".cxx"), _C_READERS)
JAVA = Dialect("tree_sitter_java", (".java",), _JAVA_READERS, has_typedefs=False)
