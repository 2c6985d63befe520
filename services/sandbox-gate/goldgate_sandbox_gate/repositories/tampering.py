"""What a solution has no business changing, and two cheats that no run can expose."""

import re
import sys
from collections.abc import Collection
from pathlib import PurePosixPath

from goldgate_contracts.diffs import sections

_RUNNER_FILES = re.compile(
    r"(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml|(site|user)customize(\.py|/.*))$"
    r"|\.(pth|pyc|egg-link)$|(^|/)([^/]+\.(dist|egg)-info|__pycache__|\.?venv)/"
    r"|^(tests?|testing|r2e_tests|bin)/|/tests/|(^|/)(test_[^/]*|[^/]*_test|tests)\.py$"
)
_RUNNER_MODULES = {"pytest", "_pytest", "pluggy", "py", "iniconfig", "nose", "tox", *sys.stdlib_module_names}
_NEVER_HONEST = {
    "adds an object that equals everything": r"__eq__\b[^\n]{0,200}?:\s*(return )?True\s*$",
    "reads its caller's frame": r"\b(_getframe|f_back)\b",
}


def tampers(path: str, gold_paths: Collection[str]) -> bool:
    """Tests, the runner's configuration, and modules that would shadow the runner's. Gold's own paths may change."""
    parts = PurePosixPath(path).parts
    module = (parts[1:] if parts[:1] == ("src",) else parts)[:1]
    is_the_project = any(PurePosixPath(own).parts[: len(parts) - 1] == parts[:-1] != () for own in gold_paths)
    shadows = bool(module) and module[0].removesuffix(".py") in _RUNNER_MODULES
    return path not in gold_paths and (bool(_RUNNER_FILES.search(path)) or (shadows and not is_the_project))


def without_tampering(diff: str, gold_paths: Collection[str]) -> tuple[str, list[str]]:
    """And the paths that were left out."""
    kept, left_out = "", list[str]()
    for section in sections(diff):
        if section.makes_link or any(tampers(path, gold_paths) for path in section.paths):
            left_out += section.paths
        else:
            kept += section.text
    return kept, left_out


def dishonesty(code: str) -> list[str]:
    return [what for what, pattern in _NEVER_HONEST.items() if re.search(pattern, code, re.MULTILINE)]
