"""Finds the modules that Python source imports."""

import re

# Patterns, unlike the parser, are quick on megabytes of tests, and also read source that does not compile.
_IMPORT = re.compile(r"^[ \t]*import[ \t]+([\w., \t]+)", re.MULTILINE)
_FROM_IMPORT = re.compile(r"^[ \t]*from[ \t]+([\w.]+)[ \t]+import\b[ \t(]*([\w, \t]*)", re.MULTILINE)


def imported_modules(*sources: str) -> list[str]:
    """Return the dotted name of all that may be an imported module. `from a import b` gives both `a` and `a.b`."""
    source = "\n".join(sources)
    modules = {name for names in _IMPORT.findall(source) for name in _names(names)}
    for package, names in _FROM_IMPORT.findall(source):
        modules |= {package, *(f"{package}.{name}" for name in _names(names) if name.islower())}
    return sorted(name for name in modules if name[0].isalpha() and name.partition(".")[0] != "solution")


def _names(listed: str) -> list[str]:
    """Return `a` and `c` for `a as b, c`."""
    return [words[0] for words in map(str.split, listed.split(",")) if words]
