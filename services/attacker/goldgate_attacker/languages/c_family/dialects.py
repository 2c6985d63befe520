"""The little in which the languages of C's family differ for the attacker."""

import re
from typing import NamedTuple


class Dialect(NamedTuple):
    grammar: str
    """The function that returns its tree-sitter grammar, as `module.function`."""
    suffixes: tuple[str, ...]
    readers: re.Pattern[str] | None = None
    """Matches the library's names that read input. Only the languages of contest programs have it."""
    truth_values: tuple[str, str] = ("true", "false")
    has_typedefs: bool = True
    """Whether a type may hide behind another name, so that it can only be changed everywhere at once."""
    refuses_unused_names: bool = False
    """Whether an unused variable or import is an error, so that a mutant must switch code off and not delete it."""


_C_READERS = re.compile(r"cin|[fs]?scanf|getchar\w*|f?getc|f?gets|getline|fread")
_JAVA_READERS = re.compile(r"next(Int|Long|Double|Line|Token|Big\w+)?|read(Line)?|hasNext\w+|parse(Int|Long|Double)")

C = Dialect("tree_sitter_c.language", (".c",), _C_READERS, truth_values=("1", "0"))
CPP = Dialect("tree_sitter_cpp.language", (".cpp", ".cc", ".cxx"), _C_READERS)
JAVA = Dialect("tree_sitter_java.language", (".java",), _JAVA_READERS, has_typedefs=False)
GO = Dialect("tree_sitter_go.language", (".go",), refuses_unused_names=True)
JAVASCRIPT = Dialect("tree_sitter_javascript.language", (".js", ".mjs", ".cjs", ".jsx"))
TYPESCRIPT = Dialect("tree_sitter_typescript.language_typescript", (".ts", ".mts", ".cts"))
TSX = Dialect("tree_sitter_typescript.language_tsx", (".tsx",))
