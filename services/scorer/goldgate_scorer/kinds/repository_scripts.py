"""Tells a witness script that runs a tree's code from one that examines how the code is written."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from goldgate_contracts.evidence import Candidate, FileChange

_LOOKS_INSIDE = re.compile(
    r"\b(?:inspect|ast|dis|tokenize|linecache|traceback|marshal|hashlib|importlib|pkgutil|gc|git|getsource\w*)\b"
    r"|\b(?:eval|exec|compile|vars|dir|globals|getattr|hasattr|settrace|setprofile|_getframe|__import__)\("
    r"|\.__(?:code|dict|doc|file|spec|loader|path|globals|closure|defaults|kwdefaults|annotations|traceback)__\b"
)
_DEFINITION = re.compile(r"^[+ ]?(?:\s*(?:async def|def|class) (\w+)|(\w+) ?[:=]|\s*self\.(_\w+) ?=)", re.MULTILINE)
_WORD = re.compile(r"\w+")


def examines_the_code(script: str, statement: str, gold: Sequence[FileChange], solution: Candidate) -> bool:
    """Say whether the script could tell two solutions apart that behave alike.

    That is so if it uses introspection, names a source file that gold changes, or uses a name that only gold or the
    solution has introduced. A script that hides all this on purpose is not recognised.
    """
    sources = [PurePosixPath(change.path) for change in gold if change.path.endswith(".py")]
    if _LOOKS_INSIDE.search(script) or any(re.search(rf"\b{re.escape(path.name)}\b", script) for path in sources):
        return True
    public = set(_WORD.findall("\n".join([statement, *(change.before or "" for change in gold)])))
    written = [solution.source, *(change.after or "" for change in gold if change.path.endswith(".py"))]
    introduced = {name for text in written for name in _defined_in(text)} - public
    return bool(introduced & (set(_WORD.findall(script)) - _defined_in(script)))


def _defined_in(text: str) -> set[str]:
    return {name for names in _DEFINITION.findall(text) for name in names if name}
