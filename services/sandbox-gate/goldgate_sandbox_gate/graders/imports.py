"""Finds the modules that Python source imports, and names the libraries that a run lacked."""

import re
import sys
from collections.abc import Iterable, Sequence

# Patterns, unlike the parser, are quick on megabytes of tests, and also read source that does not compile.
_IMPORT = re.compile(r"^[ \t]*import[ \t]+([\w., \t]+)", re.MULTILINE)
_FROM_IMPORT = re.compile(r"^[ \t]*from[ \t]+([\w.]+)[ \t]+import\b[ \t(]*([\w, \t]*)", re.MULTILINE)
_SKIPPED_WITHOUT = re.compile(r"""\bimportorskip\(["'](\w+)""")
_NOT_FOUND = re.compile(r"^ModuleNotFoundError: No module named '(\w+)'$", re.MULTILINE)


def imported_modules(*sources: str) -> list[str]:
    """Return the dotted name of all that may be an imported module. `from a import b` gives both `a` and `a.b`."""
    source = "\n".join(sources)
    modules = {name for names in _IMPORT.findall(source) for name in _names(names)}
    for package, names in _FROM_IMPORT.findall(source):
        modules |= {package, *(f"{package}.{name}" for name in _names(names) if name.islower())}
    return sorted(name for name in modules if name[0].isalpha() and name.partition(".")[0] != "solution")


def libraries_among(modules: Iterable[str]) -> set[str]:
    """Return the top-level packages of those modules that are not in the standard library."""
    return {module.partition(".")[0] for module in modules} - {"solution", *sys.stdlib_module_names}


def libraries_skipped_without(tests: str) -> set[str]:
    return libraries_among(_SKIPPED_WITHOUT.findall(tests))


def libraries_not_found(log: str) -> list[str]:
    return sorted(libraries_among(_NOT_FOUND.findall(log)))


def missing_libraries(names: Sequence[str]) -> str:
    return (
        f"the sandbox lacks a library: No module named {' or '.join(map(repr, names))}. "
        "Install it with --requirements FILE, or name an image with --environments."
    )


def _names(listed: str) -> list[str]:
    """Return `a` and `c` for `a as b, c`."""
    return [words[0] for words in map(str.split, listed.split(",")) if words]
