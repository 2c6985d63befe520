"""The files of a Kattis problem package: its settings and its test cases. Nothing outside the package is read."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Annotated, NamedTuple, TypeVar

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field

from goldgate.formats.files import read_yaml
from goldgate.formats.kinds.program_format import Seconds
from goldgate_contracts.tasks import ProgramTest

SETTINGS_FILE = "problem.yaml"
_GROUP_FILES = ("testdata.yaml", "test_group.yaml")
M = TypeVar("M", bound=BaseModel)


def _as_words(value: object) -> object:
    """The legacy format has a string of words where the later one has a list. YAML reads some words as numbers."""
    if isinstance(value, list):
        return [str(word) if isinstance(word, int | float) else word for word in value]
    return str(value).split() if isinstance(value, str | int | float) else value


Words = Annotated[tuple[str, ...], BeforeValidator(_as_words)]
_Constant = str | int | float


class _Limits(BaseModel, defer_build=True):
    time_limit: Seconds | None = None


class ProblemSettings(BaseModel, defer_build=True):
    problem_format_version: str = "legacy"
    type: Words = ()
    validation: Words = ()
    validator_flags: Words = ()
    limits: _Limits = Field(default_factory=_Limits)
    constants: dict[str, _Constant | dict[str, _Constant]] = {}

    @property
    def is_legacy(self) -> bool:
        return self.problem_format_version.startswith("legacy")


class CaseSettings(BaseModel, defer_build=True):
    args: Words = ()
    input_flags: Annotated[
        Words | dict[str, Words], Field(validation_alias=AliasChoices("input_validator_flags", "input_validator_args"))
    ] = ()
    output_flags: Annotated[
        Words | dict[str, Words],
        Field(validation_alias=AliasChoices("output_validator_flags", "output_validator_args")),
    ] = ()


def flags_for(program: str, flags: tuple[str, ...] | dict[str, tuple[str, ...]]) -> tuple[str, ...]:
    """Flags are for every validator, for the one that `name` names, or for each by its name."""
    if not isinstance(flags, dict):
        return flags
    if "flags" in flags:
        return flags["flags"] if flags.get("name", (program,)) == (program,) else ()
    return flags.get(program, ())


class Case(NamedTuple):
    input: Path
    settings: CaseSettings

    @property
    def answer(self) -> Path:
        return self.input.with_suffix(".ans")

    @property
    def identity(self) -> tuple[Path, Path]:
        """Groups share a case through links, and it is then one test."""
        return self.input.resolve(), self.answer.resolve()

    def read(self) -> ProgramTest:
        return ProgramTest(input=self.input.read_bytes().decode(), output=self.answer.read_bytes().decode())


class Package:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._root = folder.resolve()
        self.settings = self.yaml(folder / SETTINGS_FILE, ProblemSettings)
        self.unread: list[Path] = []
        """The files that a task would have used, but that are missing or are links out of the package."""

    def holds(self, path: Path) -> bool:
        return path.exists() and path.resolve().is_relative_to(self._root)

    def has_file(self, path: Path) -> bool:
        return self.holds(path) and path.is_file()

    def yaml(self, path: Path, shape: type[M]) -> M:
        return read_yaml(path, shape) if self.has_file(path) else shape()

    def entries(self, folder: Path) -> list[Path]:
        """List a folder, without the names that the format says to ignore."""
        if not (self.holds(folder) and folder.is_dir()):
            return []
        named = sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "-")))
        self.unread += [entry for entry in named if not self.holds(entry)]
        return [entry for entry in named if self.holds(entry) and entry.name.isprintable()]

    @cached_property
    def samples(self) -> list[Case]:
        return self._cases_of("sample")

    @cached_property
    def secrets(self) -> list[Case]:
        return self._cases_of("secret")

    @property
    def cases(self) -> list[Case]:
        return [*self.samples, *self.secrets]

    def _cases_of(self, group: str) -> list[Case]:
        data = self.folder / "data"
        return list(self._cases_in(data / group, self._settings_in(data, CaseSettings()), visited=set()))

    def _cases_in(self, folder: Path, inherited: CaseSettings, visited: set[Path]) -> Iterator[Case]:
        if not self.holds(folder) or folder.resolve() in visited:
            return
        visited.add(folder.resolve())
        settings = self._settings_in(folder, inherited)
        for entry in sorted(self.entries(folder), key=lambda entry: entry.name if entry.is_dir() else entry.stem):
            if entry.is_dir() and entry.suffix != ".files":
                yield from self._cases_in(entry, settings, visited)
            elif entry.suffix == ".in" and entry.is_file():
                case = Case(entry, self._overridden(settings, entry.with_suffix(".yaml")))
                if self.has_file(case.answer):
                    yield case
                else:
                    self.unread.append(case.answer)
            elif entry.suffix == ".ans" and not entry.with_suffix(".in").exists():
                self.unread.append(entry.with_suffix(".in"))

    def _settings_in(self, folder: Path, settings: CaseSettings) -> CaseSettings:
        for name in _GROUP_FILES:
            settings = self._overridden(settings, folder / name)
        return settings

    def _overridden(self, inherited: CaseSettings, file: Path) -> CaseSettings:
        own = self.yaml(file, CaseSettings)
        return inherited.model_copy(update={name: getattr(own, name) for name in own.model_fields_set})
