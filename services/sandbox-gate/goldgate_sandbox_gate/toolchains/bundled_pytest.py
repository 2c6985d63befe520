"""The copy of pytest that goldgate brings into a sandbox, for a Python that has none of its own."""

import functools
import importlib.metadata
import re
from pathlib import Path

_DISTRIBUTIONS = ("pytest", "pluggy", "iniconfig", "packaging", "pygments")
_UNUSED = re.compile(r"pygments/lexers/(?!(__init__|_mapping|python|diff)\.py)")
"""Most of Pygments is lexers for other languages, which every sandbox would have to copy."""


@functools.cache
def releases() -> tuple[str, ...]:
    return tuple(f"{name}=={importlib.metadata.version(name)}" for name in _DISTRIBUTIONS)


def modules() -> dict[str, Path]:
    """Return the file of each module of pytest and of what it needs, by its path from the top-level package."""
    return {
        str(file): Path(file.locate())
        for name in _DISTRIBUTIONS
        for file in importlib.metadata.files(name) or ()
        if file.suffix == ".py" and not _UNUSED.match(str(file))
    }
