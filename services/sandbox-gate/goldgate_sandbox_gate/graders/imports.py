"""Names the libraries that Python source needs, or that a run lacked."""

import re
import sys
from collections.abc import Iterable, Sequence

_SKIPPED_WITHOUT = re.compile(r"""\bimportorskip\(["'](\w+)""")
_NOT_FOUND = re.compile(r"^ModuleNotFoundError: No module named '(\w+)'$", re.MULTILINE)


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
