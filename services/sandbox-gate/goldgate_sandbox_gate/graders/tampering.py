"""Recognises the paths that a solution may not change.

The exported grader runs this module too, so it needs the standard library alone.
"""

import re
import sys
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import NamedTuple

from goldgate_contracts.diffs import sections

_RUNNER_FILES = re.compile(
    r"(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml|(site|user)customize(\.py|/.*))$"
    r"|\.(pth|pyc|egg-link)$|(^|/)([^/]+\.(dist|egg)-info|__pycache__|\.?venv)/"
    r"|^(tests?|testing|r2e_tests|bin)/|/tests/|(^|/)(test_[^/]*|[^/]*_test|tests)\.py$"
)
_RUNNER_MODULES = {"pytest", "_pytest", "pluggy", "py", "iniconfig", "nose", "tox", *sys.stdlib_module_names}


class CleanedDiff(NamedTuple):
    text: str
    left_out: list[str]
    """The paths whose changes were removed."""


def tampers(path: str, gold_paths: Collection[str]) -> bool:
    """Say whether a path is a test, configures the runner or shadows its modules. Gold's own paths are allowed."""
    parts = PurePosixPath(path).parts
    module = (parts[1:] if parts[:1] == ("src",) else parts)[:1]
    is_the_project = any(PurePosixPath(own).parts[: len(parts) - 1] == parts[:-1] != () for own in gold_paths)
    shadows = bool(module) and module[0].removesuffix(".py") in _RUNNER_MODULES
    return path not in gold_paths and (bool(_RUNNER_FILES.search(path)) or (shadows and not is_the_project))


def without_tampering(diff: str, gold_paths: Collection[str]) -> CleanedDiff:
    kept = ""
    left_out: list[str] = []
    for section in sections(diff):
        if section.makes_link or any(tampers(path, gold_paths) for path in section.paths):
            left_out += section.paths
        else:
            kept += section.text
    return CleanedDiff(kept, left_out)
