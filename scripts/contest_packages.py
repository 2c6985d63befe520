"""Reads Kattis problem packages for the benchmark. It uses none of goldgate, whose results it helps to score."""

import hashlib
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from contest_sandbox import Program

HALVES = ("development", "other")
WRONG_FOLDERS = {
    "wrong_answer": "wrong",
    "run_time_error": "wrong",
    "runtime_error": "wrong",
    "time_limit_exceeded": "slow",
    "time_limit": "slow",
    "partially_accepted": "partially accepted",
}
_LANGUAGES = {".py": "python", ".c": "c", ".cc": "cpp", ".cpp": "cpp", ".java": "java", ".ctd": "ctd"}


class Test(NamedTuple):
    input: str
    output: str


class TestFile(NamedTuple):
    path: Path
    size: int
    validator_flags: tuple[str, ...]

    def read(self) -> Test:
        return Test(_text(self.path), _text(self.path.with_suffix(".ans")))


class Package:
    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        self.half = HALVES[int(hashlib.sha256(self.name.encode()).hexdigest(), 16) % 2]

    @property
    def has_default_comparison(self) -> bool:
        """It is not interactive, has no checker, and has no code that is compiled into each solution."""
        return self._settings.get("validation", "default") == "default" and not (self.folder / "include").exists()

    @property
    def tolerance(self) -> float:
        flags = self._settings.get("validator_flags") or ""
        return max(map(float, re.findall(r"float_\w*tolerance\s+(\S+)", flags)), default=0)

    @property
    def time_limit(self) -> float | None:
        stated = self.folder / ".timelimit"
        return float(stated.read_text()) if stated.exists() else None

    @property
    def statement(self) -> str:
        folder = self.folder / "problem_statement"
        paths = [folder / "problem.en.tex", folder / "problem.tex", *sorted(folder.glob("problem.*.tex"))]
        return next((_text(path) for path in paths if path.exists()), "")

    @cached_property
    def samples(self) -> list[TestFile]:
        return list(self._tests_under("sample"))

    @cached_property
    def secret(self) -> list[TestFile]:
        return list(self._tests_under("secret"))

    @property
    def validators(self) -> list[Program]:
        return [program._replace(optimised=False) for program in self._programs("input*_validators/*")]

    def submissions(self, verdict: str) -> list[Program]:
        return [program for program in self._programs(f"submissions/{verdict}/*") if not program.headers]

    @cached_property
    def _settings(self) -> dict[str, Any]:
        return _yaml(self.folder / "problem.yaml")

    def _tests_under(self, group: str) -> Iterator[TestFile]:
        def walk(folder: Path, inherited: tuple[str, ...]) -> Iterator[TestFile]:
            flags = _validator_flags(folder) or inherited
            for path in sorted(folder.glob("*")):
                if path.is_dir():
                    yield from walk(path, flags)
                elif path.suffix == ".in" and path.exists() and path.with_suffix(".ans").exists():
                    yield TestFile(path, path.stat().st_size, flags)

        return walk(self.folder / "data" / group, _validator_flags(self.folder / "data"))

    def _programs(self, pattern: str) -> Iterator[Program]:
        """A program is one source file, alone or in a folder with its headers."""
        for path in sorted(self.folder.glob(pattern)):
            files = [file for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if file.is_file()]
            sources = [file for file in files if file.suffix in _LANGUAGES]
            if len(sources) == 1:
                source, language = _text(sources[0]), _LANGUAGES[sources[0].suffix]
                headers = tuple((file.name, _text(file)) for file in files if file.suffix == ".h")
                yield Program(
                    sources[0].name, "python2" if re.match("#!.*python2", source) else language, source, headers
                )


def packages_in(folder: Path) -> list[Package]:
    """Of the folders that have one name, take the first with secret tests."""
    found: dict[str, Package] = {}
    for settings in sorted(folder.rglob("problem.yaml")):
        if (settings.parent / "data" / "secret").is_dir():
            found.setdefault(settings.parent.name, Package(settings.parent))
    return sorted(found.values(), key=lambda package: (package.half, package.name))


def _validator_flags(folder: Path) -> tuple[str, ...]:
    return tuple(str(_yaml(folder / "testdata.yaml").get("input_validator_flags") or "").split())


def _yaml(path: Path) -> dict[str, Any]:
    return (yaml.safe_load(_text(path)) if path.exists() else None) or {}


def _text(path: Path) -> str:
    return path.read_text(errors="replace")
