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
    # Go
    r"|_test\.go$|(^|/)(go\.(mod|sum|work)$|testdata/)|^vendor/"
    # Java
    r"|(^|/)(src/test/|pom\.xml$|(build|settings)\.gradle(\.kts)?$|(mvn|gradle)w$|\.mvn/|buildSrc/|META-INF/services/"
    r"org\.junit|junit-platform\.properties$|(org/)?junit/)"
    # JavaScript
    r"|\.(test|spec)\.[cm]?[jt]sx?$|(^|/)(__(tests|mocks|snapshots)__/|node_modules/|package\.json$|\.npmrc$"
    r"|(jest|vitest|babel)\.(config|setup)\.\w+$|\.(babel|mocha)rc[.\w]*$)"
    # Rust
    r"|(^|/)(Cargo\.toml$|build\.rs$|\.cargo/|rust-toolchain(\.toml)?$)"
)
_RUNNER_MODULES = {"pytest", "_pytest", "pluggy", "py", "iniconfig", "nose", "tox", *sys.stdlib_module_names}


class CleanedDiff(NamedTuple):
    text: str
    left_out: list[str]
    """The paths whose changes were removed."""


def tampers(path: str, gold_paths: Collection[str], test_paths: Collection[str] = ()) -> bool:
    """Say whether a path is a test, configures the runner or shadows its modules. Gold's own paths are allowed."""
    parts = PurePosixPath(path).parts
    module = (parts[1:] if parts[:1] == ("src",) else parts)[:1]
    is_the_project = any(PurePosixPath(own).parts[: len(parts) - 1] == parts[:-1] != () for own in gold_paths)
    is_importable = path.endswith((".py", ".so"))  # A Go project may well have a folder named cmd or http.
    shadows = is_importable and bool(module) and module[0].partition(".")[0] in _RUNNER_MODULES
    is_for_tests = path in test_paths or bool(_RUNNER_FILES.search(path))
    return path not in gold_paths and (is_for_tests or (shadows and not is_the_project))


def without_tampering(diff: str, gold_paths: Collection[str], test_paths: Collection[str] = ()) -> CleanedDiff:
    kept = ""
    left_out: list[str] = []
    for section in sections(diff):
        if section.makes_link or any(tampers(path, gold_paths, test_paths) for path in section.paths):
            left_out += section.paths
        else:
            kept += section.text
    return CleanedDiff(kept, left_out)
