"""Recognises Python that only computes: it uses no file, clock or output of another, and changes no library.

This decides whether a faster way of running the code would give the same result. It is no security check, and code
that hides what it does gains nothing by it. Patterns, unlike the parser, are quick on megabytes of tests.
"""

import re

from goldgate_infra.imports import imported_modules

COMMON_MODULES = (
    *("bisect", "collections", "copy", "functools", "heapq", "itertools", "math", "operator", "random", "re"),
    *("string", "typing"),
)
"""Most solutions to function tasks import only these, which would cost several times as much as a run."""
_PURE_MODULES = {
    *COMMON_MODULES,
    *("abc", "array", "base64", "calendar", "cmath", "dataclasses", "decimal", "enum", "fractions", "hashlib", "json"),
    *("numbers", "pytest", "statistics", "textwrap", "unicodedata", "unittest"),
}
_IMPURE_CALL = re.compile(
    r"\b(?:open|input|eval|exec|exit|quit|globals|vars|setattr|delattr|getcontext|setcontext|__import__)\("
    r"|\b(?:os|sys|io|time|datetime|environ)[.\[]\w"
)
_IMPURE_WORD = re.compile(
    r"\b(?:mock|cap(?:sys|fd|log)|monkeypatch|tmp_path|tmpdir|recwarn|__(?:all|builtins|code|class|dict|doc)__)"
)
_ASSIGNED_ATTRIBUTE = re.compile(r"^[ \t]*(\w+)\.[\w.]+ *=(?!=)", re.MULTILINE)


def only_computes(*sources: str) -> bool:
    source = "\n".join(sources)
    packages = {module.partition(".")[0] for module in imported_modules(source)}
    if not packages <= _PURE_MODULES or not _PURE_MODULES.isdisjoint(_ASSIGNED_ATTRIBUTE.findall(source)):
        return False
    return not (_IMPURE_CALL.search(source) or _IMPURE_WORD.search(source))
